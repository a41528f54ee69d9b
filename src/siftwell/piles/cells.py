"""A document's cells without a language model: its best passage, which is `found` only where the words bear it out."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from siftwell.ranking.keywords import TermCounts
from siftwell.ranking.ranker import Ranked
from siftwell.records.documents import Document
from siftwell.records.report import CellStatus
from siftwell.research.evidence import Evidence, Need
from siftwell.research.leads import best_unit
from siftwell.research.terms import Term, bag, coverage, weighed_terms
from siftwell.research.values import value_in
from siftwell.text.negation import negations_in
from siftwell.text.rarity import rarity
from siftwell.text.safe import one_line
from siftwell.text.shortening import cut_at_a_word

_PART_OF_A_DOCUMENT = re.compile(
    r"(?i)\b(?:clauses?|provisions?|sections?|paragraphs?|agreements?|contracts?|documents?|part(?:y|ies))\b"
)
_COMPARISON = re.compile(
    r"(?i)(?:\b(?:over|under|above|below|than|before|after|since|least|most|between|exceeds?)|[<>]) ?(?:\w+ )?\W?\d"
)
_RELATED, _UNRELATED = -2.5, -6.0  # the reranker's scores
_RUN_IN_HEADING, _LONGEST_TEXT = 5, 300  # words at most; characters
_TELLING = 0.35  # a word's rarity
_ROOT = 6  # letters
_NEAREST = 3  # passages, where it is unsure
_AS_GOOD = 2.0  # by the ranker's score


@dataclass(frozen=True)
class Cell:
    """Before its document has a number in a report."""

    status: CellStatus
    text: str = ""
    quotes: tuple[tuple[int, str], ...] = ()  # each with its offset


def need_of(asked: str, language: str) -> Need:
    terms = weighed_terms(_PART_OF_A_DOCUMENT.sub(" ", asked), language, TermCounts())
    return Need(asked, terms or weighed_terms(asked, language, TermCounts()), language, language)


def cell_of(
    document: Document, need: Need, ranked: Sequence[Ranked], bears_out: Callable[[str], bool] | None = None
) -> Cell:
    """With `bears_out`, the question is a statement: one sentence must have all its words, and pass that test."""
    must_hold = bears_out is not None
    compares = bool(must_hold and _COMPARISON.search(need.text))  # which the words alone can neither show nor rule out
    if not compares and _is_silent(document, need, ranked):
        return Cell("not_stated")
    if not ranked:
        return Cell("unsure")
    best, unit = ranked[0], best_unit(ranked[0].passage, need)
    held = coverage(need.terms, bag(" ".join((*best.passage.headings, unit.read_as)), need.language))
    if must_hold:
        agrees = bool(negations_in(unit.text, need.language)) == bool(negations_in(need.text, need.language))
    else:
        label = bag(re.split(r": | \(", unit.text)[0], need.language)  # as in "Total: 90", too terse for the reranker
        is_its_field = ": " in unit.text and bool(label) and label <= bag(need.text, need.language)
        agrees = is_its_field or (best.reading is not None and best.reading >= _RELATED)
    is_found = agrees and held > 0.99 and not compares and not best.passage.quoted
    if is_found and bears_out:
        is_found = bears_out(". ".join((*best.passage.headings[-1:], unit.read_as)))
    near = [found for found in ranked[:_NEAREST] if found.score >= best.score - _AS_GOOD * (1 if is_found else 2)]
    quotes = dict.fromkeys([(unit.start, unit.text), *((found.passage.start, found.passage.text) for found in near)])
    value = value_in(Evidence(best.passage, unit), need) if is_found else None
    text = unit.text
    if (
        len(text.split()) <= _RUN_IN_HEADING
        and not must_hold
        and unit.kind not in ("row", "field")
        and ": " not in text
    ):
        text = cut_at_a_word(one_line(best.passage.text[unit.start - best.passage.start :]), _LONGEST_TEXT)
    return Cell("found" if is_found else "unsure", value.text if value else text, tuple(quotes))


def _is_silent(document: Document, need: Need, ranked: Sequence[Ranked]) -> bool:
    """That is a claim, which a low score does not bear out: none of the telling words may stand anywhere in it."""
    telling: list[Term] = [term for term in need.terms if rarity(term.word, need.language) >= _TELLING]
    if not telling or any(found.reading is None or found.reading >= _UNRELATED for found in ranked):
        return False
    # Other stems, of one root: unpaid and "not paid", randomised and randomly.
    roots = [re.sub("^(?:un|non)(?=....)", "", term.word)[:_ROOT] for term in telling]
    roots = [re.escape(root) for root, term in zip(roots, telling, strict=True) if root != term.word]
    if roots and re.search(rf"(?i)\b(?:{'|'.join(roots)})", document.text):
        return False
    return not coverage(telling, bag.__wrapped__(document.text, need.language))
