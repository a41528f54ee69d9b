"""The frozen records that pass from the judge to the writer."""

from dataclasses import dataclass
from typing import Literal

from siftwell.records.documents import BlockKind, Passage
from siftwell.records.report import Confidence
from siftwell.research.terms import Term

AspectKind = Literal["whole", "side", "part", "step", "topic"]
"""The question itself; one thing compared; a clause or given aspect; a hop of a chain; a subject found in reading."""


@dataclass(frozen=True)
class Aspect:
    """Something that the asker needs, whether or not it has been found."""

    name: str  # a heading for the report; its own words must be supported for it to count as covered
    query: str  # the same need, in words that stand alone
    kind: AspectKind = "part"
    private: bool = False  # worded from the user's files


@dataclass(frozen=True)
class Need:
    """A question or an aspect, as passages are held against it."""

    text: str
    terms: tuple[Term, ...]  # its own, without those that an aspect borrows from the question
    language: str
    model_language: str  # "en" only if the pages are in English too


@dataclass(frozen=True, slots=True)
class Unit:
    """A sentence, row, property or piece of code, as offsets into its document's text."""

    kind: BlockKind
    start: int
    end: int
    text: str
    read_as: str  # for the models: a row has its columns' names


@dataclass(frozen=True, eq=False)
class Evidence:
    """A ranked passage, and the unit of it that comes closest to the need."""

    passage: Passage
    unit: Unit
    score: float = 0.0  # the ranker's
    reading: float = 0.0  # the reranker's, from -11 for unrelated to 10
    lacking: tuple[Term, ...] = ()  # the need's terms that neither it, its headings nor its title has
    hop: "Hop | None" = None  # how it was reached, if the question does not lead to it
    is_on_the_subject: bool = True

    @property
    def section(self) -> tuple[object, ...]:
        return (self.passage.doc_id, self.passage.headings, None if self.passage.headings else self.passage.page)


@dataclass(frozen=True, eq=False)
class Hop:
    """A name in a passage, under which the rest of the answer may stand."""

    bridge: Evidence  # its unit is the sentence that has the name
    name: str
    question: str  # with the name in place of what the bridge settles
    is_asked_for: bool  # the sentence calls it what the question does, as "directed by" for "the director"


@dataclass(frozen=True)
class Finding:
    """All that is known of one aspect."""

    aspect: Aspect
    need: Need
    leads: tuple[Evidence, ...] = ()  # best first
    confidence: Confidence | None = None  # in the first lead; None if nothing is on the subject
    support: float = 0.0  # 0 to 1; see `steps.COVERS`
    unknown: tuple[str, ...] = ()  # the need's words that none of the best places has
    hops: tuple[Hop, ...] = ()  # the likeliest first
