"""What the embedded judge hands to the refiner and the writer."""

from dataclasses import dataclass, field

from siftwell.research.embedded.answers import Candidate
from siftwell.research.embedded.clues import Clue, Link
from siftwell.research.embedded.quotes import Piece
from siftwell.research.notebook import Aspect


@dataclass(frozen=True)
class Finding:
    """An aspect, the passages that serve it with how well they do, and what to quote for it, best first."""

    aspect: Aspect
    supports: dict[Clue, float] = field(default_factory=dict)
    quotes: tuple[Piece, ...] = ()
    weighed: tuple[Candidate, ...] = ()  # the sentences scored for this aspect alone


@dataclass(frozen=True)
class Findings:
    by_aspect: tuple[Finding, ...]
    answer: tuple[Piece, ...] = ()
    rivals: tuple[Piece, ...] = ()
    open_links: tuple[Link, ...] = ()  # worth following, best first
    notes: tuple[str, ...] = ()
    worths: dict[Piece, float] = field(default_factory=dict)
