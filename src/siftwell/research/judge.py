"""From what was retrieved to a finding for each aspect, and a score for each page."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from siftwell.records.documents import Passage
from siftwell.records.report import Confidence
from siftwell.records.results import Problem
from siftwell.research import briefing, recency
from siftwell.research.confidence import PLACES, confidence_in, is_implied, is_unheard_of, unknown_words
from siftwell.research.evidence import Aspect, Evidence, Finding, Hop
from siftwell.research.hops import hops_from
from siftwell.research.leads import coverage_of, hop_leads, leads_of, need_of
from siftwell.research.links import is_a_pointer
from siftwell.research.names import bare_title, heading_of, mentions
from siftwell.research.state import Retrieved, RunState
from siftwell.research.steps import COVERS, JudgedPage, Judgement
from siftwell.research.templates import of_the_party
from siftwell.research.terms import bag, coverage, weighed_terms
from siftwell.text.folding import fold_name
from siftwell.text.words import words

# What is only offered covers its aspect, but leaves coverage under 80, so that the loop goes on if it can.
_SUPPORT = {None: 0.25, "low": 0.58, "medium": 0.75, "high": 0.9}
_SHOWN = 0.53  # the least support with which a page of any standing is relevant
_BORROWED = 6  # of the question's own best passages, weighed for each aspect too
_ON_THE_ASPECT, _ANSWERS = -6.0, 2.0  # the reranker's scores


def judge(state: RunState) -> Judgement:
    whole = _find_whole(state)
    planned = [aspect for aspect in state.aspects if aspect.kind != "whole"]
    findings = [_find_part(aspect, whole, state) for aspect in planned]
    if state.mode == "briefing" and not planned and whole.confidence:
        whole, findings = _outline(whole, state)
    has_parts = any(finding.support >= COVERS for finding in findings)
    counted = findings if has_parts or (planned and whole.support < COVERS) else [whole, *findings]
    steps = [step for finding in (findings if has_parts else counted) for step in _steps(finding, state)]
    judged = list({finding.aspect.name: finding for finding in reversed([*counted, *steps])}.values())[::-1]
    aspects = tuple(finding.aspect for finding in judged)
    return Judgement(aspects, _judged_pages([whole, *judged]), _notes(state), whole, tuple(findings))


def unasked_hops(finding: Finding, state: RunState) -> list[Hop]:
    followed = {fold_name(hop.name) for subquery in state.asked for hop in subquery.hops}
    return [hop for hop in finding.hops if fold_name(hop.name) not in followed]


def _find_whole(state: RunState) -> Finding:
    aspect = Aspect(state.question, state.question, "whole")
    lists = [retrieved for retrieved in state.retrieved if retrieved.subquery.aspect in (None, aspect.name)]
    if state.analysis.is_summary and lists and lists[0].subquery.query.browse:
        leads = briefing.summary([match.passage.doc_id for match in lists[0].matches], state)
        return Finding(aspect, need_of(aspect, state), leads, "high", 1.0)
    finding = _find(aspect, lists, state)
    if finding.leads and briefing.is_to_be_summarised(finding, state):
        return Finding(aspect, finding.need, briefing.summary([finding.leads[0].passage.doc_id], state), "high", 1.0)
    if finding.leads and (newest := recency.newest_entry(finding.leads[0], finding.need, state)):
        return Finding(aspect, finding.need, (newest,), "medium", _SUPPORT["medium"])
    if finding.confidence and is_a_pointer(finding, state):
        return replace(finding, confidence="low", support=_SUPPORT["low"])
    return finding


def _find(aspect: Aspect, lists: Sequence[Retrieved], state: RunState) -> Finding:
    need = need_of(aspect, state)
    leads = leads_of(need, lists, state)
    confidence = confidence_in(leads, need, state)
    hops: tuple[Hop, ...] = ()
    if confidence not in ("high", "medium") and state.mode == "answer" and not state.analysis.wants_account:
        hops = hops_from([lead for lead in leads if lead.reading >= _ON_THE_ASPECT], need, state.pages)
        if any(map(is_unheard_of, need.terms)):  # no passage has it, so no guess at a hop could lead to it
            hops = tuple(hop for hop in hops if hop.is_asked_for)
        leads = _with_hops(leads, hop_leads(need, lists, state))
        confidence = confidence_in(leads, need, state)
    return Finding(aspect, need, tuple(leads), confidence, _SUPPORT[confidence], unknown_words(leads, need), hops)


def _with_hops(leads: Sequence[Evidence], reached: Sequence[Evidence]) -> list[Evidence]:
    """A passage that a hop reached leads if the question asks for that hop, and else follows its bridge."""
    placed = []
    for at, lead in enumerate(reached[:PLACES] if leads else ()):
        assert lead.hop
        is_first = lead.hop.is_asked_for and not at
        placed.append(replace(lead, score=leads[0].score + 0.1 if is_first else lead.hop.bridge.score - 1 - at))
    best = {lead.passage: lead for lead in sorted([*leads, *placed], key=lambda lead: lead.score)}
    return sorted(best.values(), key=lambda lead: -lead.score)


def _find_part(aspect: Aspect, whole: Finding, state: RunState) -> Finding:
    """A side, a topic or a given aspect is covered only by a passage that has its own words, and the subject's."""
    if state.is_overdue:
        state.add_problem(Problem("judge", "the time budget ran out before every aspect was judged"))
        return Finding(aspect, whole.need)
    own = weighed_terms(state.corrected(aspect.name), state.language, state.counts)
    holding = (
        lead for lead in whole.leads if coverage(own, bag(lead.passage.labelled_text, state.language)) or not own
    )
    borrowed = [lead.passage for lead in holding][:_BORROWED]
    lists = [
        retrieved
        if retrieved.subquery.aspect == aspect.name
        else replace(retrieved, matches=tuple(match for match in retrieved.matches if match.passage in borrowed))
        for retrieved in state.retrieved
        if retrieved.subquery.aspect in (None, aspect.name, whole.aspect.name)
    ]
    finding = _find(aspect, _about(aspect, lists, state) if aspect.kind == "side" else lists, state)
    if aspect.name.endswith("?"):
        return finding if finding.confidence != "low" or not finding.unknown else replace(finding, support=0.3)
    leads = [lead for lead in finding.leads if aspect.kind == "side" or _bears_out(lead, finding, whole, state)]
    if not leads:
        return replace(finding, confidence=None, support=_SUPPORT[None])
    is_open = any(hop.is_asked_for for hop in unasked_hops(finding, state))
    confidence, support = finding.confidence or "low", _SUPPORT["low" if is_open else "medium"]
    return replace(finding, leads=tuple(leads), confidence=confidence, support=support)


