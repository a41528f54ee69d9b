"""Chooses a model for a job and a language, and loads it when first needed."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from siftwell.errors import ModelError
from siftwell.models.download import UnreachableError
from siftwell.models.encoder import Encoder
from siftwell.models.hub import converted, is_converted
from siftwell.models.jobs import AnswerFinder, Embedder, Entailer, Reranker
from siftwell.records.events import OnProgress, ignore_progress
from siftwell.settings.models import ModelSettings

if TYPE_CHECKING:
    from siftwell.models.graph import Head

Job = TypeVar("Job")

_MULTILINGUAL_TOKENS = 128  # what the default was trained on

_loading = threading.Lock()


@cache
def _encoder(folder: Path, max_tokens: int, accelerator: str | None) -> Encoder:
    """One copy a process, however many engines there are."""
    return Encoder(folder, max_tokens, accelerator)


class Models:
    """Every method blocks, is safe to call from any thread, and raises `ModelError` if the model cannot be had."""

    def __init__(self, settings: ModelSettings, on_progress: OnProgress = ignore_progress) -> None:
        self._settings = settings
        self._on_progress = on_progress
        self._folder = (settings.model_folder or settings.cache_folder / "models").expanduser().absolute()
        self._folders: dict[tuple[str, str], Path] = {}
        self._failures: dict[tuple[str, str], str] = {}  # so that a batch waits only once for a dead hub

    def embedder(self, language: str = "en") -> Embedder:
        setting = "embedder" if language == "en" else "multilingual_embedder"
        name = getattr(self._settings, setting)
        tokens = self._settings.embed_tokens if language == "en" else _MULTILINGUAL_TOKENS
        return self._load(setting, "embedding", tokens, lambda encoder: Embedder(encoder, name))

    def rescorer(self) -> Embedder:
        """A larger embedder, for the few best passages."""
        return self._load("rescorer", "embedding", 224, lambda encoder: Embedder(encoder, self._settings.rescorer))

    def reranker(self, language: str = "en") -> Reranker:
        return self._load("reranker" if language == "en" else "multilingual_reranker", "classes", 384, Reranker)

    def answer_finder(self) -> AnswerFinder:
        return self._load("answer_finder", "span", 384, AnswerFinder)

    def entailer(self, language: str = "en") -> Entailer:
        setting = "entailer" if language == "en" else "multilingual_entailer"
        return self._load(setting, "classes", 510, lambda encoder: Entailer(encoder, getattr(self._settings, setting)))

    def _load(self, setting: str, head: "Head", max_tokens: int, job: Callable[[Encoder], Job]) -> Job:
        name = getattr(self._settings, setting)
        with _loading:
            if (setting, name) not in self._failures:
                try:
                    if (setting, name) not in self._folders:
                        proxy = self._settings.proxy.get_secret_value() if self._settings.proxy else None
                        self._folders[setting, name] = converted(name, head, self._folder, self._on_progress, proxy)
                    return job(_encoder(self._folders[setting, name], max_tokens, self._settings.accelerator))
                except UnreachableError as error:
                    self._failures[setting, name] = f"Cannot load the `{setting}` {name}. {error}"
                except (ModelError, OSError) as error:
                    self._failures[setting, name] = (
                        f"Cannot load {name}: {error}. Check the connection, or set `{setting}` to a model's folder."
                    )
        raise ModelError(self._failures[setting, name])


class _ModelsAtHand(Models):
    def _load(self, setting: str, head: "Head", max_tokens: int, job: Callable[[Encoder], Job]) -> Job:
        if not is_converted(getattr(self._settings, setting), head, self._folder):
            raise ModelError("it would have to be downloaded")
        return super()._load(setting, head, max_tokens, job)


def load_ahead(settings: ModelSettings, language: str) -> threading.Thread:
    """Load a question's models on another core, while this one still imports. Faults are left for the run to meet."""

    def load() -> None:
        models = _ModelsAtHand(settings)
        with suppress(ModelError, OSError):
            models.embedder(language)
            models.reranker(language)
            if language == "en":
                models.rescorer()
                models.answer_finder()

    thread = threading.Thread(target=load, name="siftwell-loading")
    thread.start()
    return thread
