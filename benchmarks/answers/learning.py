"""Fits the small models of `siftwell.research.embedded.fitted`."""

import numpy as np

from siftwell.research.embedded.fitted import sigmoid

STEPS = 300
RATE = 0.03


def fit(rows, labels, weights, names, units=0, decay=1e-3, repeats=3, rising=()) -> dict:
    """A logistic model over `names`. With `units`, the mean of `repeats` such models with a hidden layer each.

    The slopes of the features in `rising` stay at or above zero.
    """
    values = np.array([[row.get(name, 0.0) for name in names] for row in rows], np.float32)
    centre, spread = values.mean(axis=0), np.where(values.std(axis=0) > 1e-6, values.std(axis=0), np.inf)
    data = ((values - centre) / spread).astype(np.float32), np.array(labels, np.float32), np.array(weights, np.float32)
    floors = np.array([0 if name in rising else -np.inf for name in names], np.float32)
    fits = [_descend(*data, floors, units, decay, seed) for seed in range(repeats if units else 1)]

    def unscaled(slopes, bias):
        return [_short(slope) for slope in slopes / spread], _short(bias - (slopes / spread) @ centre)

    slopes, bias = unscaled(np.mean([one[0] for one in fits], axis=0), np.mean([one[1] for one in fits]))
    model = {"bias": bias, "linear": dict(zip(names, slopes, strict=True))}
    for _, _, inner, inner_bias, outer in fits:
        for unit in np.flatnonzero(np.abs(outer) > 0.02):
            slopes, bias = unscaled(inner[:, unit], inner_bias[unit])
            model.setdefault("hidden", []).append({"in": slopes, "bias": bias, "out": _short(outer[unit] / len(fits))})
    return model


def _descend(values, labels, weights, floors, units, decay, seed):
    """Adam on the weighted log loss, with all examples in each step."""
    random, width, weights = np.random.default_rng(seed), values.shape[1], weights / weights.sum()
    start = (
        np.zeros(width),
        np.zeros(1),
        random.normal(0, 0.2, (width, units)),
        np.zeros(units),
        random.normal(0, 0.3, units),
    )
    parameters = [part.astype(np.float32) for part in start]
    means, squares = [np.zeros_like(part) for part in parameters], [np.zeros_like(part) for part in parameters]
    for step in range(1, STEPS + 1):
        slopes, bias, inner, inner_bias, outer = parameters
        hidden = np.tanh(values @ inner + inner_bias)
        error = weights * (sigmoid(values @ slopes + bias + hidden @ outer) - labels)
        back = error[:, None] * outer * (1 - hidden**2)
        gradients = (
            values.T @ error + decay * slopes,
            error.sum(keepdims=True),
            values.T @ back + decay * inner,
            back.sum(axis=0),
            hidden.T @ error + decay * outer,
        )
        for part, gradient, mean, square in zip(parameters, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            part -= RATE * (mean / (1 - 0.9**step)) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
        np.maximum(slopes, floors, out=slopes)
    return parameters


def _short(value) -> float:
    return float(f"{float(value):.4g}")