def _bears_out(lead: Evidence, part: Finding, whole: Finding, state: RunState) -> bool:
    document = state.pages[lead.passage.doc_id].document
    held = bag(f"{lead.passage.labelled_text} {document.text[:2000]} {document.date}", state.language)
    astray = [term for term in whole.need.terms if not term.is_in(held)]
    is_headed = mentions(heading_of(lead.passage), part.aspect.name) and not any(term.is_particular for term in astray)
    if not state.analysis.is_summary and (
        coverage_of(whole.need, astray) <= (0.25 if is_headed else 0.5)
        or any(recency.YEAR.fullmatch(term.word) for term in astray)
    ):
        return False
    is_in_passing = coverage(whole.need.terms, bag(lead.passage.labelled_text, state.language)) < 1
    if part.aspect.kind == "topic" and is_in_passing and not briefing.is_devoted(lead, whole, state):
        return False
    if lead.lacking:
        is_near = lead is part.leads[0] and lead.reading > 0 and not any(term.is_particular for term in lead.lacking)
        # A topic is searched for beside the subject, whose words alone make a passage read well.
        return part.aspect.kind != "topic" and is_near and is_implied(lead.lacking, lead, part.need, state)
    return lead.reading >= _ON_THE_ASPECT


def _about(side: Aspect, lists: Sequence[Retrieved], state: RunState) -> list[Retrieved]:
    """Only the passages that name the side; of a thing that has a page or an entry of its own, only that."""
    name = state.corrected(side.name)
    wanted, need = weighed_terms(name, state.language, state.counts), need_of(side, state)
    lists = [replace(found, matches=tuple(of_the_party(found.matches, need, state))) for found in lists]

    def is_titled(passage: Passage) -> bool:
        titles = (passage.title, bare_title(passage.title), heading_of(passage).partition("(")[0])
        return fold_name(name).removeprefix("the ") in (fold_name(title).removeprefix("the ") for title in titles)

    def is_named(passage: Passage) -> bool:
        text = passage.labelled_text
        has_letter = name[1:2] != "-" or mentions(text, name.removesuffix("s")) or mentions(text, name)  # "t-test"
        return has_letter and coverage(wanted, bag(text, state.language)) >= 0.75

    keeps = is_titled if any(is_titled(match.passage) for found in lists for match in found.matches) else is_named
    return [
        replace(found, matches=tuple(match for match in found.matches if found.subquery.hops or keeps(match.passage)))
        for found in lists
    ]


