"""Chooses a model for a job and a language, and loads it when first needed."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from siftwell.errors import ModelError
from siftwell.models import local
from siftwell.models.calibration import ScaledEmbedder, ScaledReranker
from siftwell.models.download import UnreachableError
from siftwell.models.encoder import CORES, Encoder
from siftwell.models.hub import converted, is_converted
from siftwell.models.jobs import Embedder, Entailer, Reranker
from siftwell.models.loaded import loaded
from siftwell.models.prefixes import prefixes
from siftwell.records.events import OnProgress, ignore_progress
from siftwell.settings.models import ModelSettings, served

if TYPE_CHECKING:
    from siftwell.models.graph import Head
    from siftwell.models.served import ServedModel

Job = TypeVar("Job")

_MULTILINGUAL_TOKENS = 128  # what the default was trained on
_TRUSTED_SECONDS = 60  # after which a server is asked again whether it still has the same model
_DEFAULTS = {setting: field.default for setting, field in ModelSettings.model_fields.items()}

_loading = threading.Lock()


class Models:
    """Every method blocks, is safe to call from any thread, and raises `ModelError` if the model cannot be had.

    Ask for a model each time that it is needed: that is quick, and one that nobody holds is let go when idle.
    """

    def __init__(self, settings: ModelSettings, on_progress: OnProgress = ignore_progress) -> None:
        self._settings = settings
        self._on_progress = on_progress
        self._folder = (settings.model_folder or settings.cache_folder / "models").expanduser().absolute()
        self._folders: dict[str, Path] = {}
        self._failures: dict[str, str] = {}  # so that a batch waits only once for a dead hub
        self._servers: dict[str, ServedModel] = {}
        self._served: dict[str, tuple[float, Any]] = {}
        self._serving = threading.Lock()

    def embedder(self, language: str = "en") -> Embedder:
        setting = "embedder" if language == "en" else "multilingual_embedder"
        name = getattr(self._settings, setting)

        def on_server(server: "ServedModel") -> ScaledEmbedder:
            embedder = ScaledEmbedder(name, server.vectors, self._prefixes(setting, {}), server.batch_size)
            embedder.calibrate(self._folder / "scales")
            return embedder

        def in_process(encoder: Encoder) -> ScaledEmbedder:
            chosen = self._prefixes(setting, encoder.config.get("prompts", {}))
            embedder = ScaledEmbedder(name, partial(local.vectors, encoder), chosen, 8 * CORES)
            if name == _DEFAULTS["embedder"]:
                embedder.dimensions = encoder.config["hidden_size"]
            else:
                embedder.calibrate(self._folder / "scales")
            if name == _DEFAULTS[setting]:  # it is pinned
                embedder.identity = name
            return embedder

        if served(name):
            return self._serve(setting, on_server)
        tokens = self._settings.embed_tokens if language == "en" else _MULTILINGUAL_TOKENS
        return self._load(setting, "embedding", tokens, in_process)

    def reranker(self, language: str = "en") -> Reranker:
        setting = "reranker" if language == "en" else "multilingual_reranker"
        name = getattr(self._settings, setting)

        def scaled(reranker: ScaledReranker) -> ScaledReranker:
            if name != _DEFAULTS["reranker"]:
                reranker.calibrate(self._folder / "scales")
            return reranker

        if served(name):
            return self._serve(setting, lambda server: scaled(ScaledReranker(name, server.scores)))
        return self._load(
            setting, "classes", 384, lambda encoder: scaled(ScaledReranker(name, partial(local.scores, encoder)))
        )

    def entailer(self, language: str = "en") -> Entailer:
        setting = "entailer" if language == "en" else "multilingual_entailer"
        return self._load(setting, "classes", 510, partial(local.LocalEntailer, name=getattr(self._settings, setting)))

    def _prefixes(self, setting: str, prompts: dict[str, str]) -> tuple[str, str]:
        settings = self._settings
        name = getattr(settings, setting)
        query, passage = prefixes(name, prompts)
        if name == _DEFAULTS[setting]:  # the settings are for a model that the user chose
            return query, passage
        return (
            query if settings.query_prefix is None else settings.query_prefix,
            passage if settings.passage_prefix is None else settings.passage_prefix,
        )

    def _serve(self, setting: str, job: Callable[["ServedModel"], Job]) -> Job:
        from siftwell.models.served import ServedModel

        with self._serving:
            if setting not in self._servers:
                self._servers[setting] = ServedModel(setting, self._settings)
            server = self._servers[setting]
            server.check_resting()
            if setting not in self._served or time.monotonic() > self._served[setting][0]:
                try:
                    self._served[setting] = time.monotonic() + _TRUSTED_SECONDS, job(server)
                except (ModelError, OSError) as error:
                    server.check_resting()  # its own failure is already worded
                    raise server.failed(str(error)) from error
            found: Job = self._served[setting][1]
            return found

    def _load(self, setting: str, head: "Head", max_tokens: int, job: Callable[[Encoder], Job]) -> Job:
        settings = self._settings
        name = getattr(settings, setting)
        with _loading:
            if setting not in self._failures:
                try:
                    if setting not in self._folders:
                        proxy = settings.proxy.get_secret_value() if settings.proxy else None
                        self._folders[setting] = converted(name, head, self._folder, self._on_progress, proxy)
                    where = self._folders[setting], max_tokens, settings.accelerator
                    key = (*where, setting, settings.query_prefix, settings.passage_prefix)
                    return loaded(key, lambda: job(Encoder(*where)), None if setting.endswith("entailer") else head)
                except UnreachableError as error:
                    self._failures[setting] = f"Cannot load the `{setting}` {name}. {error}"
                except (ModelError, OSError) as error:
                    self._failures[setting] = (
                        f"Cannot load {name}: {error}. Check the connection, or set `{setting}` to a model's folder."
                    )
        raise ModelError(self._failures[setting])


class _ModelsAtHand(Models):
    def _serve(self, setting: str, job: Callable[["ServedModel"], Job]) -> Job:
        raise ModelError("there is nothing to load")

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

    thread = threading.Thread(target=load, name="siftwell-loading")
    thread.start()
    return thread
