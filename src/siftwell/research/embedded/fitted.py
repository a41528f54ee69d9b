"""Small fitted models that turn named features into a probability. `benchmarks/answers/fit.py` makes the weights."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

Features = Mapping[str, float]


def predict(model: str, rows: Sequence[Features]) -> list[float]:
    """A feature that a row lacks is 0."""
    return probabilities(_weights()[model], rows)


def probabilities(weights: Mapping[str, Any], rows: Sequence[Features]) -> list[float]:
    """A logistic model, plus one hidden layer where the weights have one."""
    names = list(weights["linear"])
    values = np.array([[row.get(name, 0.0) for name in names] for row in rows]).reshape(len(rows), len(names))
    logits = values @ np.array(list(weights["linear"].values())) + weights["bias"]
    for unit in weights.get("hidden", ()):
        logits += unit["out"] * np.tanh(values @ np.array(unit["in"]) + unit["bias"])
    result: list[float] = sigmoid(logits).tolist()
    return result


def sigmoid(value: Any) -> Any:
    return (1 + np.tanh(value / 2)) / 2


@cache
def _weights() -> dict[str, Any]:
    weights: dict[str, Any] = json.loads(files(__package__).joinpath("weights.json").read_bytes())
    return weights
