"""The sentences of a Markdown report, each with the addresses that it cites, whichever tool wrote it."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import regex
from markdown_it import MarkdownIt
from markdown_it.token import Token

from siftwell.text.safe import printable
from siftwell.text.sentences import sentence_spans
from siftwell.text.words import words

_ADDRESS = r"""https?://(?:[^\s<>()\[\]"\x01-\x03]|\([^\s<>()]*\))+(?<![.,;:!?*_'。，])"""
_URL = regex.compile(_ADDRESS, regex.I)
_LINK_TARGET = regex.compile(rf"\]\(<?({_ADDRESS})", regex.I)
_ADDRESS_LINE = regex.compile(r"\s*(?:URL:\s*)?<?https?://", regex.I)
_NAMED_LINK = regex.compile(r"\s*\[[^\]\d^][^\]]*\]:")
_LABELS = r"\^[\w-]{1,40}|\d{1,4}(?:\s?[,;–-]\s?\d{1,4}){0,50}"
_ENTRY = regex.compile(
    rf"\s*(?:[-*+]\s+)?(?:<a [^>]*></a>)?\**(?:\\?\[(?P<labels>{_LABELS})\\?\]|(?P<item>\d{{1,4}})[.)]\s)"
)
_MARK = regex.compile(rf"[\[【](?:(?i:source|ref)\.?:? ?)?({_LABELS})(?:†[^\]】]{{0,40}})?[\]】]")
_REFERENCES = regex.compile(
    r"(?:#+|\*\*)?[\s\d.]*(?:references?|sources?|citations|bibliography|works cited|footnotes|fonti|quellen|fuentes"
    r"|参考文献|参考资料|来源|참고 ?문헌|출처)(?: list| used| cited)?[\s:*]*",
    regex.I,
)
# While a paragraph is taken apart, a link's words stand between \x01 and \x02, and \x03N\x03 is citation N.
_CITED = r"\x03\d+\x03"
_ASIDE = regex.compile(
    rf"\s?[(\[（](?:(?i:sources?|see|via):?\s)?(?:(?:\x01[^\x02]*\x02)?{_CITED}(?:[\s,;]|and\b|\d{{4}}\b)*)++[)\]）]"
)
_TRAILING = regex.compile(rf"(?<=[.!?。]|{_CITED})\s?\x01[^\x02]*\x02(?={_CITED}\s*(?:$|\x01|\p{{Lu}}))")
_NO_PROSE = regex.compile(rf"[\W\d]*|(?i:source|link|ref|here)[\W\d]*|{_ADDRESS}")
_FEWEST_WORDS = 3
# Models write a file's name as it is, though Markdown allows no space in a target.
_TARGET = r"(?:<(?P<target>[^<>\n]{1,2000})>|(?P<target>(?:[^()\n]|\([^()\n]{0,200}\)){1,2000}?))(?: \"[^\"\n]*\")?"
_LINK = regex.compile(rf"(?<!!)\[(?P<label>(?:[^\[\]\n]|\[[^\[\]\n]{{0,20}}\]){{0,500}})\]\({_TARGET}\)")
_FILE = regex.compile(r"`(?P<name>[^`\n]{1,500})`|(?<!\S)(?P<name>[\w@./-]{1,500}\.[a-zA-Z]\w{0,5}(?:#[^\s,;]+)?)")
_CODE = r"(?ms:^[ \t>]*(?P<fence>`{3,}|~{3,}).*?(?:^[ \t>]*(?P=fence)|\Z))|(?P<ticks>`+)[^`\n]*(?P=ticks)"
_CITING = regex.compile(rf"(?P<code>{_CODE})|{_LINK.pattern}|<?(?P<target>{_ADDRESS})>?|(?P<mark>{_MARK.pattern})")
_BRACKETED = regex.compile(r" ?\((?:(?i:sources?|see):? )?((?:(?:\x01[^\x02]*\x02)?\x03[^\x04]*\x04[ ,;]*)++)\)")


@dataclass(frozen=True)
class Cited:
    text: str
    line: int  # where its paragraph starts
    targets: tuple[str, ...]  # addresses, or a mark such as "[7]" that the report never explains
    borrowed: bool = False  # it has no citation of its own, and takes the next one in its paragraph


def cited_sentences(markdown: str, language: str = "en") -> list[Cited]:
    body, references = _without_references(printable(markdown).split("\n"))
    body = _LINK.sub(lambda link: f"[{link['label']}](<{link['target']}>)" if " " in link["target"] else link[0], body)
    found = []
    for line, inlines in _units(MarkdownIt("commonmark").enable("table").parse(body)):
        targets: list[str] = []
        marked = " | ".join(_marked(inline, references, targets) for inline in inlines)
        found += _sentences(marked, targets, line, language)
    return found


def with_marks(markdown: str, mark: Callable[[str], str]) -> str:
    """Without its list of sources, and with `mark(target)` in place of each citation. A link keeps its own words."""
    body, references = _without_references(printable(markdown).split("\n"))

    def held(found: regex.Match[str]) -> str:
        if found["code"]:
            return found[0]
        if found["mark"]:
            labels = _spread(_MARK.findall(found[0])[0])
            known = all(label in references for label in labels)
            return "".join(f"\x03{references[label]}\x04" for label in labels) if known else found[0]
        label, target = found["label"] or "", found["target"].strip()
        if target.startswith("#") and not (target := references.get(label.strip("[]^ "), "")):
            return label
        is_name = _NO_PROSE.fullmatch(label) or label.strip("`") in target
        return f"\x03{target}\x04" if is_name else f"\x01{label}\x02\x03{target}\x04"

    text = _BRACKETED.sub(lambda aside: "".join(regex.findall(r"\x03[^\x04]*\x04", aside[1])), _CITING.sub(held, body))
    text = regex.sub(r"(?<=\x04)[ ,;]+(?=\x03)|[\x01\x02]", "", text)
    return regex.sub(r"\x03([^\x04]*)\x04", lambda cited: mark(cited[1]), text)


