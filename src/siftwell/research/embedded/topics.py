"""The aspects of a broad question that its own words do not give: what the best passages turn out to be about."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from siftwell.models.encoder import Floats
from siftwell.records.documents import Passage
from siftwell.research.embedded.answers import Candidate
from siftwell.research.embedded.clues import Clue
from siftwell.research.embedded.findings import Finding
from siftwell.research.embedded.study import Study
from siftwell.research.notebook import Aspect
from siftwell.research.steps import COVERS
from siftwell.text.words import content_words, terms

MOST_ASPECTS = 6

Groups = dict[str, list[Candidate]]

_NUMBERING = re.compile(
    r"^(?:(?:Chapter|Section|Table|Part|Step|Appendix|Capitolo)\s+[\dA-Z][\d.]*[.:]?\s"
    r"|\d+장\.|[A-Z]?[\d.]*\d[.)]|\d+(?:\.\d+)+|第\s*\d+\s*章)\s*"
)
_SITE_SUFFIX = re.compile(r"\s+[-|–—:·]+\s+[^-|–—]*$")
_TITLE_PARTS = re.compile(r"\s[-|–:·]+\s|:\s|\.(?:com|org|net)\b")
_WORDS_OF_A_TITLE = 7
_PHRASES_TRIED = 15
_SAME_CLUSTER = 0.25  # cosine
_SENTENCES = 24
_LEAST_WORTH = 0.1  # against the best sentence
_LONGEST_HEADING = 70
_SAME_TOPIC = 0.8  # cosine between two headings
# Headings that every kind of document has, and that say nothing of what stands under them.
_GENERIC = frozenset(
    terms(
        """introduction overview description summary notes examples synopsis parameters options usage see also details
        background conclusion general contents abstract home welcome official site page introduzione note esempi"""
    )
)


def topic_findings(study: Study, found: list[Candidate], supports: dict[Clue, float], room: int) -> list[Finding]:
    """The best sentences, under the headings that their authors gave them or, lacking those, by likeness."""
    best = [one for one in found if supports[one.clue] >= COVERS and one.clarity == 1][:_SENTENCES]
    best = [one for one in best if one.worth >= _LEAST_WORTH * best[0].worth]
    groups: Groups = {}
    unheaded: list[Candidate] = []
    for one in best:
        heading = heading_of(one.clue.passage)
        if one.clue.passage.headings or _is_a_topic(one.clue.passage.title, heading, study):
            groups.setdefault(_place_for(heading, groups, study), []).append(one)
        else:
            unheaded.append(one)
    for cluster in _clusters(unheaded, study):
        name = _shared_phrase(cluster, study) or heading_of(cluster[0].clue.passage)
        groups.setdefault(name, []).extend(cluster)
    _fold_into_pages(groups, room)
    ranked = sorted(groups.items(), key=lambda group: -sum(one.worth for one in group[1]))
    return [
        Finding(
            Aspect(name, name, "topic", private=any(one.clue.private for one in members)),
            {one.clue: supports[one.clue] for one in members},
            tuple(one.piece for one in members),
        )
        for name, members in ranked[: max(0, room)]
    ]


def _fold_into_pages(groups: Groups, room: int) -> None:
    """Where there are too many, a page's lesser sections go together under its title."""
    for name in reversed(list(groups)):
        passage = groups[name][0].clue.passage
        title = heading_of(replace(passage, headings=()))
        sections = sum(members[0].clue.passage.doc_id == passage.doc_id for members in groups.values())
        if len(groups) > room and name != title and sections > 1:
            groups[title] = sorted(groups.get(title, []) + groups.pop(name), key=lambda one: -one.worth)


def _is_a_topic(title: str, heading: str, study: Study) -> bool:
    """A chapter's title names a topic. A web page's mostly repeats the question and advertises its site."""
    adds_something = set(terms(heading, study.language)) - study.rarity.keys()
    return bool(adds_something) and len(heading.split()) <= _WORDS_OF_A_TITLE and not _TITLE_PARTS.search(title)


def _clusters(found: list[Candidate], study: Study) -> list[list[Candidate]]:
    """By how their passages are alike, apart from all being about the question."""
    question, *vectors = study.scorer.vectors([study.question, *(one.clue.passage.labelled_text for one in found)])
    clusters: list[tuple[Floats, list[Candidate]]] = []
    for one, vector in zip(found, vectors, strict=True):
        rest = vector - (vector @ question) * question
        likeness = [float(rest @ total / (np.linalg.norm(rest) * np.linalg.norm(total) or 1)) for total, _ in clusters]
        if likeness and max(likeness) >= _SAME_CLUSTER:
            total, members = clusters[likeness.index(max(likeness))]
            total += rest
            members.append(one)
        else:
            clusters.append((rest, [one]))
    return [members for _, members in clusters]


def _shared_phrase(cluster: list[Candidate], study: Study) -> str | None:
    """The word or two that its passages have in common and that best says what they are about."""
    clues = list(dict.fromkeys(one.clue for one in cluster))
    counts = Counter(phrase for clue in clues for phrase in _phrases_in(clue.passage.labelled_text, study))
    shared = [phrase for phrase, count in counts.most_common(_PHRASES_TRIED) if count > 1]
    if not shared or study.language in ("zh", "ja", "ko"):
        return None
    centre = study.scorer.vectors([clue.passage.labelled_text for clue in clues]).mean(axis=0)
    fits = study.scorer.vectors(shared) @ centre * np.sqrt([counts[phrase] for phrase in shared])
    return shared[int(fits.argmax())].capitalize()


def _phrases_in(text: str, study: Study) -> list[str]:
    pairs = re.findall(r"\b(?=([^\W\d]{3,})\b(?: ([^\W\d]{3,})\b)?)", text.lower())
    phrases = [phrase for first, second in pairs for phrase in (first, f"{first} {second}".strip())]
    return [
        phrase
        for phrase in dict.fromkeys(phrases)
        if len(found := terms(phrase, study.language)) == len(phrase.split())
        and set(found) - _GENERIC - study.rarity.keys()
    ]


def heading_of(passage: Passage) -> str:
    """The nearest heading that says something, without its number or the site's name."""
    for heading in (*reversed(passage.headings), _SITE_SUFFIX.sub("", passage.title)):
        plain = _NUMBERING.sub("", heading).strip(" :.")
        plain = (
            re.sub(r"^(?:class|coroutine|classmethod) |(?<=\w)\(.*", "", plain)
            if "(" in plain and plain.endswith(")")
            else plain
        )
        if len(plain) <= _LONGEST_HEADING and set(terms(plain)) - _GENERIC:
            return plain
    return " ".join((passage.title or passage.text).split()[:8])[:_LONGEST_HEADING]


def _place_for(heading: str, groups: Groups, study: Study) -> str:
    if heading in groups or not groups:
        return heading
    wanted, *vectors = study.scorer.vectors([heading, *groups])
    for name, vector in zip(groups, vectors, strict=True):
        if vector @ wanted >= _SAME_TOPIC or content_words(name) == content_words(heading):
            return name
    return heading
