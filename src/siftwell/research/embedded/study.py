"""All the passages that a run has met, scored against the question. The embedded steps share one study."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from siftwell.models.shelf import Models
from siftwell.records.documents import Passage
from siftwell.records.results import Match
from siftwell.research.embedded.clues import Arrival, Clue, Link
from siftwell.research.embedded.links import sentence_with
from siftwell.research.embedded.names import CODE_WORD, bare_title, mentions
from siftwell.research.embedded.parsing import shape_of
from siftwell.research.embedded.scoring import Scorer
from siftwell.research.notebook import Catch, Notebook
from siftwell.text.words import terms

# Passages reranked for each query. Their sum, more than anything else, sets the time that a question takes.
_FOR_A_FACT, _FOR_ADVICE, _FOR_AN_ASPECT, _FOR_A_LINK, _BY_TITLE = 20, 45, 8, 5, 5


class Study:
    def __init__(self, notebook: Notebook, models: Models) -> None:
        self.notebook = notebook
        self.scorer = Scorer(models, notebook)
        self.shape = shape_of(notebook.question)
        self.language = notebook.language
        self.question = notebook.question
        self.links: dict[str, Link] = {}  # those followed, by their query
        self.rarity: dict[str, float] = {}  # of each of the question's terms, among the passages met
        self._clues: dict[tuple[str, int], Clue] = {}
        self._absorbed = 0

    @property
    def clues(self) -> list[Clue]:
        """Strongest first."""
        return sorted(self._clues.values(), key=lambda clue: -clue.strength)

    def absorb(self) -> None:
        """Score what the searches since the last call brought up."""
        catches, self._absorbed = self.notebook.catches[self._absorbed :], len(self.notebook.catches)
        if not self._clues:
            self.question = self.notebook.corrected(self.notebook.question)
            if catches and _is_technical(catches[0].matches[:_FOR_A_FACT]):
                self.shape = replace(self.shape, factual=False, indirect=False)
        for catch in catches:
            if catch.probe.query.text == self.notebook.question:
                self._absorb_direct(catch)
            elif link := self.links.get(catch.probe.query.text):
                self._absorb_linked(catch, link)
            elif not self.notebook.is_overdue:
                self._absorb_aimed(catch)
        holders = Counter(term for clue in self._clues.values() for term in clue.terms)
        self.rarity = {
            term: math.log(1 + (len(self._clues) + 1) / (holders[term] + 0.5))
            for term in terms(self.question, self.language)
        }

    def cover(self, found: frozenset[str] | set[str], beyond: frozenset[str] = frozenset()) -> float:
        """The share of the question's terms, by rarity, that is among `found`, leaving out those in `beyond`."""
        wanted = {term: weight for term, weight in self.rarity.items() if term not in beyond}
        return sum(weight for term, weight in wanted.items() if term in found) / (sum(wanted.values()) or 1)

    def score_aspect(self, name: str, query: str, clues: list[Clue]) -> None:
        logits = self.scorer.logits(self.notebook.corrected(query), [clue.passage.labelled_text for clue in clues])
        for clue, logit in zip(clues, logits, strict=True):
            clue.aspect_logits[name] = logit

    def knows(self, passage: Passage) -> bool:
        return (passage.doc_id, passage.start) in self._clues

    def admit(self, passages: list[Passage]) -> list[Clue]:
        """Score passages against the question itself, however they were come by."""
        clues = [self._clue(passage) for passage in passages]
        logits = self.scorer.logits(self.question, [passage.labelled_text for passage in passages])
        for clue, logit in zip(clues, logits, strict=True):
            clue.logit = logit
        if not self.shape.factual:
            lacking = [clue for clue in clues if clue.similarity is None]
            wanted, *vectors = self.scorer.vectors([self.question, *(clue.passage.labelled_text for clue in lacking)])
            for clue, vector in zip(lacking, vectors, strict=True):
                clue.similarity = float(vector @ wanted)
        return clues

    def _absorb_direct(self, catch: Catch) -> None:
        matches = catch.matches[: _FOR_A_FACT if self.shape.factual else _FOR_ADVICE]
        for rank, match in enumerate(matches):
            clue = self._clue(match.passage)
            clue.rank, clue.keyword_score, clue.similarity = rank, match.keyword_score, match.similarity
        self.admit([match.passage for match in matches])

    def _absorb_aimed(self, catch: Catch) -> None:
        passages = [match.passage for match in catch.matches[:_FOR_AN_ASPECT]]
        aspect = next((aspect for aspect in self.notebook.aspects if aspect.name == catch.probe.aspect), None)
        if aspect and aspect.kind == "side" and self.shape.factual:
            clues = [self._clue(passage) for passage in passages[:_FOR_A_LINK]]
        else:
            clues = self.admit(passages)
        if aspect and aspect.kind != "whole":
            self.score_aspect(aspect.name, aspect.query, clues)

    def _absorb_linked(self, catch: Catch, link: Link) -> None:
        head = link.head.passage
        matches = [match for match in catch.matches if match.passage.doc_id != head.doc_id or head.headings]
        matches = [match for match in matches if match.passage != head]
        by_title: list[Match] = [match for match in matches if _title_named(head, match.passage)]
        others = [match for match in matches if match not in by_title]
        reached: dict[str, list[Clue]] = {}
        for match in (*by_title[:_BY_TITLE], *others[:_FOR_A_LINK]):
            name = bare_title(match.passage.title) if match in by_title else link.name
            clue = self._clue(match.passage)
            if not any(seen.link.head is link.head and seen.name == name for seen in clue.arrivals):
                reached.setdefault(name, []).append(clue)
        for name, clues in reached.items():
            start, end = sentence_with(head.text, name, self.language)
            texts = [clue.passage.labelled_text for clue in clues]
            logits = self.scorer.logits(link.question_about(name), texts)
            joint = self.scorer.logits(
                self.question, [f"{head.label}: {head.text[start:end]} {text}" for text in texts]
            )
            for clue, text, logit, joint_logit in zip(clues, texts, logits, joint, strict=True):
                clue.arrivals.append(Arrival(link, name, mentions(text, name), logit, joint_logit))

    def _clue(self, passage: Passage) -> Clue:
        key = (passage.doc_id, passage.start)
        if key not in self._clues:
            private = self.notebook.pages[passage.doc_id].private
            self._clues[key] = Clue(passage, private, frozenset(terms(passage.labelled_text, self.language)))
        return self._clues[key]


def _is_technical(matches: Sequence[Match]) -> bool:
    """In a manual even a plain fact is put in other words than the asker's, and no chain of names leads to it."""
    coded = [
        any(block.kind == "code" for block in match.passage.blocks) or CODE_WORD.search(match.passage.labelled_text)
        for match in matches
    ]
    return 3 * sum(map(bool, coded)) > len(coded)


def _title_named(head: Passage, passage: Passage) -> bool:
    return passage.doc_id != head.doc_id and mentions(head.text, bare_title(passage.title))
