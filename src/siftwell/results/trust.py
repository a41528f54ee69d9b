"""The parts of trust, each from 0 to 1."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace

from siftwell.records.results import Hit, Trust
from siftwell.settings.search import SearchSettings

NEUTRAL = 0.5  # the consistency of a result with nothing to be compared with

_DOUBT = 0.6  # what is left of it after each independent voice
_FULL_SNIPPET = 120  # characters


def source_count_part(voices: int) -> float:
    """0.4 for one independent voice, 0.64 for two, 0.78 for three."""
    return 1 - _DOUBT ** max(1, voices)


def recency(published: dt.date | None, now: dt.date, settings: SearchSettings) -> float:
    """By calendar year. A date more than a year ahead is taken for a mistake, and counts as none."""
    points = settings.recency_points
    age = len(points) if published is None or published.year > now.year + 1 else max(0, now.year - published.year)
    return points[min(age, len(points) - 1)] / 100


def completeness(hits: Sequence[Hit]) -> float:
    """0.3 for a title, 0.3 for a snippet and up to 0.2 more for its length, 0.2 for a date."""
    if hits[0].doc_id is not None:
        return 1.0  # the whole document is at hand
    longest = max(max(len(hit.snippet), len(hit.text)) for hit in hits)
    snippet = 0.3 + 0.2 * min(1, longest / _FULL_SNIPPET) if longest else 0
    return 0.3 * any(hit.title for hit in hits) + snippet + 0.2 * any(hit.published for hit in hits)


def reassess(trust: Trust, *, confirmations: int = 0, disagreements: int = 0) -> Trust:
    """Trust once the page has been read.

    `confirmations` and `disagreements` count the other sources that say the same or the opposite, all the reprints of
    one article as one, and the page's own reprints not at all.
    """
    return replace(
        trust,
        source_count=1 - (1 - trust.source_count) * _DOUBT**confirmations,
        # What the snippets suggested counts as one opinion among those of the pages.
        consistency=(trust.consistency + confirmations) / (1 + confirmations + disagreements),
    )


def trust_level(score: float) -> str:
    return "high" if score >= 0.75 else "medium" if score >= 0.5 else "low"
