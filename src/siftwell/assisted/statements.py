"""Checked sentences, and the passages behind them, as a report's statements."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from siftwell.assisted.annotating import Checked
from siftwell.assisted.passages import PassageBook
from siftwell.extraction.sections import section_around
from siftwell.records.documents import Block, Document, Passage
from siftwell.records.report import Citation, JudgedSource, Statement, Styled
from siftwell.research.quoting import citation_at
from siftwell.research.state import RunState


def excerpt_of(passage: Passage, state: RunState, sources: Mapping[str, JudgedSource]) -> Iterator[Statement]:
    document, end = state.pages[passage.doc_id].document, passage.start + len(passage.text)
    body = section_around(document, passage.start).body
    blocks = [block for block in body if block.start < end and passage.start < block.end]
    blocks[:0] = _header_over(document, blocks[0].start) if blocks else []
    for at, block in enumerate(blocks):
        text = document.text[block.start : block.end]
        yield Statement(
            text,
            (citation_at(document, sources[passage.doc_id].source_id, block.start, text),),
            block.kind,
            excerpt=1,
            cut_before=body.index(block) != (body.index(blocks[at - 1]) + 1 if at else 0),
            cut_after=block is blocks[-1] and block is not body[-1],
            depth=block.depth,
        )


def statements_of(
    sentences: Sequence[Checked], book: PassageBook, sources: Mapping[str, JudgedSource]
) -> Iterator[Statement]:
    for checked in sentences:
        sentence = checked.sentence
        number = f"{sentence.number} " if sentence.number else ""
        citations: list[Citation] = []
        headers: list[Citation] = []  # without which a row's figures could be of any column
        for quote in checked.quotes:
            if result := book.queries.get(quote.passage):
                citations += result.citations(lambda table: sources[table.doc_id].source_id)
                continue
            doc_id, offset = quote.passage.doc_id, quote.passage.start + quote.start
            document = book.documents[doc_id]
            offset = offset if document.text.startswith(quote.text, offset) else document.text.find(quote.text)
            if offset >= 0:
                cite = partial(citation_at, document, sources[doc_id].source_id)
                citations.append(cite(offset, quote.text))
                headers += [cite(at.start, document.text[at.start : at.end]) for at in _header_over(document, offset)]
        yield Statement(
            (number + sentence.text).rstrip(),
            tuple(dict.fromkeys([*citations, *headers])),
            sentence.kind,
            checked.verdict if citations or not checked.is_confirmed else "unchecked",
            depth=sentence.depth,
            basis=checked.basis,
            doubt=checked.doubt,
            runs_on=sentence.runs_on,
            styled=tuple(Styled(s.style, s.start + len(number), s.end + len(number)) for s in sentence.styled),
        )


def _header_over(document: Document, offset: int) -> list[Block]:
    """Of the table, if a row stands at this place."""
    above = (block for block in reversed(section_around(document, offset).body) if block.start <= offset)
    is_a_row = (own := next(above, None)) is not None and own.kind == "row"
    head = next((block for block in above if block.kind != "row"), None) if is_a_row else None
    return [head] if head and head.kind == "header" else []
