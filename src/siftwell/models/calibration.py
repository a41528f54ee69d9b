"""Carries any model's scores to the common scale, by their quantiles on the pairs in `calibration.toml`."""

import hashlib
import json
import tomllib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from siftwell.errors import ModelError
from siftwell.models.encoder import Floats

RawVectors = Callable[[Sequence[str], bool], Floats]
"""A row for each text; the flag says that they are queries."""
RawScores = Callable[[str, Sequence[str]], Floats]

_LEVELS = np.linspace(0, 1, 11)
_SAME_MODEL = 0.15  # outputs differ by less than this share between builds and quantisations of one model


@dataclass(frozen=True)
class Scale:
    quantiles: list[float]  # of the model's own scores
    job: str

    def __call__(self, scores: Floats) -> Floats:
        """Keeps their order, also for a good way beyond the scores that were seen."""
        own, common = np.array(self.quantiles), _shipped()[self.job]
        if self.job == "reranker" and own[0] >= 0 and own[-1] <= 1:
            own, scores = _log_odds(own), _log_odds(scores)
        span = own[-1] - own[0]
        knots = [own[0] - 2 * span, *own, own[-1] + 2 * span]
        return np.asarray(np.interp(scores, knots, [common["floor"], *common["quantiles"], common["ceiling"]]), "f4")


class ScaledEmbedder:
    def __init__(
        self, name: str, raw: RawVectors, prefixes: tuple[str, str], batch_size: int, dimensions: int = 0
    ) -> None:
        """It is taken to be on the common scale until `calibrate` is called."""
        self.name = self.identity = name
        self.dimensions, self.batch_size = dimensions, batch_size
        self._raw, self._prefixes = raw, prefixes
        self._scale: Scale | None = None

    def calibrate(self, folder: Path) -> None:
        (question, passages), *_ = pairs()
        probe = np.concatenate([self.embed_queries([question]), self.embed(passages[:1])])
        self.dimensions = probe.shape[1]
        key = f"embedder {self.name} {self._prefixes}"
        self._scale, edition = _kept(folder, key, probe.ravel(), lambda: quantiles(self.cosines_of_pairs()))
        self.identity = f"{self.name} {edition}"

    def cosines_of_pairs(self) -> Floats:
        questions = self.embed_queries([question for question, _ in pairs()])
        passages = self.embed([passage for _, passages in pairs() for passage in passages])
        return np.asarray(np.einsum("qd,qpd->qp", questions, passages.reshape(len(questions), -1, self.dimensions)))

    def embed(self, texts: Sequence[str]) -> Floats:
        return self._units([self._prefixes[1] + text for text in texts], are_queries=False)

    def embed_queries(self, texts: Sequence[str]) -> Floats:
        return self._units([self._prefixes[0] + text for text in texts], are_queries=True)

    def calibrated(self, cosines: Floats) -> Floats:
        return self._scale(cosines) if self._scale else cosines

    def similarities(self, query_vector: Floats, vectors: Floats) -> Floats:
        return self.calibrated(np.einsum("ij,j->i", vectors, query_vector))  # BLAS's threads would fight the models'

    def _units(self, texts: list[str], are_queries: bool) -> Floats:
        if not texts:
            return np.empty((0, self.dimensions), np.float32)
        vectors = self._raw(texts, are_queries)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        if not lengths.all() or self.dimensions not in (0, vectors.shape[1]):
            raise ModelError(f"The embedder {self.name} gave an empty vector, or one of another size than before.")
        return np.asarray(vectors / lengths, np.float32)


class ScaledReranker:
    def __init__(self, name: str, raw: RawScores) -> None:
        """It is taken to be on the common scale until `calibrate` is called."""
        self._name, self._raw = name, raw
        self._scale: Scale | None = None

    def calibrate(self, folder: Path) -> None:
        probe = self._raw(*pairs()[0])
        self._scale, _ = _kept(folder, f"reranker {self._name}", probe, lambda: quantiles(self.scores_of_pairs()))

    def scores_of_pairs(self) -> Floats:
        return np.array([self._raw(question, passages) for question, passages in pairs()])

    def score(self, query: str, texts: Sequence[str]) -> Floats:
        scores = self._raw(query, texts) if texts else np.empty(0, np.float32)
        return self._scale(scores) if self._scale else scores


def pairs() -> list[tuple[str, list[str]]]:
    """Each question with its own passages, of which the first answers it, and last one that is unrelated."""
    cases = _shipped()["case"]
    return [(case["question"], [*case["passages"], cases[at - 1]["passages"][0]]) for at, case in enumerate(cases)]


def quantiles(scores: Floats) -> list[float]:
    """`scores` has a row for each question of `pairs`."""
    if (scores[:, 0] > scores[:, -1]).mean() < 0.75:
        raise ModelError("it does not tell answers from unrelated text, so it seems made for another job")
    found: list[float] = np.quantile(scores, _LEVELS).tolist()
    return found


def _kept(folder: Path, key: str, probe: Floats, measure: Callable[[], list[float]]) -> tuple[Scale, str]:
    """Measured once for a model. A server may put another behind the same name: `probe`, its output, tells."""
    file, job = folder / f"{_digest(key.encode())}.json", key.partition(" ")[0]
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{file}.lock"):
        kept = None
        with suppress(OSError, ValueError, KeyError):
            saved = json.loads(file.read_bytes())
            if np.linalg.norm(np.array(saved["probe"]) - probe) <= _SAME_MODEL * np.linalg.norm(probe):
                kept = saved
        if not kept:
            kept = {"probe": probe.tolist(), "quantiles": measure()}
            file.write_text(json.dumps(kept), encoding="utf-8")
    return Scale(kept["quantiles"], job), _digest(json.dumps(kept["probe"]).encode())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def _log_odds(probabilities: Any) -> Any:
    clipped = np.clip(np.asarray(probabilities, np.float64), 1e-12, 1 - 1e-7)
    return np.log(clipped / (1 - clipped))


@cache
def _shipped() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
