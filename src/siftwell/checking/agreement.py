"""What entailment models overlook: commands, flags and figures must be the source's, and said of the same thing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import groupby

import regex

from siftwell.checking.evidence import Quote, text_of
from siftwell.checking.figures import with_whole_dates
from siftwell.checking.literals import Literal
from siftwell.checking.sentence import Sentence, keys_of, marks_of, name_marks
from siftwell.checking.values import Value

_CLAUSE = regex.compile(r"(?:(?![;()]|[,.]\s|\b(?:and|but|while|whereas|or)\b).)+", regex.S)
_PART = regex.compile(
    r"(?:(?![;()]|, (?!\d{4}\b)|\b(?:and|but|while|whereas|to|from|than|versus|vs|against|compared|over)\b).)+", regex.S
)


@dataclass(frozen=True)
class Mismatch:
    reason: str
    contradicts: bool = False  # the source says otherwise, and is not merely silent


def absent_literals(literals: Sequence[Literal], quotes: Sequence[Quote]) -> list[Mismatch]:
    """Each must stand whole in one section."""
    texts = [text_of(list(run)) for _, run in groupby(quotes, lambda quote: quote.section)] if literals else []
    absent = dict.fromkeys(literal.text for literal in literals if not any(map(literal.stands_in, texts)))
    return [Mismatch(f"the source does not have `{text}`") for text in absent]


def mismatched_values(claim: Sentence, quotes: Sequence[Quote], nearest: Sequence[Quote]) -> Iterator[Mismatch]:
    """`quotes` are those that the claim rests on, and `nearest` all that bear on it."""
    language = quotes[0].sentence.language
    given = with_whole_dates(value for quote in quotes for value in (*quote.figures, *quote.frame.values))
    for value in claim.values:
        written = claim.text[value.start : value.end]
        if value.weak:
            continue
        if claim.language != language:  # the names of months and numbers are left to the model
            known = [number for stated in given for number in _numbers(stated)]
            if regex.search(r"\d", written) and not all(
                any(map(number.follows_from, known)) for number in _numbers(value)
            ):
                yield Mismatch(f'the quotes do not give "{written}"')
        elif rival := _of_named_column(claim, value, quotes) or _rival(claim, value, nearest):
            yield Mismatch(f'the source has "{rival}", not "{written}"', contradicts=True)
        elif not any(map(value.follows_from, given)):
            yield Mismatch(f'the quotes do not give "{written}"')


def _of_named_column(claim: Sentence, value: Value, quotes: Sequence[Quote]) -> str | None:
    """The cell of the column that the claim names for a figure, if the figure stands only in other columns."""
    parts = [marks_of(part[0], claim.language) for part in _PART.finditer(claim.text) if part.start() <= value.start]
    rival = None
    for quote in (quote for quote in quotes if quote.gives(value) and not value.date):
        kinds = {_kinds(quote, cell) for _, cell in quote.cells if any(map(value.follows_from, quote.figures_in(cell)))}
        cells = {
            name_marks(name, claim.language): cell for name, cell in quote.cells[1:] if _kinds(quote, cell) in kinds
        }
        shared = frozenset.intersection(*cells) if cells else frozenset()
        # Its own part of the sentence names the column or, as in "In 2021, sales were", an earlier part does.
        named = ([cells[marks] for marks in cells if frozenset() < marks - shared <= part] for part in reversed(parts))
        found = next(filter(None, named), [])
        if not found or any(value.follows_from(other) for cell in found for other in quote.figures_in(cell)):
            return None
        rival = found[0]
    return rival


def _kinds(quote: Quote, cell: str) -> frozenset[str]:
    return frozenset(value.unit if value.size else "" for value in quote.figures_in(cell))


def _rival(claim: Sentence, value: Value, nearest: Sequence[Quote]) -> str | None:
    """Another figure of the kind, in a sentence that has more of the words around it than any with the claim's own."""
    clause = next(
        (clause for clause in _CLAUSE.finditer(claim.text) if clause.start() <= value.start < clause.end()), None
    )
    words = claim.topic & keys_of(clause[0], claim.language) if clause else frozenset()
    shared = {quote: words & quote.about for quote in nearest}
    own = [shared[quote] for quote in nearest if quote.gives(value) or quote.frame.gives(value)]
    for quote in sorted(nearest, key=lambda quote: -len(shared[quote]))[:1]:
        if 3 * len(shared[quote]) >= 2 * len(words) > 0 and all(keys < shared[quote] for keys in own):
            for other in quote.sentence.values:
                alike = value.is_like(other) or (value.symbol and other.symbol and value.amount == other.amount)
                if alike and not other.weak and not any(map(other.fits_with, claim.values)):
                    return quote.sentence.text[other.start : other.end]
    return None


def _numbers(value: Value) -> list[Value]:
    if value.date is None:
        return [replace(value, symbol="")]
    year, _, day = value.date
    return [Value(0, 0, Decimal(part)) for part in (year, day) if part]
