"""A passage under study, and the links that lead from one passage to the next."""

from dataclasses import dataclass, field

from siftwell.records.documents import Passage

UNRELATED = -11.0
"""The reranker's logit for a text that has nothing to do with the query."""


@dataclass(eq=False)
class Clue:
    passage: Passage
    private: bool
    terms: frozenset[str]
    rank: int | None = None  # in the search for the question itself
    keyword_score: float = 0.0
    similarity: float | None = None
    logit: float | None = None  # the reranker's, against the question
    aspect_logits: dict[str, float] = field(default_factory=dict)
    arrivals: list["Arrival"] = field(default_factory=list)
    features: dict[str, float] = field(default_factory=dict)
    strength: float = 0.0  # the probability that the answer needs this passage

    @property
    def arrival(self) -> "Arrival | None":
        """The most convincing way by which a link led here."""
        named = [arrival for arrival in self.arrivals if arrival.named]
        return max(named, key=lambda one: one.link.head_strength * (one.logit - UNRELATED), default=None)


@dataclass(frozen=True, eq=False)
class Link:
    """A step from a passage that settles part of the question, by a name in it, to the rest of the question."""

    head: Clue
    head_strength: float
    description: str  # the part that the head settles: "the director of Vertigo"
    before: str  # the question's words on either side of it
    after: str
    name: str  # the likeliest thing described
    confidence: float
    other_names: tuple[str, ...]
    earlier: "Arrival | None" = None  # how the head itself was reached

    def question_about(self, name: str) -> str:
        return f"{self.before}{name}{self.after}"

    @property
    def depth(self) -> int:
        return 1 + (self.earlier.link.depth if self.earlier else 0)


@dataclass(frozen=True, eq=False)
class Arrival:
    """A passage as seen from a link."""

    link: Link
    name: str  # what connects the two
    named: bool  # the passage does hold that name
    logit: float  # the reranker's, against the rest of the question
    joint_logit: float  # against the whole question, with the head's sentence before it

    @property
    def question(self) -> str:
        return self.link.question_about(self.name)
