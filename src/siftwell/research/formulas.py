"""Relevance, coverage, the stop rules and quality, as pure functions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal
from statistics import fmean

from siftwell.records.report import Band, Criteria, Quality, RelevanceParts, StopReason
from siftwell.settings.research import ResearchSettings

RELEVANT = 40
"""Below this, a page is irrelevant."""

_QUALITY_WEIGHTS = {"coverage": 35, "relevance": 25, "diversity": 15, "recency": 15, "authority": 10}
_BANDS: tuple[tuple[int, Band], ...] = ((50, "low"), (70, "medium"), (85, "good"), (95, "high"))


def relevance_parts(addresses: float, covers: float, standing: float) -> RelevanceParts:
    """Each input is from 0 to 1. Standing counts as far as the page is on topic, so it cannot lift one that is not."""
    topical = 30 * addresses + 40 * covers
    return RelevanceParts(30 * addresses, 40 * covers, 30 * standing * topical / 70)


def coverage(aspects: int, best_relevances: Sequence[float]) -> float:
    """`best_relevances` holds, for each covered aspect, the relevance of its best page."""
    if not best_relevances:
        return 0.0
    return 50 * len(best_relevances) / aspects + fmean(best_relevances) / 2


def criteria(
    *,
    coverages: Sequence[float],
    covered_share: float,
    mean_relevance: float,
    seconds: float,
    domains: int,
    settings: ResearchSettings,
) -> Criteria:
    """`coverages` has one entry for each round so far."""
    return Criteria(
        coverage=coverages[-1] >= settings.target_coverage and covered_share >= settings.target_aspect_share,
        relevance=mean_relevance >= settings.target_relevance,
        stability=len(coverages) > 1 and abs(coverages[-1] - coverages[-2]) < settings.stable_within,
        time=seconds < settings.quick_seconds,
        diversity=domains >= settings.target_domains,
    )


def rule_met(
    coverages: Sequence[float], held: Criteria, missing_all_searched: bool, settings: ResearchSettings
) -> StopReason | None:
    if settings.stop == "target":
        return "target_reached" if coverages[-1] >= settings.target_coverage and missing_all_searched else None
    if held.coverage and held.relevance and held.stability and held.time and held.diversity:
        return "criteria_met"
    return "target_reached" if len(coverages) == 1 and coverages[0] > settings.early_coverage else None


def diversity(domains: Sequence[str], benchmark: int) -> float:
    """Distinct domains against the benchmark, lowered by up to half as one domain comes to fill the list."""
    if not domains:
        return 0.0
    counts = Counter(domains)
    repeats = (max(counts.values()) - 1) / len(domains)
    return 100 * min(1, len(counts) / benchmark) * (1 - repeats / 2)


def quality(parts: Mapping[str, float]) -> Quality:
    """A part that is not given does not apply, and the other weights are scaled up."""
    shown = {name: round(parts[name], 1) for name in _QUALITY_WEIGHTS if name in parts}
    # Decimals, because 84.95 is a hair less as a float and would round down.
    total = sum(_QUALITY_WEIGHTS[name] * Decimal(str(value)) for name, value in shown.items())
    score = (Decimal(total) / sum(_QUALITY_WEIGHTS[name] for name in shown)).quantize(Decimal("0.1"), ROUND_HALF_UP)
    band: Band = next((band for limit, band in _BANDS if score < limit), "excellent")
    return Quality(float(score), band, shown)
