"""The outline of a briefing: a library's own sections, or the topics on which the pages that were read agree."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from siftwell.records.documents import Document
from siftwell.research import lexicon
from siftwell.research.evidence import Aspect, Evidence, Finding
from siftwell.research.leads import coverage_of
from siftwell.research.names import heading_of, proper_names
from siftwell.research.question import subject_words
from siftwell.research.state import RunState
from siftwell.research.summary import summary_of
from siftwell.research.terms import bag, coverage
from siftwell.text.rarity import rarity
from siftwell.text.words import content_words, terms

_MOST_POINTS = 6
_MINED = 12_000  # characters of a page
_FAR_BEHIND = 7.0  # by the ranker's score
_PAIR = re.compile(r"(?<![\w'’-])(?=([a-z][a-z-]{2,} [a-z][a-z-]{2,})(?![\w'’-]))")
_NO_NOUN = re.compile(r"(?:ed|ly)\b|ing$|\b(?:last|next|first|new|said|told|year|week|month|day|million|billion)s?\b")


def summary(doc_ids: Sequence[str], state: RunState) -> tuple[Evidence, ...]:
    return tuple(summary_of([state.pages[doc_id].document for doc_id in dict.fromkeys(doc_ids)], state.language))


def is_to_be_summarised(finding: Finding, state: RunState) -> bool:
    """Whether a summary of the best passage's document is asked for. A summary of a subject is a briefing."""
    passage = finding.leads[0].passage
    named = bag(" ".join((passage.title, *passage.names)), state.language)
    return state.analysis.is_summary and coverage(finding.need.terms, named) > 0.5


def sections(whole: Finding, state: RunState) -> list[Finding]:
    """A point for each section beside the first lead's, each document's in its author's order."""
    first, *others = whole.leads
    is_a_summary = whole.support == 1
    points: dict[object, Evidence] = {}
    for lead in others:
        if lead.is_on_the_subject and lead.score >= first.score - _FAR_BEHIND:
            points.setdefault(lead if is_a_summary else lead.section, lead)
    chosen = list(points.values())[: None if is_a_summary else _MOST_POINTS]
    documents = list(dict.fromkeys(lead.passage.doc_id for lead in chosen))
    findings: dict[str, Finding] = {}
    for lead in sorted(chosen, key=lambda lead: (documents.index(lead.passage.doc_id), lead.unit.start)):
        passage = lead.passage
        name = passage.title if is_a_summary and passage.doc_id != first.passage.doc_id else heading_of(passage)
        if name in findings:
            name = f"{passage.title}: {name}" if name not in passage.title else f"{name} ({len(findings) + 1})"
        aspect = Aspect(name, f"{state.question}: {name}", "topic", state.pages[passage.doc_id].private)
        findings[name] = replace(whole, aspect=aspect, leads=(lead,))
    return list(findings.values())


def topics(whole: Finding, state: RunState) -> list[Aspect]:
    """Those already searched for; or else the question's own, and the phrases that recur in its public pages."""
    asked = {
        subquery.aspect: Aspect(subquery.aspect, subquery.query.text, "topic", subquery.query.private)
        for subquery in reversed(state.asked)
        if subquery.aspect and subquery.aspect != whole.aspect.name and not subquery.opens
    }
    if asked:
        return list(asked.values())[::-1]
    subject = " ".join(subject_words(lexicon.OF_IT.sub("", state.question), state.language)[:8])
    on_it = {lead.passage.doc_id for lead in whole.leads if coverage_of(whole.need, lead.lacking) > 0.5}
    documents = [page.document for doc_id, page in state.pages.items() if doc_id in on_it and not page.private]
    names = lexicon.OF_IT.findall(state.question)
    taken = set(terms(state.question, state.language))
    for phrase in _recurring(documents, "rank" in state.strategy.parsed.intentions, state.language):
        if len(names) < _MOST_POINTS - 1 and taken.isdisjoint(stems := terms(phrase, state.language)):
            names.append(phrase)
            taken.update(stems)
    return [Aspect(f"{name[0].upper()}{name[1:]}", f"{subject} {name}", "topic") for name in names]


def _recurring(documents: Sequence[Document], wants_names: bool, language: str) -> list[str]:
    """Best first: in many pages, often, and in words that are rare elsewhere."""
    counts: Counter[str] = Counter()
    pages: dict[str, set[str]] = defaultdict(set)
    for document in documents:
        for phrase in _phrases(document.text[:_MINED], wants_names, language):
            counts[phrase] += 1
            pages[phrase].add(document.doc_id)

    def worth(phrase: str) -> float:
        rareness = sum(rarity(word, language) for word in phrase.split()[:2])
        return (len(pages[phrase]) - 0.5) * math.log1p(counts[phrase]) * (0.2 + min(1, rareness))

    return sorted((phrase for phrase in counts if counts[phrase] > 1), key=worth, reverse=True)


def _phrases(text: str, wants_names: bool, language: str) -> Iterator[str]:
    if wants_names:
        yield from (name.text for name in proper_names(text) if len(name.text.split()) <= 5)
        return
    for pair in _PAIR.findall(text):
        if len(set(content_words(pair, language)) - lexicon.FRAMING) >= 2 and not _NO_NOUN.search(pair):
            yield pair
