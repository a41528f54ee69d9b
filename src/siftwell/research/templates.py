"""Documents made from one template name their party once, at the top, and then have the same clauses."""

from collections.abc import Sequence
from dataclasses import replace

from siftwell.extraction.passages import split_passages
from siftwell.records.documents import Document
from siftwell.records.results import Match, Query
from siftwell.research.evidence import Need
from siftwell.research.names import mentions, proper_names
from siftwell.research.state import RunState
from siftwell.results.reprints import COMPARED, group_alike
from siftwell.text.words import words

_OPENING = 1500  # characters
_MOST_SEARCHED, _CLAUSES = 3, 4  # a party's documents; and the passages that each adds


def of_the_party(matches: Sequence[Match], need: Need, state: RunState) -> list[Match]:
    """Where the need names a party: without the other parties' documents, and with its name above its own clauses."""
    documents = [state.pages[doc_id].document for doc_id in dict.fromkeys(match.passage.doc_id for match in matches)]
    if len(documents) < 2 or not any(names := [_named_at_the_top(document, need) for document in documents]):
        return list(matches)
    parties: dict[str, list[str]] = {}  # by doc_id; empty for another party's
    texts = [document.text[:COMPARED] for document in documents]
    for group in (group for group in group_alike(texts) if len(group) > 1):
        named = dict.fromkeys(name for at in group for name in names[at])
        held = {at: {name for name in named if mentions(texts[at], name)} for at in group}
        if others := [at for at in group if any(held[at] < rival for rival in held.values())]:
            parties |= {documents[at].doc_id: [] for at in others}
            parties |= {documents[at].doc_id: names[at] for at in group if at not in others and names[at]}
    query, added = Query(need.text, language=state.language), []
    for doc_id in [doc_id for doc_id, party in parties.items() if party][:_MOST_SEARCHED]:
        # Among many like it, the clause that is asked for may not have come up at all.
        clauses = list(map(Match, split_passages(state.pages[doc_id].document)))
        added += state.ranker.shortlist(query, clauses, state.counts, _CLAUSES)[:_CLAUSES]
    return [
        _headed(match, parties.get(match.passage.doc_id, ()))
        for match in (*matches, *added)
        if parties.get(match.passage.doc_id, True)
    ]


def _named_at_the_top(document: Document, need: Need) -> list[str]:
    """The need's words that are names in the document's opening."""
    names = set(words(" ".join(name.text for name in proper_names(document.text[:_OPENING]))))
    return list(dict.fromkeys(term.typed for term in need.terms if term.word in names))


def _headed(match: Match, names: Sequence[str]) -> Match:
    passage = match.passage
    party = tuple(name for name in names if not mentions(passage.label, name))
    return replace(match, passage=replace(passage, names=(*passage.names, *party))) if party else match
