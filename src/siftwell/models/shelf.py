"""Chooses a model for a job and a language, and loads it when first needed."""

import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from siftwell.errors import ModelError
from siftwell.models.encoder import Encoder
from siftwell.models.hub import converted
from siftwell.models.jobs import AnswerFinder, Embedder, Entailer, Reranker
from siftwell.records.events import OnProgress, ignore_progress
from siftwell.settings.models import ModelSettings

if TYPE_CHECKING:
    from siftwell.models.graph import Head

Job = TypeVar("Job")

_loading = threading.Lock()


@cache
def _encoder(folder: Path, max_tokens: int) -> Encoder:
    """One copy a process, however many engines there are."""
    return Encoder(folder, max_tokens)


class Models:
    """Every method blocks, is safe to call from any thread, and raises `ModelError` if the model cannot be had."""

    def __init__(self, settings: ModelSettings, on_progress: OnProgress = ignore_progress) -> None:
        self._settings = settings
        self._on_progress = on_progress
        self._folder = (settings.model_folder or settings.cache_folder / "models").expanduser()
        self._failures: dict[str, str] = {}  # so that a batch does not wait for a dead hub at each question

    def embedder(self, language: str = "en") -> Embedder:
        setting = "embedder" if language == "en" else "multilingual_embedder"
        return self._load(
            setting, "embedding", 256, lambda encoder: Embedder(encoder, getattr(self._settings, setting))
        )

    def reranker(self, language: str = "en") -> Reranker:
        return self._load("reranker" if language == "en" else "multilingual_reranker", "classes", 384, Reranker)

    def answer_finder(self) -> AnswerFinder:
        return self._load("answer_finder", "span", 384, AnswerFinder)

    def entailer(self) -> Entailer:
        return self._load("entailer", "classes", 510, Entailer)

    def _load(self, setting: str, head: "Head", max_tokens: int, job: Callable[[Encoder], Job]) -> Job:
        name = getattr(self._settings, setting)
        with _loading:
            if setting not in self._failures:
                try:
                    return job(_encoder(converted(name, head, self._folder, self._on_progress), max_tokens))
                except (ModelError, OSError) as error:
                    self._failures[setting] = (
                        f"Cannot load {name}: {error}. Check the connection, or set `{setting}` to a model's folder."
                    )
        raise ModelError(self._failures[setting])
