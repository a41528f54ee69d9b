"""Is a difference between two runs more than chance? Paired tests over queries."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from siftwell.errors import InputError
from siftwell.fusion.arrays import Floats

TIE = 1e-12
_SHUFFLES = 20_000


@dataclass(frozen=True)
class PairedTest:
    test: str = "t"
    alpha: float = 0.05
    seed: int = 0

    def __post_init__(self) -> None:
        if self.test not in ("t", "randomisation"):
            raise InputError(f"There is no test {self.test!r}. Choose t or randomisation.")
        if not 0 < self.alpha < 1:
            raise InputError(f"alpha must be above 0 and below 1, not {self.alpha}.")
        if self.seed < 0:
            raise InputError(f"The seed must be 0 or more, not {self.seed}.")

    def between(self, values: Floats, baseline: Floats) -> dict[str, Any]:
        """The mean difference with Student's interval and a two-sided p, both None for a single query."""
        gaps = np.where(np.abs(values - baseline) > TIE, values - baseline, 0)
        mean, interval, p = float(gaps.mean()), None, None
        if len(gaps) > 1:
            error = standard_error(gaps)
            reach = t_critical(self.alpha, len(gaps) - 1) * error
            interval = [mean - reach, mean + reach]
            if self.test == "t" and error > TIE:
                p = t_tails(abs(mean) / error, len(gaps) - 1)
            else:  # with no spread there is no t, but signs can still be counted
                p = randomisation(gaps, self.seed)
        wins, losses = int((gaps > 0).sum()), int((gaps < 0).sum())
        tally = {"wins": wins, "ties": len(gaps) - wins - losses, "losses": losses}
        return {"difference": mean, "interval": interval, "p": p, **tally}


def standard_error(values: Floats) -> float:
    return float(values.std(ddof=1)) / math.sqrt(len(values)) if len(values) > 1 else 0.0


def t_tails(t: float, freedom: int) -> float:
    """P(|T| > t), by the finite series for whole degrees of freedom (Abramowitz and Stegun 26.7.3 and 26.7.4)."""
    angle = math.atan(t / math.sqrt(freedom))
    odd = freedom % 2
    steps = np.arange(1 + odd, freedom - 2, 2)
    series = 1 + float(np.cumprod(steps / (steps + 1) * math.cos(angle) ** 2).sum())
    if odd:
        within = 2 / math.pi * (angle + (math.sin(angle) * math.cos(angle) * series if freedom > 1 else 0))
    else:
        within = math.sin(angle) * series
    return max(1 - within, 1e-15)


@lru_cache
def t_critical(alpha: float, freedom: int) -> float:
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if t_tails(math.tan(middle), freedom) > alpha else (low, middle)
    return math.tan(high)


def randomisation(gaps: Floats, seed: int) -> float:
    """Fisher's test: how often flipping the signs at random gives a sum as large. Exact for up to 14 differences."""
    gaps = gaps[gaps != 0]
    observed = abs(gaps.sum()) - TIE
    if 2 ** len(gaps) <= _SHUFFLES:
        signs = (np.arange(2 ** len(gaps))[:, None] >> np.arange(len(gaps)) & 1) * 2 - 1
        return float((np.abs(signs @ gaps) >= observed).mean())
    chance, batch = np.random.RandomState(seed), 100
    sums = (chance.choice([-1.0, 1.0], (batch, len(gaps))) @ gaps for _ in range(_SHUFFLES // batch))
    return (1 + sum(int((np.abs(part) >= observed).sum()) for part in sums)) / (1 + _SHUFFLES)


def holm(ps: list[float]) -> list[float]:
    """Correct p for the number of fusions tried, so that trying many does not make one win by luck."""
    order = np.argsort(ps)
    corrected = np.empty(len(ps))
    corrected[order] = np.minimum(np.maximum.accumulate(np.array(ps)[order] * np.arange(len(ps), 0, -1)), 1)
    return [float(p) for p in corrected]


def verdict(subject: str, best: str, contrast: dict[str, Any], alpha: float) -> dict[str, str]:
    """The outcome as a word for scripts (better, ahead, equal, behind or worse) and as a sentence."""
    gap, p = contrast["difference"], contrast["p"]
    if abs(gap) <= TIE:
        return {"outcome": "equal", "verdict": f"{subject} is no better than its best input: it only equals {best}."}
    sure = p is not None and p < alpha
    outcome, claim = {
        (True, True): ("better", "is better than its best input: it beat"),
        (True, False): ("ahead", "is not shown to be better than its best input: it is ahead of"),
        (False, False): ("behind", "is no better than its best input: it lost to"),
        (False, True): ("worse", "is worse than its best input: it lost to"),
    }[gap > 0, sure]
    doubt = ", on one query" if p is None else f"{'' if sure else ', which could be chance'} ({p_text(p)})"
    return {"outcome": outcome, "verdict": f"{subject} {claim} {best} by {abs(gap):.4f}{doubt}."}


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
