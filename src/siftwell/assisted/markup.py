"""A model's Markdown draft as sentences, each with its place in the layout and the passages that it cites."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from siftwell.extraction.passages import word_count
from siftwell.records.documents import CELL_BREAK, BlockKind, split_cells
from siftwell.records.report import Basis, Styled
from siftwell.text.safe import one_line, printable
from siftwell.text.sentences import sentence_spans

_IDS = r"P\d{1,5}(?:\s*[,;–-]?\s*P\d{1,5}){0,40}"
MARK = re.compile(
    rf"(?:(?<=\S)[ \t])?(?:[\[(【](?P<ids>{_IDS})[\])】]"
    rf"|\[(?P<derived>infer\w*)\W{{0,3}}(?P<premises>{_IDS})?\]"
    r"|\[(?P<gap>gap)(?::(?P<subject>[^\]\n]{0,200}))?\])",
    re.IGNORECASE,
)
"""`[P3, P7]`, `[infer P3, P7]` or `[gap: what is missing]`."""

# While Markdown is parsed, a mark is a number between these. They are punctuation, so `**bold.**` still closes.
_HELD = re.compile(r"⸨(\d+)⸩")
_AFTER_A_FENCE = re.compile(r"^([ \t]*)(`{3,})[ \t]*((?:⸨\d+⸩)+)[ \t]*$", re.MULTILINE)
_AFTER_A_ROW = re.compile(r"\|[ \t]*((?:⸨\d+⸩)+)[ \t]*$", re.MULTILINE)
_HELD_OR_INVENTED = re.compile(r"⸨(\d+)⸩| ?(?<!\w)\[\^?\d{1,3}(?:[,–-] ?\d{1,3})*\]| ?【[^】]{0,40}】")
_FIGURE = re.compile(r"\d")
_SHORT = 3  # words: "Yes." or a label is read with the sentence after it
_LONGEST_LEAD_IN = 6
_MOST_IN_A_RANGE = 12


@dataclass(frozen=True)
class Marks:
    ids: tuple[str, ...] = ()
    basis: Basis | None = None
    subject: str = ""  # of a gap

    def __or__(self, other: "Marks") -> "Marks":
        basis = max(self.basis, other.basis, key=[None, "gap", "stated", "derived"].index)
        return Marks(tuple(dict.fromkeys((*self.ids, *other.ids))), basis, self.subject or other.subject)


@dataclass(frozen=True)
class Sentence:
    """A sentence, a table's row or a block of code. One whose marks have no basis claims nothing, as a heading."""

    text: str
    kind: BlockKind = "paragraph"
    marks: Marks = Marks()
    styled: tuple[Styled, ...] = ()
    depth: int = 0
    runs_on: bool = False
    number: str = ""  # of the item that it opens
    level: int = 0  # of a heading
    columns: tuple[str, ...] = ()  # of a row's table
    context: str = ""  # the sentence before it, which says what "it" is

    @property
    def claim(self) -> str:
        """As the checker reads it."""
        if self.kind == "code":
            return f"```\n{self.text}\n```"
        text = self.text
        for span in sorted(
            (styled for styled in self.styled if styled.style == "code"), key=lambda styled: -styled.start
        ):
            text = f"{text[: span.start]}`{text[span.start : span.end]}`{text[span.end :]}"
        if self.kind != "row":
            return text
        cells = zip(self.columns, split_cells(text), strict=False)
        return "; ".join(f"{name}: {cell}" if name else cell for name, cell in cells if cell)


@dataclass
class _Inline:
    text: str = ""
    styled: list[Styled] = field(default_factory=list)
    marks: list[tuple[int, Marks]] = field(default_factory=list)


def parse_draft(markdown: str, language: str) -> list[Sentence]:
    held: list[Marks] = []

    def hold(found: re.Match[str]) -> str:
        held.append(_marks(found))
        return f"⸨{len(held) - 1}⸩"

    text = MARK.sub(hold, printable(markdown).replace("⸨", "(").replace("⸩", ")"))
    text = _AFTER_A_ROW.sub(r"\1|", _AFTER_A_FENCE.sub(r"\1\2\n\1\3", text))
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("reference")
    tree = SyntaxTreeNode(parser.parse(text))
    if [(node.type, node.info) for node in tree.children if node.type == "fence"] == [("fence", "markdown")]:
        tree = SyntaxTreeNode(parser.parse(tree.children[0].content)) if len(tree.children) == 1 else tree
    return _with_borrowed_marks(list(_Reader(held, language).blocks(tree.children, 0)))


def _marks(found: re.Match[str]) -> Marks:
    if found["gap"]:
        return Marks((), "gap", one_line(found["subject"] or ""))
    numbers: list[int] = []
    for dash, digits in re.findall(r"([–-]?)\s*P(\d+)", found["ids"] or found["premises"] or "", re.IGNORECASE):
        if dash and numbers and 0 < int(digits) - numbers[-1] <= _MOST_IN_A_RANGE:
            numbers += range(numbers[-1] + 1, int(digits))
        numbers.append(int(digits))
    return Marks(tuple(f"P{number}" for number in numbers), "derived" if found["derived"] else "stated")


