"""The next round's queries, worded from what was read."""

from itertools import chain, groupby, zip_longest

from siftwell.records.results import Query
from siftwell.research.evidence import Aspect, Finding
from siftwell.research.judge import unasked_hops
from siftwell.research.links import promising_links
from siftwell.research.names import heading_of, mentions
from siftwell.research.question import subject_words
from siftwell.research.state import RunState, Subquery
from siftwell.research.steps import COVERS, Judgement

_LINKS = 2  # followed in a round
_WORDINGS = 2  # of an aspect; more bring nothing new
_LONGEST_HEADING = 6  # words


def refine(state: RunState, judgement: Judgement, missing: tuple[Aspect, ...], most: int) -> tuple[Subquery, ...]:
    """Hops come first. Each aspect gets a query before any gets a second."""
    whole = [judgement.whole] if judgement.whole else []
    findings = {finding.aspect.name: finding for finding in (*whole, *judgement.findings)}
    has_parts = any(finding.support >= COVERS for finding in judgement.findings)
    is_in_a_library = bool(state.pages) and all(page.is_indexed for page in state.pages.values())
    queues = [
        _hops(finding, state, is_in_a_library) for finding in (judgement.findings if has_parts else findings.values())
    ]
    new_topics = [
        aspect
        for aspect in judgement.aspects
        if aspect.kind == "topic" and not is_in_a_library and not state.has_asked(aspect.query)
    ]
    aims = [aspect for aspect in new_topics or missing or judgement.aspects[:1] if aspect.kind != "step"]
    if _is_worth_rewording(judgement, missing, is_in_a_library, state.mode == "briefing") and (
        missing or not any(queues)
    ):
        queues += [_rewordings(aspect, findings.get(aspect.name), state) for aspect in aims]
    in_turn = list(filter(None, chain.from_iterable(zip_longest(*queues))))[: max(most, sum(map(bool, queues)))]
    links = [
        Subquery(Query(url), aspect.name, opens="anywhere")
        for aspect in aims or judgement.aspects[:1]
        if aspect.name in findings and not new_topics
        for url in promising_links(findings[aspect.name], state)
    ]
    return (*in_turn, *links[:_LINKS])


def _is_worth_rewording(
    judgement: Judgement, missing: tuple[Aspect, ...], is_in_a_library: bool, is_broad: bool
) -> bool:
    """Places that are only offered would come up again: in a library, or if they have all of its words."""
    whole = judgement.whole
    if not whole or judgement.findings or whole.confidence in ("high", "medium"):
        return True
    return not is_in_a_library and bool(missing or whole.unknown or is_broad)


def _hops(finding: Finding, state: RunState, is_in_a_library: bool) -> list[Subquery]:
    """A query for each bridge, worded with its likeliest name. An index looks all its names up as titles."""
    if any(subquery.hops and subquery.aspect == finding.aspect.name for subquery in state.asked):
        return []
    subqueries = []
    for passage, group in groupby(unasked_hops(finding, state), key=lambda hop: hop.bridge.passage):
        hops, private = tuple(group), state.pages[passage.doc_id].private
        if hops[0].is_asked_for or is_in_a_library:
            query = Query(hops[0].question, names=tuple(hop.name for hop in hops), private=private)
            subqueries.append(Subquery(query, finding.aspect.name, hops))
    return subqueries


def _rewordings(aspect: Aspect, finding: Finding | None, state: RunState) -> list[Subquery]:
    """The aspect itself, then the same under the heading of its nearest passage: the documents' words for it."""
    if sum(asked.aspect == aspect.name and not asked.hops and not asked.opens for asked in state.asked) >= _WORDINGS:
        return []
    queries = [Query(aspect.query, private=aspect.private)]
    learnt: dict[bool, str] = {}  # one from the user's files, and one that a public source may see
    for lead in finding.leads if finding else ():
        heading = heading_of(lead.passage).partition("(")[0].strip()
        if heading and len(heading.split()) <= _LONGEST_HEADING and not mentions(aspect.query, heading):
            learnt.setdefault(aspect.private or state.pages[lead.passage.doc_id].private, heading)
    queries += [Query(f"{heading}: {aspect.query}", private=private) for private, heading in learnt.items()]
    if not learnt:
        queries.append(Query(" ".join(subject_words(aspect.query, state.language)), private=aspect.private))
    return [Subquery(query, aspect.name) for query in queries if not state.has_asked(query.text)]
