"""Choosing a method, its parameter and the weights on a set of training queries."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from operator import mul

import numpy as np

from siftwell.fusion.arrays import Flags, Floats
from siftwell.fusion.bench import Bench, Labels, Values
from siftwell.fusion.methods import PARAMETERS
from siftwell.fusion.pool import Pool
from siftwell.fusion.recipe import Recipe
from siftwell.fusion.significance import TIE, standard_error
from siftwell.fusion.weights import resolve_weights

_NORMS = ("min-max", "zmuv", "sum", "percentile")
_LEVELS = tuple(Fraction(level, 20) for level in (0, 1, 2, 3, 5, 7, 10, 14, 20))
_POWERS = (1, 2, 4, 8, 16)
_BEST_FEW = (2, 3, 4, 6, 8)
_PASSES = 2


class Chooser:
    """A fusion's score on each query is worked out once and shared by the folds, each of which sees only its own."""

    def __init__(
        self, bench: Bench, pool: Pool, labels: Labels, starts: list[Recipe], fixed: set[str], families: list[list[str]]
    ) -> None:
        self.bench, self.pool, self.labels, self.starts, self.fixed = bench, pool, labels, starts, fixed
        self.families = [[bench.names.index(name) for name in family] for family in families]
        self.inputs = [values[bench.metrics[0].name] for values in bench.measure_inputs(pool, labels, None).values()]
        self.known: dict[tuple[Recipe, bytes], Floats] = {}
        self._only = lru_cache(maxsize=2)(self._pool_of)

    def choose(self, training: Flags) -> Recipe:
        """Start each method from weights that follow the inputs' own scores; then refine the best one's, one by one."""
        quality = np.array([values[training].mean() for values in self.inputs])
        weighings = list(dict.fromkeys(_weighings(quality)))
        finalists = []
        for start in self.starts:
            tried = [self._weighted(start, levels) for levels in weighings] if start.kind.weighted else [start]
            finalists.append(self._best(self._variants(self._best(tried, training)), training))
        chosen = self._best(finalists, training)
        for _ in range(_PASSES if chosen.kind.weighted else 0):
            before = chosen
            for place in np.argsort(-quality, kind="stable").tolist():
                chosen = self._step(chosen, self._neighbours(chosen, place), training)
            chosen = self._best(self._variants(chosen), training)
            if chosen == before:
                break
        return chosen

    def measure(self, recipe: Recipe, training: Flags, *, rough: bool = False) -> Values:
        """An input of weight 0 is left out altogether, as whoever adopts the fusion will stop running it."""
        pool, labels = self._only(tuple(map(bool, recipe.weights)))
        learned = self.bench.training(pool, labels, training) if recipe.kind.trained else None
        ranked = labels.ordered(recipe.apply(pool, learned, rough=rough).order)
        return self.bench.measure(ranked, self.bench.metrics[:1] if rough else None)

    def _pool_of(self, used: tuple[bool, ...]) -> tuple[Pool, Labels]:
        if all(used):
            return self.pool, self.labels
        pool, kept = self.pool.cut([None if use else 0 for use in used])
        return pool, self.labels.part(kept, pool.offsets)

    def _values(self, recipe: Recipe, training: Flags) -> Floats:
        key = recipe, training.tobytes() if recipe.kind.trained else b""
        if key not in self.known:
            (self.known[key],) = self.measure(recipe, training, rough=True).values()
        return self.known[key][training]

    def _best(self, recipes: Iterable[Recipe], training: Flags) -> Recipe:
        return max(recipes, key=lambda recipe: self._values(recipe, training).mean())

    def _step(self, current: Recipe, recipes: list[Recipe], training: Flags) -> Recipe:
        """Move only for a gain above its standard error. With many weights, smaller gains are mostly noise."""
        best = self._best([current, *recipes], training)
        gains = self._values(best, training) - self._values(current, training)
        return best if gains.mean() > standard_error(gains) + TIE else current

    def _variants(self, recipe: Recipe) -> list[Recipe]:
        name = recipe.kind.parameter
        values = [Fraction(str(v)) for v in PARAMETERS[name].tried] if name and name not in self.fixed else []
        norms = _NORMS if recipe.norm and "norm" not in self.fixed else ()
        return [
            replace(recipe, value=value, norm=norm)
            for value in [recipe.value, *values]
            for norm in [recipe.norm, *norms]
        ]

    def _weighted(self, recipe: Recipe, levels: Sequence[Fraction]) -> Recipe:
        families = [[member for member in family if levels[member]] for family in self.families]
        shares = resolve_weights(range(len(levels)), None, families)
        return replace(recipe, weights=tuple(map(mul, levels, shares)), shares=tuple(shares))

    def _neighbours(self, recipe: Recipe, place: int) -> list[Recipe]:
        """The same fusion with one input left out or taken in, or its weight halved or doubled."""
        levels, level = recipe.levels, recipe.levels[place]
        moves = (level / 2, level * 2, Fraction(0)) if level else (Fraction(1, 4),)
        changed = ([*levels[:place], move, *levels[place + 1 :]] for move in moves)
        return [self._weighted(recipe, weights) for weights in changed if any(weights)]


def _weighings(quality: Floats) -> Iterator[tuple[Fraction, ...]]:
    """Equal weights; powers of each input's score; the best few alone; and for two inputs every ratio."""
    relative = quality / quality.max() if quality.max() > 0 else np.ones(len(quality))
    for power in (0, *_POWERS):
        yield tuple(min(_LEVELS, key=lambda level: abs(level - wanted)) for wanted in relative**power)
    places = np.argsort(np.argsort(-quality, kind="stable"))
    for count in (*_BEST_FEW, 1):
        yield tuple(Fraction(int(place < count)) for place in places)
    if len(quality) == 2:
        for level in _LEVELS:
            yield from ((_LEVELS[-1], level), (level, _LEVELS[-1]))
