"""The report as Markdown with footnotes, as GitHub, Obsidian and Pandoc read it, and a briefer form for agents."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from siftwell.report.blocks import CUT, Node, Span, citation_spans, columns_in, figure_columns, runs_of, text_of
from siftwell.report.layout import Excerpt, Layout
from siftwell.report.references import Pointer, Reference
from siftwell.text.safe import one_line

# Only what could be read as markup is escaped, since Markdown is also read raw: `max_connections` stays as it is.
_MARKUP = re.compile(r"[\\`*\[\]<~^${]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|!$")
_BLOCK_MARKUP = re.compile(r"^[-+>#=|:]|(?<=\s)#(?=#*$)")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?=\s|$)")
_EMPHASIS = {"marked": ("**", "strong"), "strong": ("**", "strong"), "emphasis": ("*", "em")}
_EMPHASIS |= dict.fromkeys(("aside", "warning"), _EMPHASIS["emphasis"])


def markdown_text(layout: Layout) -> str:
    blocks = [f"# {escaped(layout.question)}", *_Writer(footnotes=True).body(layout), *_caveats(layout)]
    if layout.facts:
        blocks += ["## About this report", "\n".join(f"- **{name}:** {escaped(text)}" for name, text in layout.facts)]
    if layout.references:
        blocks += [
            "## Sources",
            "\n".join(f"[^{reference.number}]: {_source(reference)}" for reference in layout.references),
        ]
    return "\n\n".join(blocks) + "\n"


def brief_markdown(layout: Layout) -> str:
    """Without the question and the details, and with plain numbers and addresses that a tool can be given."""
    blocks = list(_Writer(footnotes=False).body(layout))
    if layout.references:
        blocks += [
            "## Sources",
            "\n".join(f"- [{reference.number}] {_source(reference, False)}" for reference in layout.references),
        ]
    return "\n\n".join([*blocks, *_caveats(layout)]) + "\n"


def excerpt_markdown(excerpt: Excerpt) -> str:
    return _Writer(footnotes=False).nodes(excerpt.nodes)


def escaped(text: str) -> str:
    return _at_line_start(_inline(text))


@dataclass(frozen=True)
class _Writer:
    footnotes: bool

    def body(self, layout: Layout) -> Iterator[str]:
        if (headline := layout.headline).label:
            yield f"*{headline.label}.* {_inline(headline.detail)}".rstrip()
        if layout.short_answer:
            yield self._spans(layout.short_answer)
        yield from map(self._excerpt, layout.answer)
        for part in layout.parts:
            yield f"## {escaped(part.heading)}"
            yield from map(self._excerpt, part.excerpts)
        yield from _listed("Not found", map(escaped, layout.missing))
        yield from _listed(layout.see_also_heading, (_pointer(pointer, self.footnotes) for pointer in layout.see_also))

    def nodes(self, nodes: Sequence[Node]) -> str:
        return "\n\n".join("\n".join(map(self._node, run)) for run in runs_of(nodes))

    def _excerpt(self, excerpt: Excerpt) -> str:
        body = self.nodes(excerpt.nodes)
        if not (origin := excerpt.origin):
            return body
        details = f" ({origin.details})" if origin.details else ""
        head = self._spans([Span(f"From {origin.label}{details}"), *citation_spans(origin.marks)])
        return f"{head}\n\n{_indented(body, '> ', '> ') if self.footnotes else body}"

    def _node(self, node: Node) -> str:
        match node.kind:
            case "code":
                code = text_of(node.spans)
                fence = _ticks(code, 3)
                return f"{fence}\n{code}\n{fence}\n{self._spans(node.tail)}".rstrip()
            case "table":
                return self._table(node)
            case "item":
                return self._item(node)
            case "heading":
                return f"### {self._spans(node.spans)}"
        return self._spans(node.spans)

    def _item(self, item: Node) -> str:
        native = _LIST_NUMBER.fullmatch(item.number)
        lead = f"{item.number} " if native else "- "
        body = self._spans(item.spans if native or not item.number else (Span(f"{item.number} "), *item.spans))
        if item.children:
            first = item.children[0]
            # Only a bullet or the number 1 may begin a list directly under a line of text.
            tight = first.kind == "code" or (first.kind == "item" and first.number in ("", "1."))
            body += ("\n" if tight else "\n\n") + self.nodes(item.children)
            body += "\n" if item.children[-1].kind == "table" else ""
        return _indented(body, lead, " " * len(lead))

    def _table(self, table: Node) -> str:
        width = columns_in(table)
        captions = [self._spans(row.cells[0]) for row in table.rows if row.kind == "caption"]
        rows = [row for row in table.rows if row.kind != "caption"]
        if not rows:
            return "\n\n".join(captions)
        grid = [[self._spans(cell, False).replace("|", r"\|") for cell in row.cells] for row in rows]
        head = grid.pop(0) if rows[0].kind == "header" else []
        figures = figure_columns(table)
        rule = ["---:" if at in figures else "---" for at in range(width)]
        lines = ["| " + " | ".join([*row, *[""] * (width - len(row))]) + " |" for row in (head, rule, *grid)]
        return "\n\n".join([*captions, "\n".join(lines)])

    def _spans(self, spans: Sequence[Span], opens_line: bool = True) -> str:
        text = ""
        for at, span in enumerate(spans):
            after = spans[at + 1].text[:1] if at + 1 < len(spans) else ""
            if span.mark:
                gap = "" if not text or spans[at - 1].mark else " "
                text += f"[^{span.mark.number}]" if self.footnotes else gap + span.text
            elif span.style == "aside" and span.text.strip() == CUT:
                text += span.text
            elif span.style == "code":
                ticks, pad = _ticks(span.text, 1), " " * ("`" in span.text)
                text += f"{ticks}{pad}{span.text}{pad}{ticks}"
            elif span.standing == "contradicted":
                text += _emphasised(_inline(span.text), "~~", "del", text[-1:], after)
            elif span.style in _EMPHASIS:
                text += _emphasised(_inline(span.text), *_EMPHASIS[span.style], text[-1:], after)
            else:
                text += _inline(span.text)
        return _at_line_start(text) if opens_line else text


def _inline(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _at_line_start(text: str) -> str:
    return _LIST_NUMBER.sub(r"\1\\\2", _BLOCK_MARKUP.sub(r"\\\g<0>", text))


def _emphasised(text: str, sign: str, tag: str, before: str, after: str) -> str:
    """Markdown's signs do not work between a letter outside and punctuation inside, so there HTML stands in."""
    if not (core := text.strip()):
        return text
    left, right = text[: len(text) - len(text.lstrip())], text[len(text.rstrip()) :]
    edges = ((left or before, core[0]), (right or after, core[-1]))
    works = all(inner.isalnum() or not outer.strip() or _is_punctuation(outer) for outer, inner in edges)
    if works and (left or before) not in ("*", "~"):
        return f"{left}{sign}{core}{sign}{right}"
    return f"{left}<{tag}>{core}</{tag}>{right}"


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character).startswith("P")