def _outline(whole: Finding, state: RunState) -> tuple[Finding, list[Finding]]:
    """In a library, the sections that were found. On the web, topics, each of which gets a search of its own."""
    if whole.support == 1 or all(state.pages[lead.passage.doc_id].is_indexed for lead in whole.leads):
        whole = replace(whole, support=max(whole.support, _SUPPORT["medium"]))
        return whole, briefing.sections(whole, state)
    devoted = [lead for lead in whole.leads if briefing.is_devoted(lead, whole, state)]
    if not devoted:  # stray mentions make no briefing, and are at most offered
        confidence: Confidence | None = "low" if whole.leads[0].reading >= _ANSWERS else None
        return replace(whole, confidence=confidence, support=_SUPPORT[confidence]), []
    others = (replace(lead, score=min(lead.score, devoted[0].score)) for lead in whole.leads if lead not in devoted)
    whole = replace(whole, leads=(*devoted, *others), unknown=unknown_words(devoted, whole.need))
    findings = [_find_part(topic, whole, state) for topic in briefing.topics(whole, state)]
    if any(not state.has_asked(finding.aspect.query) for finding in findings):
        whole, *findings = (replace(held, support=min(held.support, _SUPPORT["low"])) for held in (whole, *findings))
    return whole, findings


def _steps(finding: Finding, state: RunState) -> list[Finding]:
    """The hop that the answer took, which is covered; or one that the question asks for, and is still open."""

    def aspect_of(hop: Hop) -> Aspect:
        return Aspect(hop.question, hop.question, "step", state.pages[hop.bridge.passage.doc_id].private)

    if finding.support >= COVERS and (taken := finding.leads[0].hop):
        return [replace(finding, aspect=aspect_of(taken))]
    return [Finding(aspect_of(hop), finding.need) for hop in unasked_hops(finding, state)[:1] if hop.is_asked_for]


def _supports(finding: Finding) -> dict[Passage, float]:
    """The first lead has the finding's support, and the others less as they fall behind."""
    supports: dict[Passage, float] = {}
    for at, lead in enumerate(finding.leads):
        behind, shown = finding.leads[0].score - lead.score, min(finding.support, _SHOWN)
        support = float(np.interp(behind, (0, 2.5, 6, 30), (finding.support, shown, shown * 0.7, 0)))
        if not lead.is_on_the_subject and at:
            support = min(support, _SUPPORT[None] - at / 1000)
        elif at <= PLACES and behind < 8:
            support = max(support, shown + (PLACES - at) / 1000 * (shown < finding.support))
        for passage in (lead.passage, lead.hop.bridge.passage) if lead.hop else (lead.passage,):
            supports[passage] = max(supports.get(passage, 0), support)
    return supports


def _judged_pages(findings: Sequence[Finding]) -> tuple[JudgedPage, ...]:
    addresses: dict[Passage, float] = defaultdict(float)
    supports: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for finding in findings:
        for passage, support in _supports(finding).items():
            addresses[passage] = max(addresses[passage], support)
            page = supports[passage.doc_id]
            page[finding.aspect.name] = max(page[finding.aspect.name], support)
    pages: dict[str, list[Passage]] = defaultdict(list)
    for passage in sorted(addresses, key=lambda passage: -addresses[passage]):
        pages[passage.doc_id].append(passage)
    return tuple(
        JudgedPage(
            doc_id, addresses[best[0]], dict(supports[doc_id]), tuple(best), _reason(best[0], addresses[best[0]])
        )
        for doc_id, best in pages.items()
    )


def _reason(passage: Passage, support: float) -> str:
    where = f"“{heading_of(passage)}”" if passage.headings else "Its best passage"
    if support > _SUPPORT["low"]:
        return f"{where} speaks to the question."
    return f"{where} is on the subject." if support > _SUPPORT[None] else f"{where} is beside the question."


def _notes(state: RunState) -> tuple[str, ...]:
    typed = set(words(state.question))
    return tuple(
        f"Searched for “{meant}” in place of “{word}”." for word, meant in state.corrections.items() if word in typed
    )
