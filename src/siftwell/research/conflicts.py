"""What other sources say on the point asked, and which of them leads."""

from collections.abc import Sequence
from dataclasses import replace

from siftwell.checking.disagreements import find_disagreements
from siftwell.errors import ModelError
from siftwell.records.report import Confidence, Disagreement, JudgedSource, Statement
from siftwell.records.results import Problem
from siftwell.research import recency
from siftwell.research.confidence import confidence_in
from siftwell.research.evidence import Evidence, Finding
from siftwell.research.quoting import Quoter
from siftwell.research.state import RunState

_MOST_RIVALS = 5
_ANSWERS = -2.0  # the reranker's score of a rival


def settled(
    whole: Finding, leads: Sequence[Evidence], state: RunState, quoter: Quoter, sources: Sequence[JudgedSource]
) -> tuple[list[Evidence], Confidence, tuple[Statement, ...], tuple[Disagreement, ...]]:
    """The leads in their last order, the confidence in the first, its rivals' words, and where they differ.

    Of sources that differ, the newest leads. Where dates do not settle it, nothing is asserted.
    """
    best, confidence = leads[0], whole.confidence or "low"
    by_source = {best.passage.doc_id: best}
    for lead in whole.leads if not best.hop and not state.analysis.wants_account else ():
        if lead.reading >= _ANSWERS and not lead.hop and not _is_a_copy(lead, best):
            by_source.setdefault(lead.passage.doc_id, lead)
    said = {lead: quoter.statement(lead) for lead in list(by_source.values())[: _MOST_RIVALS + 1]}
    documents = {lead: state.pages[lead.passage.doc_id].document for lead in said}
    dated = {document.doc_id: recency.date_of(document) for document in documents.values()}
    # Two editions pass for reprints, and may differ.
    sources = [replace(source, reprint_of=None, date=dated.get(source.doc_id)) for source in sources]

    def cards(first: Evidence) -> tuple[Disagreement, ...]:
        statements = list(dict.fromkeys((said[first], *said.values())))
        try:
            return find_disagreements(statements, sources, whole.need.text, state.language, state.models)
        except ModelError as error:
            state.add_problem(Problem("entailer", f"{error} Disagreements were not looked for."))
            return ()

    if found := cards(best) if len(said) > 1 and sources else ():
        quoted = {citation for card in found for side in card.sides for citation in side.statement.citations}
        sides = [lead for lead in said if said[lead].citations[0] in quoted]
        dates = {lead: date for lead in sides if (date := dated[lead.passage.doc_id])}
        is_settled = len(dates) == len(sides) and len(set(dates.values())) > 1
        if recency.is_asked_for(documents[best], state.question):
            is_settled = True
        elif is_settled and quoter.may_cite(newest := max(dates, key=dates.__getitem__)) and newest is not best:
            best, found = newest, cards(newest) or found
        others = [lead for lead in leads if lead not in sides]
        is_borne_out = any(confidence_in([side, *others], whole.need, state) in ("high", "medium") for side in sides)
        confidence = "medium" if is_settled and is_borne_out else "low"
    rivals = tuple(statement for lead, statement in said.items() if lead is not best)
    return [best, *(lead for lead in leads if lead is not best)], confidence, rivals, found


def _is_a_copy(lead: Evidence, other: Evidence) -> bool:
    """A paragraph that two pages of a manual include is one voice, and confirms nothing."""
    return lead.passage.text == other.passage.text != lead.unit.text