def _ticks(code: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(ticks) + 1 for ticks in re.findall("`+", code))])


def _indented(text: str, first: str, rest: str) -> str:
    leads = [first, *[rest] * text.count("\n")]
    return "\n".join(lead + line if line else lead.rstrip() for lead, line in zip(leads, text.split("\n"), strict=True))


def _listed(heading: str, lines: Iterable[str]) -> list[str]:
    items = "\n".join(f"- {line}" for line in lines)
    return [f"## {heading}", items] if items else []


def _caveats(layout: Layout) -> list[str]:
    return [block for heading, lines in layout.caveats for block in _listed(heading, map(escaped, lines))]


def _pointer(pointer: Pointer, linked: bool) -> str:
    return _place(pointer, linked) + (f": {escaped(pointer.preview)}" if pointer.preview else "")


def _place(place: Reference | Pointer, linked: bool) -> str:
    label = escaped(place.label)
    if place.link and linked:
        return f"[{label}](<{place.link}>)"
    if place.address == place.label:
        return label
    ticks, pad = _ticks(place.address, 1), " " * ("`" in place.address)
    return f"{label}, {ticks}{pad}{place.address}{pad}{ticks}" if place.address else label


def _source(reference: Reference, linked: bool = True) -> str:
    # A link hides its address, and a PDF's own title may be no more than "Form 10-K".
    file = unquote(urlsplit(reference.link).path).rpartition("/")[2] if linked and reference.link else ""
    is_untold = file.lower().endswith(".pdf") and file[:-4] not in reference.label
    about = ", ".join(filter(None, [one_line(file) * is_untold, reference.details]))
    details = f" ({escaped(about)})" if about else ""
    ticks = _ticks(reference.query, 1)
    details += f": {ticks} {reference.query} {ticks}" if reference.query else ""
    return _place(reference, linked) + details + "".join(f" “{escaped(quote)}”" for quote in reference.quotes)
