"""From what was retrieved for an aspect to its evidence, best first."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from siftwell.checking.subjects import implied_words
from siftwell.checking.values import values_in
from siftwell.ranking.ranker import Ranked, language_of_pages, model_language
from siftwell.records.documents import Passage, split_cells
from siftwell.records.results import Match, Query
from siftwell.research import lexicon, recency
from siftwell.research.evidence import Aspect, Evidence, Need, Unit
from siftwell.research.hops import hop_to
from siftwell.research.state import Retrieved, RunState
from siftwell.research.templates import of_the_party
from siftwell.research.terms import Term, bag, coverage, holds_identifier, weighed_terms
from siftwell.research.units import units_of
from siftwell.research.values import asked_values, value_in
from siftwell.text.folding import fold_name
from siftwell.text.words import terms

_READ_CLOSELY, _UNITS_READ = 3, 3  # passages; and of each, the units among which the reranker chooses
_AS_GOOD, _HAS_A_VALUE = 0.35, 0.5  # of a unit's promise
_LONGEST_UNIT = 1000
_SUPERSEDED = 8.0  # of the ranker's score


def need_of(aspect: Aspect, state: RunState) -> Need:
    text, language = state.corrected(aspect.query), state.language
    wording = text if aspect.kind == "whole" else state.corrected(aspect.name)
    if aspect.kind == "whole" and state.mode == "briefing":  # these say what is wanted of the subject
        wording = lexicon.RANKING.sub("", lexicon.OF_IT.sub("", text))
    own = weighed_terms(wording, language, state.counts)
    is_a_clause = aspect.kind == "part" and aspect.name.endswith("?")
    if is_a_clause or not own or (aspect.kind == "side" and not state.analysis.wants_account):
        own = weighed_terms(text, language, state.counts)
    if state.analysis.polar or state.analysis.wants_account:
        # The figures in a story are the asker's. And to "do we get 30 days?", another figure is an answer.
        own = tuple(term for term in own if not term.typed[0].isdigit() or recency.YEAR.fullmatch(term.word))
    pages_language = language_of_pages([match for retrieved in state.retrieved for match in retrieved.matches])
    if pages_language != language:  # only names and identifiers can be matched
        own = tuple(term for term in own if not term.is_absent)
    return Need(text, own, language, model_language(Query(text, language=language), pages_language))


def leads_of(need: Need, lists: Sequence[Retrieved], state: RunState) -> list[Evidence]:
    """The lists are ranked as one, since each was found by another wording."""
    matches = [
        match if state.corrected(retrieved.subquery.query.text) == need.text else replace(match, similarity=None)
        for retrieved in lists
        if not retrieved.subquery.hops
        for match in retrieved.matches
    ]
    matches = of_the_party(matches, need, state)
    retired = recency.superseded({match.passage.doc_id for match in matches}, state)
    leads = [_evidence(ranked, need, state) for ranked in _ranked(need.text, matches, state)]
    leads = [replace(lead, score=lead.score - _SUPERSEDED * (lead.passage.doc_id in retired)) for lead in leads]
    leads = _moved_on(leads, need, state)
    leads.sort(key=lambda lead: -lead.score)
    if opening := _named_entry(leads, need) or _named_cell(leads, need):
        leads = [replace(opening, score=leads[0].score), *(lead for lead in leads if lead is not opening)]
    return [*(_read_closely(lead, need, state) for lead in leads[:_READ_CLOSELY]), *leads[_READ_CLOSELY:]]


def hop_leads(need: Need, lists: Sequence[Retrieved], state: RunState) -> list[Evidence]:
    """Where each search for a hop led, the likeliest first. They lack only what their bridges lack too."""
    leads = []
    for retrieved in lists:
        for match in retrieved.matches:
            if hop := hop_to(match.passage, retrieved.subquery.hops):
                rest = replace(need, text=hop.question, terms=hop.bridge.lacking)
                lead = _read_closely(_evidence(_ranked(hop.question, [match], state)[0], rest, state), rest, state)
                leads.append(replace(lead, hop=hop))
    return sorted(leads, key=lambda lead: (not (lead.hop and lead.hop.is_asked_for), -lead.score))


def _moved_on(leads: list[Evidence], need: Need, state: RunState) -> list[Evidence]:
    """To "and the apron?", the subject that it borrows would bring back the last answer. Its own words go first."""
    asked = state.analysis.text
    if asked == state.analysis.standalone or not lexicon.CONTINUATION.match(asked):
        return leads
    own = {term for term in need.terms if term.is_in(bag(asked, need.language))}
    if not (holding := [lead.score for lead in leads if not own.issubset(lead.lacking)]):
        return leads
    behind = max(lead.score for lead in leads) - max(holding) + 0.1
    return [replace(lead, score=lead.score - behind * own.issubset(lead.lacking)) for lead in leads]


def _named_entry(leads: Sequence[Evidence], need: Need) -> Evidence | None:
    """A question that only names a thing gets the opening of its entry, and not a detail from further down."""
    name = fold_name(lexicon.WHAT_IS.sub("", need.text))
    entry = [
        lead
        for lead in leads
        if lead.passage.doc_id == leads[0].passage.doc_id
        if name in (fold_name(heading.partition("(")[0]) for heading in (lead.passage.title, *lead.passage.headings))
    ]
    return min(entry, key=lambda lead: lead.passage.start, default=None)


def _named_cell(leads: Sequence[Evidence], need: Need) -> Evidence | None:
    """The reranker reads rows badly: one that has all of the question goes before another row that has not."""
    if not leads or not leads[0].lacking or leads[0].unit.kind != "row":
        return None
    return next((lead for lead in leads if lead.unit.kind == "row" and not lead.lacking and value_in(lead, need)), None)


def _ranked(text: str, matches: Sequence[Match], state: RunState) -> list[Ranked]:
    return state.ranker.rank(Query(text, language=state.language), matches, state.counts)


def _evidence(ranked: Ranked, need: Need, state: RunState) -> Evidence:
    passage = ranked.passage
    unit = best_unit(passage, need)
    lacking = lacking_in(passage, unit, need, state)
    reading = 10 - 20 * (1 - coverage_of(need, lacking)) if ranked.reading is None else ranked.reading
    # The multilingual models find any two texts of one language somewhat alike.
    is_astray = need.model_language != "en" and 0 < len(lacking) == len(need.terms) and reading < 0
    return Evidence(passage, unit, ranked.score, reading, lacking, None, ranked.is_on_the_subject and not is_astray)


def best_unit(passage: Passage, need: Need) -> Unit:
    """By its words."""
    return max(units_of(passage, need.language), key=lambda unit: _promise(unit, passage, need))


def coverage_of(need: Need, lacking: Sequence[Term]) -> float:
    """The share of the need's weight that is not lacking."""
    return 1 - sum(term.weight for term in lacking) / (sum(term.weight for term in need.terms) or 1)