class _Reader:
    def __init__(self, held: Sequence[Marks], language: str) -> None:
        self._held = held
        self._language = language

    def blocks(self, nodes: Sequence[SyntaxTreeNode], depth: int) -> Iterator[Sentence]:
        for node in nodes:
            match node.type:
                case "paragraph":
                    yield from self._sentences(self._inline(node), depth)
                case "heading":
                    yield Sentence(self._inline(node).text.strip(), "heading", level=int(node.tag[1]))
                case "fence" | "code_block":
                    marks = _joined([self._held[int(at)] for at in _HELD.findall(node.content)])
                    yield Sentence(_HELD.sub("", node.content).rstrip(), "code", marks, depth=depth)
                case "bullet_list" | "ordered_list":
                    yield from self._list(node, depth + 1)
                case "table":
                    yield from self._table(node, depth)
                case "blockquote":
                    yield from self.blocks(node.children, depth)

    def _list(self, node: SyntaxTreeNode, depth: int) -> Iterator[Sentence]:
        for count, item in enumerate(node.children, int(node.attrs.get("start", 1))):
            number = f"{count}." if node.type == "ordered_list" else ""
            inner = list(self.blocks(item.children, depth))
            if inner and inner[0].kind == "paragraph":
                inner[0] = replace(inner[0], kind="item", number=number)
            elif number:
                yield Sentence("", "item", depth=depth, number=number)
            yield from inner

    def _table(self, node: SyntaxTreeNode, depth: int) -> Iterator[Sentence]:
        columns: tuple[str, ...] = ()
        for row in (row for group in node.children for row in group.children):
            joined = _Inline()
            for at, cell in enumerate(row.children):
                joined.text += CELL_BREAK if at else ""
                self._add(cell, joined, in_cell=True)
            marks = _joined([marks for _, marks in joined.marks])
            kind: BlockKind = "row" if columns else "header"
            yield Sentence(joined.text, kind, marks, tuple(joined.styled), depth, columns=columns)
            columns = columns or tuple(split_cells(joined.text))

    def _inline(self, node: SyntaxTreeNode) -> _Inline:
        inline = _Inline()
        self._add(node, inline, in_cell=False)
        return inline

    def _add(self, node: SyntaxTreeNode, inline: _Inline, in_cell: bool) -> None:
        """Links and images keep their words and lose their addresses."""
        start = len(inline.text)
        if node.type in ("text", "code_inline"):
            content = re.sub(r"\|(?= |$)", "|\xa0", node.content).replace("\xa0 ", "\xa0") if in_cell else node.content
            for at, piece in enumerate((_HELD_OR_INVENTED if node.type == "text" else _HELD).split(content)):
                if at % 2 == 0:
                    inline.text += piece
                elif piece is not None and int(piece) < len(self._held):
                    inline.marks.append((len(inline.text), self._held[int(piece)]))
        elif node.type in ("softbreak", "hardbreak"):
            inline.text += " "
        for child in node.children:
            self._add(child, inline, in_cell)
        if node.type == "code_inline":
            inline.styled.append(Styled("code", start, len(inline.text)))
        elif node.type in ("strong", "em"):
            inline.styled.append(Styled("strong" if node.type == "strong" else "emphasis", start, len(inline.text)))

    def _sentences(self, inline: _Inline, depth: int) -> Iterator[Sentence]:
        masked = list(inline.text)
        for span in inline.styled:
            if span.style == "code":  # no sentence ends within it, and one may begin with it
                masked[span.start : span.end] = "X" * (span.end - span.start)
        spans: list[tuple[int, int]] = []
        for start, end in sentence_spans("".join(masked), self._language):
            if spans and word_count(inline.text[slice(*spans[-1])]) <= _SHORT:
                start = spans.pop()[0]
            spans.append((start, end))
        for at, (start, end) in enumerate(spans or [(0, 0)]):
            first, last = start if at else -1, spans[at + 1][0] if at + 1 < len(spans) else len(inline.text) + 2**20
            marks = _joined([marks for place, marks in inline.marks if first < place <= last])
            styled = tuple(
                Styled(styled.style, max(styled.start, start) - start, min(styled.end, end) - start)
                for styled in inline.styled
                if max(styled.start, start) < min(styled.end, end)
            )
            yield Sentence(inline.text[start:end], "paragraph", marks, styled, depth, runs_on=at > 0)


def _joined(marks: Sequence[Marks]) -> Marks:
    total = Marks()
    for cited in marks:
        total |= cited
    return total


def _with_borrowed_marks(found: list[Sentence]) -> list[Sentence]:
    """Models often cite once for a paragraph, or once for a list or code and the line that leads to it."""
    sentences: list[Sentence] = []
    for sentence in found:
        if any(map(str.isalnum, sentence.text)) or sentence.number:
            sentences.append(sentence)
        elif sentences:  # marks on a line of their own
            sentences[-1] = replace(sentences[-1], marks=sentences[-1].marks | sentence.marks)
    contexts = ["", *(marked.claim for marked in sentences)]
    return [
        replace(marked, marks=_marks_for(at, sentences), context=contexts[at]) for at, marked in enumerate(sentences)
    ]


def _marks_for(at: int, sentences: Sequence[Sentence]) -> Marks:
    sentence = sentences[at]
    leads_in = sentence.text.endswith((":", "：")) and at + 1 < len(sentences)
    if sentence.kind in ("heading", "header") or not sentence.text:
        return Marks()
    if sentence.marks.basis:
        return sentence.marks
    is_label = (
        Styled("strong", 0, len(sentence.text)) in sentence.styled
        and sentence.kind == "item"
        and at + 1 < len(sentences)
    )
    leads_in |= is_label and sentences[at + 1].runs_on
    if (
        leads_in
        and sentence.kind != "code"
        and word_count(sentence.text) <= _LONGEST_LEAD_IN
        and not _FIGURE.search(sentence.text)
    ):
        return Marks()
    after = at + 1
    while after < len(sentences) and (sentences[after].runs_on or sentences[after - 1].text.endswith((":", "："))):
        if sentences[after].marks.ids:
            return sentences[after].marks
        after += 1
    for before in reversed(sentences[max(0, at - 8) : at]):
        if before.kind == "heading":
            break
        if before.marks.ids:
            return Marks(before.marks.ids, before.marks.basis if sentence.kind == "code" else "stated")
    return Marks((), "stated")
