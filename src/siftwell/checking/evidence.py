"""The sentences of the cited passages, and how the entailment model reads them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

import regex

from siftwell.checking.figures import frame_of, readings
from siftwell.checking.layout import laid_out
from siftwell.checking.sentence import Sentence, keys_of, marks_of, name_marks
from siftwell.checking.values import Value
from siftwell.extraction.passages import split_passages
from siftwell.records.documents import Block, Document, Passage, split_cells
from siftwell.text.language import language_of
from siftwell.text.sentences import sentence_spans
from siftwell.text.stopwords import STOPWORDS
from siftwell.text.words import words

# The term that a list item is about: code, bold type, or a few words before a colon or a dash.
_TERM = regex.compile(r"(?:\d\d?[.)] )?(?|`([^`]+)`|\*\*([^*]+)\*\*|(\S+(?: \S+){0,3}?)(?::| [-–—]| means) )")
_PERIOD = regex.compile(r"(?<!\d)(?:19|20)\d\d$")
_PIECE = regex.compile(r"\S.{0,699}(?<=\S)(?=\s|$)|\S{1,700}", regex.S)  # of a sentence with no end in sight


@dataclass(frozen=True, eq=False)
class Quote:
    """A sentence, table row or piece of code, word for word."""

    text: str
    passage: Passage
    start: int  # in the passage's text
    place: int  # among all quotes of the evidence
    sentence: Sentence  # as it is read: a row's cells have their columns' names
    block: Block  # that holds it
    antecedent: "Quote | None" = field(repr=False)  # the quote before it, if it opens with a pronoun
    frame: Sentence = field(repr=False)  # the passage's title, headings and table head
    cells: tuple[tuple[str, str], ...] = ()  # of a row, each with its column's name

    @property
    def section(self) -> tuple[str, tuple[str, ...]]:
        return self.passage.doc_id, self.passage.headings

    @cached_property
    def about(self) -> frozenset[str]:
        """Its terms, with those of its headings and its antecedent."""
        label = keys_of(self.passage.label, self.sentence.language)
        return self.sentence.keys | label | (self.antecedent.sentence.keys if self.antecedent else frozenset())

    @cached_property
    def head(self) -> frozenset[str]:
        """The marks of what its row or list item is about."""
        term = self.block.kind == "item" and _TERM.match(self.passage.text, self.block.start, self.block.end)
        head = self.cells[0][1] if self.cells else term[1] if term else ""
        return frozenset() if regex.fullmatch(r"\d{0,3}", head) else name_marks(head, self.sentence.language)

    @cached_property
    def figures(self) -> list[Value]:
        return self.figures_in(self.sentence.text)

    def figures_in(self, part: str) -> list[Value]:
        return list(readings(part, self.passage, self.sentence.language, self.block.kind == "row"))

    def gives(self, value: Value) -> bool:
        return any(map(value.follows_from, self.figures))

    def worded_for(self, claim: Sentence) -> str:
        """Of a row, the cells that bear on the claim. Figures are spelt its way: to the model, 1,500 is not 1500."""
        language, edits = self.sentence.language, {}
        asked = [
            cell
            for cell in self.cells[1:]
            if marks_of(" ".join(cell), language) & claim.marks
            or any(value.follows_from(other) for value in claim.values for other in self.figures_in(cell[1]))
        ]
        text = _row([*self.cells[:1], *asked]) if asked else self.sentence.text
        figures = self.figures_in(text) if asked else self.figures
        for mine in (value for value in claim.values if value.bound in ("exact", "about") and not value.weak):
            for theirs in filter(mine.follows_from, figures):
                is_same_kind = bool(mine.size) == bool(theirs.size) or bool(self.cells and mine.size)
                if mine.amount and not (mine.date or theirs.date) and is_same_kind and text[theirs.start] not in "-−":
                    sign = regex.search(r"\p{Sc}$", claim.text[: mine.start])
                    has_sign = not sign or regex.search(r"\p{Sc}\W{0,2}$", text[: theirs.start])
                    edits[theirs.start, theirs.end] = claim.text[mine.start - (not has_sign) : mine.end]
        for (start, end), spelling in sorted(edits.items(), reverse=True):
            text = text[:start] + spelling + text[end:]
        return text


class Evidence:
    """Built once for a page, however many claims cite it."""

    def __init__(self, passages: Iterable[Passage]) -> None:
        self.passages = tuple(passages)
        longest = sorted((passage.text for passage in self.passages), key=len, reverse=True)[:10]  # not the menus
        self.language = prose_language(" ".join(text[:1000] for text in longest))
        self.quotes: list[Quote] = []
        frames: dict[str, Sentence] = {}
        columns: list[str] = []
        for passage in self.passages:
            frame = frames.setdefault(label := frame_of(passage).replace("_", " "), Sentence(label, self.language))
            for block, start, text, cells in _sentences(passage, self.language, columns):
                reading = _row(cells) if cells else text
                sentence, last = Sentence(reading, self.language), self.quotes[-1] if self.quotes else None
                follows = last and sentence.refers_back and last.section == (passage.doc_id, passage.headings)
                self.quotes.append(
                    Quote(
                        text, passage, start, len(self.quotes), sentence, block, last if follows else None, frame, cells
                    )
                )

    @classmethod
    def of_document(cls, document: Document) -> "Evidence":
        return cls(split_passages(document))

    @classmethod
    def of_texts(cls, texts: Iterable[str], title: str = "") -> "Evidence":
        """The texts count as parts of one page, and no sentence runs from one into the next."""
        return cls(passage for text in texts for passage in split_passages(laid_out(text, title)))

    @cached_property
    def holders(self) -> dict[str, list[Quote]]:
        """For each term, the quotes that have it, or stand under a heading that does."""
        holders = defaultdict(list)
        for quote in self.quotes:
            heading = keys_of(" ".join(quote.passage.headings[-1:]), self.language)
            for key in quote.sentence.keys | heading:
                holders[key].append(quote)
        return dict(holders)

    @cached_property
    def keys(self) -> frozenset[str]:
        labels = " ".join(set(map(frame_of, self.passages)))
        return keys_of(labels.replace("_", " ") + " " + labels, self.language).union(self.holders)

    @cached_property
    def title_marks(self) -> frozenset[str]:
        titles = {part for passage in self.passages for part in (*passage.names, passage.title)}
        return marks_of("\n".join(titles).replace("_", " "), self.language)

    @cached_property
    def marks(self) -> frozenset[str]:
        return frozenset().union(*(part.marks for quote in self.quotes for part in (quote.frame, quote.sentence)))

    def share_of(self, claim: str) -> float:
        """Of the claim's terms, those that stand anywhere in the evidence."""
        keys = keys_of(claim, self.language)
        return len(keys & self.keys) / (len(keys) or 1)