def lacking_in(passage: Passage, unit: Unit, need: Need, state: RunState, *, alone: bool = False) -> tuple[Term, ...]:
    """The terms that are neither in the passage nor above it. With `alone`, and for a row, only the unit counts."""
    document = state.pages[passage.doc_id].document
    rows = (passage.text[block.start : block.end] for block in passage.blocks if block.kind == "row")
    text = passage.text
    for row in rows if unit.kind == "row" else ():
        text = text.replace(row, "") if len(split_cells(row)) > 1 else text  # a row of one cell heads others
    names = (*document.names, *passage.names, passage.title, *passage.headings)
    above = (*names, passage.table_head, str(document.date or ""))
    implied = implied_words(values_in(unit.text[:_LONGEST_UNIT], need.language))
    said = " ".join((*above, implied, unit.read_as, "" if alone and unit.kind != "row" else text))
    held = bag(said, need.language)
    return tuple(
        term for term in need.terms if not (holds_identifier(said, term.typed) if term.is_code else term.is_in(held))
    )


def _promise(unit: Unit, passage: Passage, need: Need) -> float:
    label = bag(passage.label, need.language)
    beyond_label = [term for term in need.terms if not term.is_in(label)]
    asked, said = terms(need.text, need.language), terms(unit.read_as, need.language)
    promise = coverage(beyond_label, bag(unit.read_as, need.language))
    promise += len(set(pairwise(asked)).intersection(pairwise(said))) / (len(asked) + 1)
    if unit.kind in ("row", "field"):  # it is known by its first cell: "Net sales" is not "Net product sales"
        name = set(terms(split_cells(unit.text)[0].partition(": ")[0], need.language))
        return promise + len(name.intersection(asked)) / (len(name) + 0.5) - 0.4
    return promise + _HAS_A_VALUE * bool(asked_values(unit, need))


def _read_closely(lead: Evidence, need: Need, state: RunState) -> Evidence:
    """Among sentences that hold about as much of the question, the reranker chooses. It reads rows badly."""
    passage = lead.passage
    promises = {unit: _promise(unit, passage, need) for unit in units_of(passage, need.language) if unit.kind != "row"}
    near = sorted(promises, key=lambda unit: -promises[unit])[:_UNITS_READ]
    near = [unit for unit in near if promises[unit] >= promises.get(lead.unit, 9) - _AS_GOOD]
    texts = [f"{passage.label}: {unit.read_as}" for unit in near]
    if len(near) > 1 and (readings := state.ranker.read(need.text, texts, need.model_language)):
        return replace(lead, unit=near[readings.index(max(readings))])
    return lead
