"""The headings, lists and tables of a text that was pasted as evidence. Its words stay where they are, to be quoted."""

from collections.abc import Iterator
from dataclasses import replace

import regex

from siftwell.extraction.documents import from_text
from siftwell.records.documents import Block, BlockKind, Document

_MARKED = regex.compile(
    r"""^[ ]{0,3}(?:
        (?P<code>```[^\n]*\n(?s:.*?)```)
      | (?P<marks>\#{1,6})[ ]+(?P<heading>\S.*)
      | \|[ ](?P<header>.*)[ ]\|[ ]*\r?\n[ ]*\|[-:| ]+
      | \|[ ](?P<row>.*)[ ]\|
      | (?:[-*+•][ ]+|(?=\d\d?[.)][ ]))(?P<item>\S.*(?:\n[ ]{2,}+(?![-*+•][ ]|\d\d?[.)][ ])\S.*)*)
    )[ \r]*$""",
    regex.M | regex.X,
)
_KINDS: tuple[BlockKind, ...] = ("code", "heading", "header", "row", "item")


def laid_out(text: str, title: str) -> Document:
    document = from_text(text, doc_id="", url="", title=title)
    blocks = tuple(_blocks(document.text))
    return document if all(block.kind == "heading" for block in blocks) else replace(document, blocks=blocks)


def _blocks(text: str) -> Iterator[Block]:
    end = 0
    for found in _MARKED.finditer(text):
        yield from _paragraphs(text, end, found.start())
        kind = next(kind for kind in _KINDS if found[kind] is not None)
        yield Block(kind, *found.span(kind), level=len(found["marks"] or ""))
        end = found.end()
    yield from _paragraphs(text, end, len(text))


def _paragraphs(text: str, start: int, end: int) -> Iterator[Block]:
    for block in from_text(text[start:end], doc_id="", url="").blocks:
        yield Block("paragraph", start + block.start, start + block.end)
