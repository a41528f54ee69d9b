"""One fusion, fully stated: the method, its parameters and the weights."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from siftwell.errors import InputError
from siftwell.fusion.methods import ALIASES, METHODS, PARAMETERS, Method
from siftwell.fusion.methods.ballot import Ballot, Training
from siftwell.fusion.norms import NORMS
from siftwell.fusion.ordering import Ordered
from siftwell.fusion.pool import Pool
from siftwell.fusion.weights import Families, Weights, exact_number, resolve_weights

DEFAULT_NORM = "min-max"


@dataclass(frozen=True)
class Recipe:
    method: str
    value: Fraction | None  # of the method's one parameter
    norm: str | None
    weights: tuple[Fraction, ...]  # with each family's division in them
    shares: tuple[Fraction, ...]

    @property
    def kind(self) -> Method:
        return METHODS[self.method]

    @property
    def parameters(self) -> dict[str, Any]:
        parameters: dict[str, Any] = {"norm": self.norm} if self.norm else {}
        if self.kind.parameter and self.value is not None:
            parameters[self.kind.parameter] = plain(self.value)
        return parameters

    @property
    def levels(self) -> list[Fraction]:
        """The weights before the families divide them."""
        return [weight / share for weight, share in zip(self.weights, self.shares, strict=True)]

    @property
    def label(self) -> str:
        return " ".join([self.method, *(f"{name}={value}" for name, value in self.parameters.items())])

    def record(self, names: Sequence[str]) -> dict[str, Any]:
        weights = dict(zip(names, map(plain, self.weights), strict=True))
        return {"method": self.method, **self.parameters, "weights": weights}

    def apply(self, pool: Pool, training: Training | None = None, *, rough: bool = False) -> Ordered:
        """`rough` takes scores that agree to 14 digits as tied, which is close enough to compare settings by."""
        ballot = Ballot(pool, [*map(float, self.weights)], [*map(float, self.shares)], self.norm or "none", training)
        with np.errstate(over="ignore", invalid="ignore"):
            scores = self.kind.score(ballot, *([] if self.value is None else [plain(self.value)]))
        if not np.isfinite(scores).all():
            raise InputError(f"The scores are too large for {self.label}. Scale them down, or fuse by rank.")
        ordered = Ordered(pool, scores)
        if self.method == "rrf" and self.value is not None and not rough:
            ordered.make_exact(self.value, self.weights)
        return ordered


def make_recipes(
    methods: str | Iterable[str],
    names: Sequence[str],
    weights: Weights | None,
    families: Families | None,
    parameters: Mapping[str, Any],
) -> list[Recipe]:
    """Check a caller's choices. A parameter that none of the methods uses is an error, never ignored."""
    resolved = tuple(resolve_weights(names, weights, families))
    shares = tuple(resolve_weights(names, None, families))
    if not any(resolved):
        raise InputError("Every weight is 0. Give at least one input a weight above 0.")
    given = {name: value for name, value in parameters.items() if value is not None}
    weighted = set(resolved) != {1}
    recipes = []
    for method in method_names(methods, weighted=weighted):
        kind = METHODS[method]
        if weighted and not kind.weighted:
            raise InputError(f"The method {method} picks one run's score, so it takes no weights or families.")
        value = _parameter(kind.parameter, given) if kind.parameter else None
        norm = _norm(given.get("norm", DEFAULT_NORM)) if kind.normalises else None
        recipes.append(Recipe(method, value, norm, resolved, shares))
    if unused := given.keys() - {name for recipe in recipes for name in recipe.parameters}:
        name = min(unused)
        users = [key for key, kind in METHODS.items() if name == kind.parameter or (name == "norm" and kind.normalises)]
        advice = f"It belongs to {', '.join(users)}." if users else f"There are norm, {', '.join(PARAMETERS)}."
        raise InputError(f"`{name}` is no parameter of {' or '.join(recipe.method for recipe in recipes)}. {advice}")
    return recipes


def method_names(methods: str | Iterable[str], *, weighted: bool = False) -> list[str]:
    known = {_bare(name): name for name in METHODS} | {_bare(alias): name for alias, name in ALIASES.items()}
    names = []
    for method in split_names(methods):
        if _bare(method) == "all":
            names += [name for name, kind in METHODS.items() if kind.weighted or not weighted]
        elif name := known.get(_bare(method).removeprefix("comb")):
            names.append(name)
        else:
            raise InputError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    if not names:
        raise InputError("Name at least one method.")
    return list(dict.fromkeys(names))


def split_names(names: str | Iterable[str]) -> list[str]:
    listed = [names] if isinstance(names, str) else names
    return [name.strip() for text in listed for name in text.split(",") if name.strip()]


def plain(number: Fraction) -> int | float:
    return int(number) if number.denominator == 1 and number < 2**53 else float(number)


def _parameter(name: str, given: Mapping[str, Any]) -> Fraction:
    value = exact_number(given.get(name, PARAMETERS[name].default), name)
    if not PARAMETERS[name].allows(float(value)):
        raise InputError(f"{name} must be {PARAMETERS[name].rule}, not {plain(value)}.")
    return value


def _norm(norm: str) -> str:
    known = {_bare(name): name for name in NORMS} | {"zscore": "zmuv"}
    if _bare(norm) not in known:
        raise InputError(f"There is no norm {norm!r}. Choose from {', '.join(NORMS)}.")
    return known[_bare(norm)]


def _bare(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())
