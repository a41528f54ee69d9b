"""Keeps indexes loaded from one engine to the next, in a process that runs many commands."""

from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from siftwell.records.places import Place
from siftwell.settings.index import IndexSettings
from siftwell.settings.models import ModelSettings

if TYPE_CHECKING:
    from siftwell.index.folder import FolderLibrary

_MOST_KEPT = 16
_SHAPING = (IndexSettings.model_fields.keys() | ModelSettings.model_fields.keys()) - {"within"}


@dataclass(frozen=True)
class Opened:
    place: Place
    directory: Path  # the working directory, from which the place and the settings' paths lead
    settings: IndexSettings
    library: "FolderLibrary"
    version: object  # of the files of its index, before it was loaded

    @property
    def is_unfinished(self) -> bool:
        vectors = self.library.state and self.library.state[1]
        return self.library.has_more_to_fetch or bool(vectors and len(vectors.missing))

    @property
    def is_gone(self) -> bool:
        return not (self.directory / self.library.home).exists()


class KeptIndexes:
    def __init__(self) -> None:
        self._kept: dict[object, Opened] = {}
        self._lately: list[Opened] = []

    def adopt(self, place: Place, library: "FolderLibrary", settings: IndexSettings) -> None:
        """Give a new library what an equal one had loaded, unless any process has written to the index since."""
        opened = Opened(place, Path.cwd(), settings, library, library.stored_version())
        key = opened.directory, library.name, library.home, settings.model_dump_json(include=_SHAPING)
        if (earlier := self._kept.pop(key, None)) and earlier.version == opened.version:
            library.continue_from(earlier.library)
        self._kept[key] = opened
        self._lately.append(opened)

    def end_of_command(self) -> list[Opened]:
        """The libraries that the command opened. Those that were used longest ago, or deleted, are let go."""
        self._kept = {key: opened for key, opened in list(self._kept.items())[-_MOST_KEPT:] if not opened.is_gone}
        lately, self._lately = self._lately, []
        return lately


kept_indexes: ContextVar[KeptIndexes | None] = ContextVar("kept_indexes", default=None)
