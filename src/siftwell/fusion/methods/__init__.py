"""The fusion methods by name. A new one is a function of a `Ballot` and a line here."""

from collections.abc import Callable
from dataclasses import dataclass

from siftwell.fusion.arrays import Floats
from siftwell.fusion.methods import by_rank, by_score, trained, voting


@dataclass(frozen=True)
class Method:
    score: Callable[..., Floats]
    parameter: str | None = None
    normalises: bool = False
    trained: bool = False
    weighted: bool = True


@dataclass(frozen=True)
class Parameter:
    default: float
    tried: tuple[float, ...]  # by `tune`
    rule: str = "0 or more"
    allows: Callable[[float], bool] = lambda _: True


METHODS = {
    "rrf": Method(by_rank.rrf, "k"),
    "isr": Method(by_rank.isr),
    "log_isr": Method(by_rank.log_isr),
    "logn_isr": Method(by_rank.logn_isr, "sigma"),
    "rbc": Method(by_rank.rbc, "phi"),
    "sum": Method(by_score.comb_sum, normalises=True),
    "mnz": Method(by_score.comb_mnz, normalises=True),
    "anz": Method(by_score.comb_anz, normalises=True),
    "gmnz": Method(by_score.comb_gmnz, "gamma", normalises=True),
    "wmnz": Method(by_score.wmnz, normalises=True),
    "mixed": Method(by_score.mixed, normalises=True),
    "min": Method(by_score.comb_min, normalises=True, weighted=False),
    "med": Method(by_score.comb_med, normalises=True, weighted=False),
    "max": Method(by_score.comb_max, normalises=True, weighted=False),
    "bordafuse": Method(voting.bordafuse),
    "condorcet": Method(voting.condorcet),
    "bayesfuse": Method(trained.bayesfuse, trained=True),
    "mapfuse": Method(trained.mapfuse, trained=True),
    "posfuse": Method(trained.posfuse, trained=True),
    "probfuse": Method(trained.probfuse, "segments", trained=True),
    "segfuse": Method(trained.segfuse, normalises=True, trained=True),
    "slidefuse": Method(trained.slidefuse, "window", trained=True),
}
# Weights are an option here, so ranx's weighted methods are other names for the plain ones.
ALIASES = {"wsum": "sum", "borda": "bordafuse", "w_bordafuse": "bordafuse", "w_condorcet": "condorcet"}

PARAMETERS = {
    "k": Parameter(60, (0, 1, 2, 5, 10, 20, 40, 60, 100)),
    "sigma": Parameter(0.01, (0.01, 0.1, 1)),
    "phi": Parameter(0.95, (0.8, 0.9, 0.95, 0.98, 0.99), "above 0 and below 1", lambda phi: 0 < phi < 1),
    "gamma": Parameter(0.5, (0.25, 0.5, 1, 2), "from 0 to 20", lambda gamma: gamma <= 20),
    "segments": Parameter(25, (10, 25, 50, 100), "a whole number, 1 to 10^6", lambda n: n % 1 == 0 and 1 <= n <= 1e6),
    "window": Parameter(5, (1, 2, 5, 10, 20), "a whole number, 0 to 10^6", lambda n: n % 1 == 0 and n <= 1e6),
}
