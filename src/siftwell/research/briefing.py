"""The outline of a briefing: a library's own sections, or the topics on which the pages that were read agree."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from siftwell.research import lexicon
from siftwell.research.evidence import Aspect, Evidence, Finding
from siftwell.research.leads import coverage_of
from siftwell.research.names import heading_of, proper_names
from siftwell.research.question import subject_words
from siftwell.research.state import RunState
from siftwell.research.summary import summary_of
from siftwell.research.terms import bag, coverage
from siftwell.text.rarity import rarity
from siftwell.text.words import content_words, terms, words

_MOST_POINTS = 6
_RARE = 0.5
_MINED = 12_000  # characters of a page
_OF_THE_SUBJECT, _MOST_OF_IT, _ALL_OF_IT = 0.55, 0.7, 0.8  # of its weight: in a title, a passage and a paragraph
_MENTIONS, _PARAGRAPHS = 3, 40
_FAR_BEHIND = 7.0  # by the ranker's score
_PAIR = re.compile(r"(?<![\w'’-])(?=([a-z][a-z-]{2,} [a-z][a-z-]{2,})(?![\w'’-]))")
_NO_NOUN = re.compile(
    r"(?:ed|ly)\b|ing$|\b(?:last|next|first|new|said|told|year|week|month|day|[mb]illion|official|expert)s?\b"
)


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


def is_devoted(lead: Evidence, whole: Finding, state: RunState) -> bool:
    """Whether its page is about the subject, and of the year asked for, and does not only mention it."""
    document, wanted = state.pages[lead.passage.doc_id].document, whole.need.terms
    if any(term.is_particular for term in lead.lacking) or coverage_of(whole.need, lead.lacking) < _MOST_OF_IT:
        return False
    wanted = tuple(term for term in wanted if not term.word.isdigit())
    paragraphs = (
        bag(document.text[block.start : block.end], state.language) for block in document.blocks[:_PARAGRAPHS]
    )
    is_titled = coverage(wanted, bag(document.title, state.language)) > _OF_THE_SUBJECT
    return is_titled or sum(coverage(wanted, held) > _ALL_OF_IT for held in paragraphs) >= _MENTIONS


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
    texts: dict[str, str] = {}  # all of a page that is devoted to the subject; of another, where it speaks of it
    for lead in (lead for lead in whole.leads if not state.pages[lead.passage.doc_id].private):
        if is_devoted(lead, whole, state):
            texts[lead.passage.doc_id] = state.pages[lead.passage.doc_id].document.text[:_MINED]
        elif not lead.lacking:
            texts[f"{lead.passage.doc_id}#{lead.passage.start}"] = lead.passage.text
    names = lexicon.OF_IT.findall(state.question)
    taken = set(terms(state.question, state.language))
    for phrase in _recurring(list(texts.values()), "rank" in state.strategy.parsed.intentions, state.language):
        if len(names) < _MOST_POINTS - 1 and taken.isdisjoint(stems := terms(phrase, state.language)):
            names.append(phrase)
            taken.update(stems)
    return [Aspect(f"{name[0].upper()}{name[1:]}", f"{subject} {name}", "topic") for name in names]


def _recurring(texts: Sequence[str], wants_names: bool, language: str) -> list[str]:
    """Best first: in many texts, often, and in words that are rare elsewhere."""
    found = [list(_phrases(text, wants_names, language)) for text in texts]
    counts, holders = Counter(chain.from_iterable(found)), Counter(chain.from_iterable(map(set, found)))

    def worth(phrase: str) -> float:
        rareness = sum(rarity(word, language) for word in phrase.split()[:2])
        return (holders[phrase] - 0.5) * math.log1p(counts[phrase]) * (0.2 + min(1, rareness))

    return sorted(counts, key=worth, reverse=True)


def _phrases(text: str, wants_names: bool, language: str) -> Iterator[str]:
    if wants_names:
        names = (name.text for name in proper_names(text) if len(name.text.split()) <= 5)
        yield from (name for name in names if any(rarity(word, language) >= _RARE for word in words(name)))
        return
    for pair in _PAIR.findall(text):
        if len(set(content_words(pair, language)) - lexicon.FRAMING) >= 2 and not _NO_NOUN.search(pair):
            yield pair
