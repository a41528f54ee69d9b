"""The numbers that a caller gives to a fusion: k, depth, weights and families."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from numbers import Integral
from typing import Any

from siftwell.errors import InputError

Number = int | float | Fraction
# Inputs are called by name where they came in a mapping, and by position (from 0) otherwise.
Weights = Sequence[Number] | Mapping[Any, Number]
Families = Mapping[str, Iterable[Any]] | Iterable[Iterable[Any]]

ONE = Fraction(1)
# Within these bounds no sum of weight / (k + rank) overflows a float or loses its precision.
_SMALLEST, _LARGEST = 1e-100, 1e100


def exact_number(value: Number | str, what: str) -> Fraction:
    """Read a number as it is written, so that the weights 0.1 and 0.2 together tie with 0.3."""
    try:
        size = float(Fraction(value) if isinstance(value, str) and "/" in value else value)
        if size == 0:
            return Fraction(0)
        if _SMALLEST <= size <= _LARGEST:
            return Fraction(value if isinstance(value, int | Fraction) else str(value))
    except (TypeError, ValueError, ArithmeticError):
        size = -1
    limits = f" ({_SMALLEST} to {_LARGEST} if not 0)" if 0 < size < float("inf") else ""
    raise InputError(f"{what} must be a number, 0 or more{limits}, not {value}.")


def check_count(value: int | None, what: str) -> None:
    if value is not None and (not isinstance(value, Integral) or value < 1):
        raise InputError(f"{what} must be a whole number, 1 or more, not {value}.")


def named_families(families: Families | None) -> dict[str, list[Any]]:
    if isinstance(families, Mapping):
        return {name: list(members) for name, members in families.items()}
    return {f"family{number}": list(members) for number, members in enumerate(families or (), 1)}


def resolve_weights(names: Sequence[Any], weights: Weights | None, families: Families | None) -> list[Fraction]:
    """Give each input its weight. A family of n votes as one input: each member keeps 1/n of its weight."""
    resolved = dict.fromkeys(names, ONE)
    if weights is not None:
        if not isinstance(weights, Mapping):
            if len(weights) != len(names):
                raise InputError(f"There are {len(weights)} weights for {len(names)} inputs. Give one for each.")
            weights = dict(zip(names, weights, strict=True))
        for name, weight in weights.items():
            _check_known(name, resolved, "A weight")
            resolved[name] = exact_number(weight, f"The weight of {name}")
    placed = set()
    for members in named_families(families).values():
        for name in members:
            _check_known(name, resolved, "A family")
            if name in placed:
                raise InputError(f"{name} is named twice in the families. An input can belong to only one.")
            placed.add(name)
            resolved[name] /= len(members)
    return list(resolved.values())


def _check_known(name: Any, known: Mapping[Any, Fraction], what: str) -> None:
    if name not in known:
        raise InputError(f"{what} names {name!r}, which is not among the inputs: {', '.join(map(str, known))}.")