def _without_references(lines: list[str]) -> tuple[str, dict[str, str]]:
    """Blank the list of sources, so that lines keep their numbers, and note the address behind each label."""
    references: dict[str, str] = {}
    listing = False
    waiting: list[str] = []  # the labels of an entry whose address may be on a later line
    for at, line in enumerate(lines):
        listing = bool(_REFERENCES.fullmatch(line[:80])) or (listing and not line.startswith("#"))
        entry = _ENTRY.match(line)
        if entry:
            waiting = _spread(entry["labels"] or entry["item"])
        elif not listing and not _ADDRESS_LINE.match(line):
            waiting = []
        address = next(iter(_LINK_TARGET.findall(line) or _URL.findall(line)), None)
        if entry and not address and (listing or (entry["labels"] and line[entry.end() :].startswith(":"))):
            link, file = _LINK.search(line, entry.end()), _FILE.search(line, entry.end())
            address = link["target"] if link else file and file["name"]
        if address and waiting:
            references |= dict.fromkeys(waiting, address)
        continued = at + 1 < len(lines) and _ADDRESS_LINE.match(lines[at + 1])
        in_entry = entry["labels"] and (address or continued) if entry else waiting
        if (listing or in_entry) and not _NAMED_LINK.match(line):
            lines[at] = ""
        waiting = [] if address else waiting
    return "\n".join(lines), references


def _spread(labels: str) -> list[str]:
    """ "1, 3-5" is four labels."""
    if labels.startswith("^"):
        return [labels[1:]]
    ranges = regex.findall(r"(\d+)(?:\s?[–-]\s?(\d+))?", labels)
    return [
        str(number)
        for first, last in ranges
        for number in range(int(first), min(int(last or first), int(first) + 50) + 1)
    ]


def _units(tokens: list[Token]) -> Iterator[tuple[int, list[Token]]]:
    """Paragraphs, list items and the rows of tables, with their lines. Headings and code claim nothing."""
    row: list[Token] = []
    for before, token in pairwise(tokens):
        if token.type == "inline" and before.type == "paragraph_open":
            yield (token.map or [0])[0] + 1, [token]
        elif token.type == "inline" and before.type == "td_open":
            row.append(token)
        elif token.type == "tr_close" and row:
            yield (row[0].map or [0])[0] + 1, row
            row = []


def _marked(inline: Token, references: dict[str, str], targets: list[str]) -> str:
    def cite(target: str) -> str:
        targets.append(target)
        return f"\x03{len(targets) - 1}\x03"

    def numbered(mark: regex.Match[str]) -> str:
        labels = _spread(mark[1])
        if len(labels[0]) == 4 and labels[0] not in references:  # a year
            return mark[0]
        return "".join(cite(references.get(label, f"[{label}]")) for label in labels)

    pieces: list[str] = []
    link: tuple[int, str] | None = None
    for token in inline.children or ():
        if token.type == "link_open":
            link = len(pieces), str(token.attrs["href"])
        elif token.type == "link_close" and link:
            (start, target), link = link, None
            label = "".join(pieces[start:])
            if target.startswith("#"):  # a place in the report: its list of sources, or a heading
                target = references.get(label.strip("[]^ "), "")
            pieces[start:] = ["" if _NO_PROSE.fullmatch(label) else f"\x01{label}\x02", cite(target) if target else ""]
        elif token.type == "text" and not link:
            pieces.append(_MARK.sub(numbered, _URL.sub(lambda url: cite(url[0]), printable(token.content))))
        elif token.type in ("text", "code_inline"):
            pieces.append(printable(token.content))
        elif token.type in ("softbreak", "hardbreak"):
            pieces.append(" ")
    return "".join(pieces)


def _sentences(marked: str, targets: list[str], line: int, language: str) -> list[Cited]:
    marked = " ".join(marked.split())
    marked = _ASIDE.sub(lambda aside: "".join(regex.findall(_CITED, aside[0])), marked)
    marked = regex.sub(r"[\x01\x02]", "", _TRAILING.sub("", marked))
    marked = regex.sub(rf"(?<={_CITED})[\s,;]+(?={_CITED})", "", marked)
    text, places = "", []
    for at, piece in enumerate(marked.split("\x03")):
        if at % 2:
            text = text.rstrip()
            places.append((len(text), targets[int(piece)]))
        else:
            text += " " + piece if text.endswith(".") and piece[:1].isupper() else piece
    spans = sentence_spans(text, language)
    starts = [start for start, _ in spans]
    own: list[list[str]] = [[] for _ in spans]
    for place, target in places if spans else ():
        own[max(0, bisect_left(starts, place) - 1)].append(target)
    found: list[Cited] = []
    following: list[str] = []
    for (start, end), cited in zip(reversed(spans), reversed(own), strict=True):
        following = cited or following
        if len(words(text[start:end])) >= _FEWEST_WORDS:
            found.append(Cited(text[start:end], line, tuple(dict.fromkeys(following)), bool(following and not cited)))
    return found[::-1]
