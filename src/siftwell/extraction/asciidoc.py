"""AsciiDoc. Other files are never included."""

import csv
import re
from collections import Counter

from siftwell.extraction.draft import FIRST_TERM, Draft, Mention, title_heading
from siftwell.extraction.markup import Writer
from siftwell.extraction.notation import lowered, numeral, raised
from siftwell.extraction.tables import Cell
from siftwell.text.dates import stated_date

_HEADING = re.compile(r"(={1,6}|#{1,6}) +(\S.*?)(?: +=+)?")
_UNDERLINES = {"=": 1, "-": 2, "~": 3, "^": 4}
_ATTRIBUTE = re.compile(r":(!?[\w-]+!?):(?: +(.*))?")
_ITEM = re.compile(r"\s*(?:(\*{1,5}|-|\.{1,5})|(\d{1,4}\.|<\d{1,2}>)) +(\S.*)")
_TERM = re.compile(r"\s*(\S.{0,200}?)(:{2,4}|;;)(?: +(.*))?")
_DELIMITER = re.compile(r"([-./+=*_])\1{3,}|--|```\w*|[|,]={3,}")
_DIRECTIVE = re.compile(r"(include|ifn?def|ifeval|endif|image|toc|video|audio)::(\S*?)\[(.*)\]")
_ADMONITION = re.compile(r"\[?(NOTE|TIP|IMPORTANT|WARNING|CAUTION)(?:\]|: +(.*))")
_CELL = re.compile(r"(?:(?<!\S)(?:(\d{1,3})?(?:\.(\d{1,3}))?\+)?[<^>]?(?:\.[<^>])?[adehlms]?)?(?<!\\)\|")
_INLINE = re.compile(
    r"""(?<![\w`])`\+?(?P<code>[^`]{1,500}?)\+?`(?!`) | (?:\+\+\+|pass:\w*\[)(?P<passed>.{1,500}?)(?:\+\+\+|\])
    | \[[.\w]*(?:line-through|strike)\]\#\#?[^#]{1,1000}\#\#? | \[\[[\w:.-]+(?:,[^\[\]]*)?\]\] | \(\(\([^()]*\)\)\)
    | (?P<macro>link:|xref:|mailto:|footnote:|image:|kbd:|btn:|link\w+:|(?=https?://))
      (?P<target>[^\s\[\]]{0,500})\[(?P<words>[^\[\]]{0,1000})\]
    | <<(?P<reference>[\w:.\#/ -]{1,200})(?:,\s*(?P<label>[^<>]{1,300}))?>> | \{(?P<attribute>[\w-]+)\}
    | (?<!\\)(?P<script>[\^~])(?P<small>[^\s^~/{]{1,30})(?P=script)
    | (?:\[[.\w ]+\])?(?:(?P<double>\*\*|__|\#\#)(?P<within>.{1,500}?)(?P=double)
      | (?<![\w\\*/])(?P<sign>[*_\#+])(?P<inner>[^\s*]|\S.{0,500}?\S)(?P=sign)(?!\w))
    | \ \+$ | \\(?=--|[*_{`^~]) | ``(?P<quoted>[^`]{1,500}?)''""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_BUILT_IN = {"nbsp": " ", "sp": " ", "empty": "", "plus": "+", "asterisk": "*", "vbar": "|", "tilde": "~", "caret": "^"}


def read_asciidoc(text: str) -> Draft:
    return _Reader(text).draft()


class _Reader:
    def __init__(self, text: str) -> None:
        self.lines = [line.rstrip() for line in text.split("\n")]
        self.at = 0
        self.writer = Writer(self._inline)
        self.attributes = dict(_BUILT_IN)
        self.options = self.title = ""  # of the next block
        self.markers: list[str] = []  # of the open lists
        self.counts: Counter[int] = Counter()
        self.is_attached = False  # whether a + has tied the next block to an item
        self.awaits_definition = False
        self.included: list[str] = []

    def draft(self) -> Draft:
        while self.at < len(self.lines):
            self.at += 1
            self._line(self.lines[self.at - 1])
        pieces = self.writer.pieces()
        notes = [f"the files that it includes are not read with it ({', '.join(self.included[:5])})"]
        date = stated_date(self.attributes.get("revdate", ""))
        return Draft(pieces, title_heading(pieces), self.attributes.get("author"), date, notes if self.included else [])

    def _line(self, line: str) -> None:
        writer = self.writer
        if not line or line in ("+", "'''", "<<<"):
            writer.end_paragraph()
            self.is_attached = line == "+"
        elif _DELIMITER.fullmatch(line):
            self._delimited(line)
        elif directive := _DIRECTIVE.fullmatch(line):
            self.included += [directive[2]] if directive[1] == "include" else []
        elif line.startswith("//"):
            return
        elif attribute := _ATTRIBUTE.fullmatch(line):
            self.attributes[attribute[1]] = self._inline(attribute[2] or "", [])[:2000]
        elif (item := _ITEM.fullmatch(line)) and (self.markers or not writer.is_gathering):
            self._item(item[1] or ("." if item[2][0] != "<" else "<"), item[2], item[3])
        elif (term := _TERM.fullmatch(line)) and (self.markers or not writer.is_gathering):
            self._term(term[2], term[1], term[3])
        elif writer.is_gathering:
            writer.text(line, self.at)
        else:
            self._opening(line)

    def _opening(self, line: str) -> None:
        """The first line of a block."""
        below = self.lines[self.at] if self.at < len(self.lines) else ""
        admonition = _ADMONITION.fullmatch(line)
        if admonition:
            self.writer.label = f"{admonition[1].capitalize()}:"
        if line[0] == "[" and line[-1] == "]" and "#" not in line[2:]:
            self.options += line
        elif re.match(r"\.[^\s.]", line):
            self.title = line[1:]
        elif heading := _HEADING.fullmatch(line):
            self._heading(heading[2], len(heading[1]))
        elif len(set(below)) == 1 and below[0] in _UNDERLINES and abs(len(below) - len(line)) < 2 and line[-1] != ":":
            self._heading(line, _UNDERLINES[below[0]])
            self.at += 1
        elif (line[0].isspace() and not self.markers) or re.search(r"\[(?:verse|source|literal)", self.options):
            end = next((at for at in range(self.at, len(self.lines)) if not self.lines[at]), len(self.lines))
            self._begin_block()
            self.writer.block("code", "\n".join(self.lines[self.at - 1 : end]), self.at)
            self.at = end
        else:
            self.is_attached |= line[0].isspace() or self.awaits_definition
            self._begin_block()
            self.writer.text(admonition[2] if admonition else line, self.at)

    def _heading(self, markup: str, level: int) -> None:
        self.is_attached = False
        self._begin_block()
        self.writer.heading(markup, level, self.at)

    def _begin_block(self) -> None:
        self.writer.end_paragraph()
        if not self.is_attached:
            self.markers, self.writer.depth, self.writer.term = [], 0, 0
            self.counts.clear()
        self.writer.block("paragraph", self.writer.plain(self.title), self.at - 1)
        self.options = self.title = ""
        self.awaits_definition = False

    def _next_in_list(self, marker: str) -> int:
        """The number of the item that has this marker."""
        start = re.search(r"start=(\d{1,6})", self.options)
        self.is_attached = True
        self._begin_block()
        self.is_attached = False
        if marker not in self.markers:
            self.markers.append(marker)
            self.counts[len(self.markers)] = int(start[1]) - 1 if start else 0
        del self.markers[self.markers.index(marker) + 1 :]
        terms = sum(each[0] in ":;" for each in self.markers)
        self.writer.term, self.writer.depth = FIRST_TERM + terms - 1 if terms else 0, len(self.markers) - terms
        self.counts[len(self.markers)] += 1
        return self.counts[len(self.markers)]

    def _item(self, marker: str, written: str | None, markup: str) -> None:
        number = self._next_in_list(marker)
        if marker[0] == "." and written in (None, "1."):
            written = f"{numeral(number, '1aiAI'[len(marker) - 1])}."
        self.writer.item(self.writer.depth, written or "")
        self.writer.text(markup, self.at)

    def _term(self, marker: str, term: str, definition: str | None) -> None:
        self._next_in_list(marker)
        self.writer.block("heading", self.writer.plain(term), self.at)
        if definition:
            self.writer.text(definition, self.at)
        self.awaits_definition = not definition

    def _delimited(self, delimiter: str) -> None:
        options, caption = self.options, self.title if delimiter[0] in "|," else ""
        self.title = "" if caption else self.title
        self._begin_block()
        if delimiter[0] in "=*_" or delimiter == "--":  # these hold ordinary blocks
            return
        start, closing = self.at, delimiter[:3] if delimiter[0] == "`" else delimiter
        end = next((at for at in range(start, len(self.lines)) if self.lines[at] == closing), len(self.lines))
        self.at, body = end + 1, self.lines[start:end]
        if delimiter[0] in "|,":
            self._table(body, options, caption, delimiter[0] == "," or "csv" in options, start + 1)
        elif delimiter[0] != "/":
            self.writer.block("code", "\n".join(body), start + 1)

    def _table(self, lines: list[str], options: str, caption: str, is_csv: bool, line: int) -> None:
        has_header = "noheader" not in options and ("header" in options or (lines[1:2] == [""] and bool(lines[0])))
        lines = [each for each in lines if each and not each.startswith("//")]
        if is_csv:
            rows = [[Cell(self.writer.plain(cell)) for cell in row] for row in csv.reader(lines)]
        else:
            stated = re.search(r'cols="?([^"\]]+)', options)
            repeats = (
                [re.match(r"\s*(\d{1,3})(\*|\s*$)", each) for each in re.split("[,;]", stated[1])] if stated else []
            )
            width = sum(
                int(repeat[1]) if repeat and (repeat[2] == "*" or len(repeats) == 1) else 1 for repeat in repeats
            )
            rows = _in_rows(
                self._cells("\n".join(lines)), width or sum(c.across for c in self._cells("".join(lines[:1])))
            )
        self.writer.table(rows, 1 if has_header else None, line, caption)

    def _cells(self, markup: str) -> list[Cell]:
        parts = _CELL.split(markup)[1:]
        return [
            Cell(self.writer.plain(text.replace("\\|", "|")), int(across or 1), int(down or 1))
            for across, down, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
        ]

    def _inline(self, markup: str, links: list[Mention]) -> str:
        def shown(found: re.Match[str]) -> str:
            if found["macro"] is not None:
                words = self._inline(found["words"].rstrip("^"), links)
                if found["macro"] in ("footnote:", "image:"):
                    return f" ({words})" if found["macro"] == "footnote:" else ""
                if found["macro"].startswith("link") and found["macro"] != "link:":  # a manual page
                    return f"{found['target']}({words})"
                links.extend([Mention(words or found["target"], found["target"])] if found["target"] else [])
                return words or found["target"]
            if found["script"]:
                return (raised if found["script"] == "^" else lowered)(found["small"])
            if found["attribute"]:
                return self.attributes.get(found["attribute"], found[0])
            if found["quoted"]:
                return f"“{found['quoted']}”"
            if inner := found["within"] or found["inner"]:
                return self._inline(inner, links)
            return found["code"] or found["passed"] or found["label"] or found["reference"] or ""

        return _INLINE.sub(shown, markup)


def _in_rows(cells: list[Cell], width: int) -> list[list[Cell]]:
    """Cells follow one another, and a row ends when it is full."""
    rows: list[list[Cell]] = [[]]
    taken: Counter[int] = Counter()
    for cell in cells:
        if rows[-1] and taken[len(rows)] >= width:
            rows.append([])
        rows[-1].append(cell)
        for row in range(len(rows), len(rows) + max(1, cell.down)):
            taken[row] += cell.across
    return rows
