"""Words the next round's queries from what was read."""

from collections import Counter

from siftwell.records.results import Query
from siftwell.research.embedded.chains import is_private
from siftwell.research.embedded.judge import EmbeddedJudge
from siftwell.research.embedded.names import identifiers, mentions
from siftwell.research.embedded.parsing import shape_of, subject_words
from siftwell.research.embedded.study import Study
from siftwell.research.embedded.topics import heading_of
from siftwell.research.notebook import Aspect, Notebook, Probe
from siftwell.research.steps import Judgement

_PASSAGES_LEARNT_FROM = 8
_WAYS_TO_ASK = 3


class EmbeddedRefiner:
    def __init__(self, judge: EmbeddedJudge, queries_per_round: int) -> None:
        self._judge = judge
        self._most = queries_per_round

    async def refine(self, notebook: Notebook, judgement: Judgement, missing: tuple[Aspect, ...]) -> tuple[Probe, ...]:
        if judgement.pages and (linked := self._along_links(missing)):
            return linked
        study = self._judge.study if judgement.pages else None
        queues = [_wordings(aspect, notebook, study) for aspect in missing or judgement.aspects[:1]]
        queues = [[probe for probe in queue if not notebook.has_asked(probe.query.text)] for queue in queues]
        # Each missing aspect gets a query before any gets a second.
        probes = [queue[turn] for turn in range(self._most) for queue in queues if turn < len(queue)]
        return tuple(probes[: max(self._most, len(queues))])

    def _along_links(self, missing: tuple[Aspect, ...]) -> tuple[Probe, ...]:
        study, probes = self._judge.study, []
        for link in self._judge.findings.open_links:
            text = link.question_about(link.name)
            if text not in study.links and not study.notebook.has_asked(text):
                study.links[text] = link
                aspect = next((aspect.name for aspect in missing if aspect.query == text), None)
                probes.append(Probe(Query(text, names=link.other_names, private=is_private(link)), aspect))
        return tuple(probes)


def _wordings(aspect: Aspect, notebook: Notebook, study: Study | None) -> list[Probe]:
    """Ways to ask for an aspect, best first. Once it has been put in a few ways, more bring nothing new."""
    language = notebook.language
    if sum(probe.aspect == aspect.name for probe in notebook.asked) >= _WAYS_TO_ASK:
        return []
    wordings = [Query(aspect.query, private=aspect.private)]
    if study and (not study.shape.factual or aspect.kind == "part"):
        wordings += [
            Query(f"{term}: {aspect.query}", names=(term,), private=private or aspect.private)
            for term, private in _learnt_terms(study, aspect)
        ]
    shape = shape_of(aspect.query)
    bare = " ".join(shape.parsed.concepts if language == "zh" else subject_words(aspect.query, language))
    wordings.insert(min(3, len(wordings)), Query(bare, names=shape.names, private=aspect.private))
    return [Probe(query, aspect.name) for query in wordings]


def _learnt_terms(study: Study, aspect: Aspect) -> list[tuple[str, bool]]:
    """The documents' own words for what the asker means, and whether each was learnt from private files alone."""
    weights: Counter[str] = Counter()
    public: set[str] = set()
    clues = study.clues[:_PASSAGES_LEARNT_FROM]
    for clue in clues:
        passage = clue.passage
        found = {name.text: 1.0 for name in identifiers(passage.text) if not name.text.isalpha() or len(name.text) > 5}
        for term, weight in (found | {heading_of(passage): 1.5}).items():
            if not mentions(aspect.query, term) and len(term.split()) <= 5:
                weights[term] += weight * clue.strength  # type: ignore[assignment]
                public |= set() if clue.private else {term}
    best = [term for term, _ in weights.most_common(2)]
    # Where both are searched, the web gets a term that the web itself gave.
    best += [term for term, _ in weights.most_common() if term in public and term not in best][: not public & set(best)]
    return [(term, term not in public) for term in best]
