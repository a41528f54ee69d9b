"""The aspects of a broad question that its own words do not give: what the best passages turn out to be about."""

import re
from dataclasses import replace

from siftwell.records.documents import Passage
from siftwell.research.embedded.answers import Candidate
from siftwell.research.embedded.clues import Clue
from siftwell.research.embedded.findings import Finding
from siftwell.research.embedded.study import Study
from siftwell.research.notebook import Aspect
from siftwell.research.steps import COVERS
from siftwell.text.words import content_words, terms

MOST_ASPECTS = 6

_NUMBERING = re.compile(
    r"^(?:(?:Chapter|Section|Table|Part|Step|Appendix|Capitolo)\s+[\dA-Z][\d.]*[.:]?\s|[A-Z]?[\d.]*\d[.)]|\d+(?:\.\d+)+|第\s*\d+\s*章)\s*"
)
_SITE_SUFFIX = re.compile(r"\s+[-|–—:·]+\s+[^-|–—]*$")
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
    """The best sentences, under the headings that their authors gave them."""
    best = [one for one in found if supports[one.clue] >= COVERS and one.clarity == 1][:_SENTENCES]
    best = [one for one in best if one.worth >= _LEAST_WORTH * best[0].worth]
    groups: dict[str, list[Candidate]] = {}
    for one in best:
        groups.setdefault(_place_for(heading_of(one.clue.passage), groups, study), []).append(one)
    # Where there are too many, a page's lesser sections go together under its title, and then the least are left out.
    for name in reversed(list(groups)):
        title = heading_of(replace(groups[name][0].clue.passage, headings=()))
        if len(groups) > room and name != title:
            same_page = [
                other for other in groups if groups[other][0].clue.passage.title == groups[name][0].clue.passage.title
            ]
            if len(same_page) > 1:
                moved = groups.pop(name)
                groups[title] = sorted(groups.get(title, []) + moved, key=best.index)
    ranked = sorted(groups.items(), key=lambda group: -sum(one.worth for one in group[1]))
    return [
        Finding(
            Aspect(name, name, "topic", private=any(one.clue.private for one in members)),
            {one.clue: supports[one.clue] for one in members},
            tuple(one.piece for one in members),
        )
        for name, members in ranked[: max(0, room)]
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


def _place_for(heading: str, groups: dict[str, list[Candidate]], study: Study) -> str:
    if heading in groups or not groups:
        return heading
    wanted, *vectors = study.scorer.vectors([heading, *groups])
    for name, vector in zip(groups, vectors, strict=True):
        if vector @ wanted >= _SAME_TOPIC or content_words(name) == content_words(heading):
            return name
    return heading
