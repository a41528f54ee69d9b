"""From findings to an answer or a briefing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from siftwell.records.report import Confidence, JudgedSource, Section, Statement
from siftwell.research.confidence import PLACES, is_of_another
from siftwell.research.conflicts import settled
from siftwell.research.evidence import Evidence, Finding, Need
from siftwell.research.names import heading_of, mentions
from siftwell.research.quoting import Quoter
from siftwell.research.short_answer import short_answer
from siftwell.research.state import RunState
from siftwell.research.steps import COVERS, Draft, Judgement

_MOST_PLACES, _MOST_NOT_FOUND = 4, 4
_WORTH_SHOWING, _WORTH_NAMING = 4.0, 8.0  # behind an asserted lead, by the ranker's score
_TAG_LINE = 100  # characters, as under NAME in a manual page
_SHORTEST_SUMMARY = 200  # characters of its opening
_LEVELS: tuple[Confidence, ...] = ("low", "medium", "high")


def compose(
    state: RunState, judgement: Judgement, sources: Mapping[str, JudgedSource], *, weighs: bool = True
) -> Draft:
    """Unless it `weighs` them, which may take the entailer, no sources are compared and no short answer is given."""
    whole = judgement.whole
    if whole is None or not whole.leads:
        return Draft()
    quoter = Quoter(state.pages, sources)
    covered = {name for source in sources.values() for name in source.covers}
    parts = [part for part in judgement.findings if part.aspect.name in covered and _citable(part, quoter)]
    is_answered = bool(_citable(whole, quoter)) and (whole.aspect.name in covered or whole.support >= COVERS)
    unknown = whole.unknown
    if parts and (parts[0].aspect.kind == "side" or parts[0].aspect.name.endswith("?")):
        draft = _part_by_part(whole, parts, len(judgement.findings), state, quoter)
        unknown = tuple(dict.fromkeys(word for part in parts for word in part.unknown if word in whole.unknown))
    elif whole.support == 1:
        draft = _summary(whole, parts, state, quoter)
    elif state.mode == "briefing" and parts:
        draft = _briefing(whole if is_answered else None, parts, quoter)
    elif is_answered:
        draft = _answer(whole, parts, state, quoter, list(sources.values()) if weighs else [])
    else:
        draft = _briefing(None, parts, quoter) if parts else Draft()
    # Beside an answer, only places that might have been it. Otherwise the nearest, however far.
    near = (lead for lead in whole.leads if not draft.answer or lead.score >= whole.leads[0].score - _WORTH_NAMING)
    not_found = unknown[:_MOST_NOT_FOUND] if draft.confidence == "low" else ()
    return replace(draft, see_also=quoter.further_places(near, _MOST_PLACES), not_found=not_found)


def _citable(finding: Finding, quoter: Quoter) -> list[Evidence]:
    first = finding.leads[:1]
    return [lead for lead in finding.leads if quoter.may_cite(lead) and (lead in first or lead.is_on_the_subject)]


def _excerpts(leads: Iterable[Evidence], need: Need, quoter: Quoter, most: int) -> list[Section]:
    """Of the first few leads that say something new, each under its own heading."""
    sections: list[Section] = []
    for lead in leads:
        if len(sections) < most and quoter.is_new(lead) and (statements := quoter.excerpt(lead, need)):
            sections.append(Section(heading_of(lead.passage), tuple(statements)))
    return sections


def _of_part(part: Finding, quoter: Quoter) -> list[Section]:
    found = _excerpts(_citable(part, quoter), part.need, quoter, 1)
    return [replace(section, aspect=part.aspect.name) for section in found]


def _joined(sections: Iterable[Section]) -> tuple[Statement, ...]:
    return tuple(statement for section in sections for statement in section.statements)


def _answer(
    whole: Finding, parts: Sequence[Finding], state: RunState, quoter: Quoter, sources: Sequence[JudgedSource]
) -> Draft:
    """The lead and then the next best; or, where nothing can be asserted, three places as equals."""
    leads, confidence, rivals, disagreements = settled(whole, _citable(whole, quoter), state, quoter, sources)
    short = None
    if sources and (confidence != "low" or state.analysis.polar):
        leads, short = short_answer(leads, confidence, whole.need, state, quoter)
        if state.analysis.polar and bool(short) == (confidence == "low"):  # only one of the two tests is met
            confidence = "medium"
    disputed = {side.statement.text for card in disagreements for side in card.sides}
    further = [lead for lead in leads[1:] if lead.unit.text not in disputed and not is_of_another(lead, leads[0])]
    if confidence == "low":
        answer = _excerpts(_each_web_page_first([leads[0], *further], state), whole.need, quoter, PLACES)
    else:
        answer = _excerpts(leads[:1], whole.need, quoter, 1)
    sections = [section for part in parts for section in _of_part(part, quoter)]
    behind = _WORTH_NAMING if state.analysis.wants_account else _WORTH_SHOWING  # a task may be done in several ways
    near = (lead for lead in further if lead.score >= leads[0].score - behind)
    if next_best := _excerpts(near, whole.need, quoter, (PLACES - len(sections)) * (confidence != "low")):
        sections.append(Section(state.question, _joined(next_best)))
    short = None if disagreements else short
    return Draft(_joined(answer), tuple(sections), confidence, short, disagreements=disagreements, rivals=rivals)


def _each_web_page_first(leads: Sequence[Evidence], state: RunState) -> list[Evidence]:
    """A web page tells one story, so another page's passage adds more than its own second."""
    best = {lead.passage.doc_id: lead for lead in reversed(leads)}
    return sorted(
        leads,
        key=lambda lead: not state.pages[lead.passage.doc_id].is_indexed and best[lead.passage.doc_id] is not lead,
    )