def prose_language(text: str) -> str:
    """A table or a command has too few function words to tell by, and counts as English if it is plain ASCII."""
    language = language_of(text)
    function_words = STOPWORDS.get(language)
    bare = text.isascii() and function_words is not None and not function_words.intersection(words(text))
    return "en" if bare else language


def in_order(quotes: Iterable[Quote]) -> tuple[Quote, ...]:
    return tuple(sorted(set(quotes), key=lambda quote: quote.place))


def text_of(section: Sequence[Quote]) -> str:
    return " ".join([frame_of(section[0].passage), *(quote.text for quote in section)])


def premise(quotes: Iterable[Quote], claim: Sentence | None = None) -> str:
    """The quotes in the author's order, each run of them under its title and headings."""
    runs = groupby(in_order(quotes), lambda quote: quote.passage.label)
    texts = (
        f"{label}: " * bool(label)
        + " ".join(quote.worded_for(claim) if claim else quote.sentence.text for quote in run)
        for label, run in runs
    )
    return " ".join(" ".join(texts).split())


def _row(cells: Sequence[tuple[str, str]]) -> str:
    """Nearly as a sentence: the model overlooks a cell that says "No", and does not see a course over the years."""
    years = sorted((cell for cell in cells[1:] if _PERIOD.search(cell[0])), key=lambda cell: cell[0][-4:])
    if years and len(years) == len(cells) - 1:
        return f"{cells[0][1]} was {' and '.join(f'{cell} in {column}' for column, cell in years)}."
    named = (f"no {column}" if cell.lower() == "no" else f"{column}: {cell}" for column, cell in cells)
    return "; ".join(part.removeprefix(": ") for part in named) + "."


def _sentences(
    passage: Passage, language: str, columns: list[str]
) -> Iterator[tuple[Block, int, str, tuple[tuple[str, str], ...]]]:
    """Each with its block, its start, its own words, and its cells. `columns` carry a pasted table's head along."""
    if passage.table_head or passage.doc_id:
        columns[:] = split_cells(passage.table_head.rpartition("\n")[2])
    for block in passage.blocks or (Block("paragraph", 0, len(passage.text)),):
        text = passage.text[block.start : block.end]
        cells = split_cells(text)
        if block.kind == "header":
            columns[:] = cells
        elif block.kind == "row" and 1 < len(cells) <= len(columns) and _PIECE.fullmatch(text):
            yield block, block.start, text, tuple(pair for pair in zip(columns, cells, strict=False) if pair[1])
            continue
        elif block.kind != "row":
            columns.clear()
        # A line break inside a paragraph ends no sentence.
        spans = [(0, len(text))] if block.kind in ("code", "row") else sentence_spans(text.replace("\n", " "), language)
        for start, end in spans:
            yield from (
                (block, block.start + piece.start(), piece[0], ()) for piece in _PIECE.finditer(text, start, end)
            )