def _part_by_part(whole: Finding, parts: Sequence[Finding], asked: int, state: RunState, quoter: Quoter) -> Draft:
    """A passage for each side or clause. A section whose heading names every side is about them all, and leads."""
    names = [part.aspect.name for part in parts if part.aspect.kind == "side"]
    leads = _citable(whole, quoter) if len(names) > 1 and state.mode == "briefing" else []
    on_all = [lead for lead in leads if all(mentions(lead.passage.labelled_text, name) for name in names)]
    headed = [lead for lead in on_all if all(mentions(heading_of(lead.passage), name) for name in names)]
    answer = _excerpts(headed, whole.need, quoter, 1)
    for part in () if answer else parts:
        own = _citable(part, quoter)
        is_a_tag_line = bool(names) and len(own[0].passage.text) < _TAG_LINE and not own[0].passage.text.endswith(".")
        answer += _excerpts(own[: 1 + is_a_tag_line], part.need, quoter, 2)
    sections = _excerpts(on_all, whole.need, quoter, 2)
    # No one sentence compares two things, so a comparison is never more than a fair bet.
    weakest = min((part.confidence or "low" for part in parts), key=_LEVELS.index)
    confidence = "low" if len(parts) < asked else "medium" if names and weakest == "high" else weakest
    return Draft(_joined(answer), tuple(sections), confidence)


def _briefing(whole: Finding | None, parts: Sequence[Finding], quoter: Quoter) -> Draft:
    """An overview, then an excerpt for each point. Nothing in it is asserted to be the answer."""
    answer = _excerpts(_citable(whole, quoter), whole.need, quoter, 1) if whole else []
    sections = [section for part in parts for section in _of_part(part, quoter)]
    is_borne_out = whole is not None and whole.confidence in ("high", "medium")
    return Draft(_joined(answer or sections[:1]), tuple(sections[not answer :]), "medium" if is_borne_out else "low")


def _summary(whole: Finding, parts: Sequence[Finding], state: RunState, quoter: Quoter) -> Draft:
    answer, sections = quoter.excerpt(whole.leads[0], whole.need), []
    for part in parts:
        if part.support < 1:  # an aspect that the user gave
            sections += _of_part(part, quoter)
        elif sum(len(statement.text) for statement in answer) < _SHORTEST_SUMMARY:
            answer += quoter.excerpt(part.leads[0], part.need)
        else:
            sections.append(Section(part.aspect.name, tuple(quoter.sentence(part.leads[0]))))
    summarised = len({lead.passage.doc_id for lead in whole.leads})
    notes = [f"The summary is of the {summarised} longest documents. Name one to have more of it."]
    sections = [section for section in sections if section.statements]
    return Draft(tuple(answer), tuple(sections), "high", notes=tuple(notes) * (1 < summarised < len(state.pages)))
