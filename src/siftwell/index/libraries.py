"""Opens the libraries that the settings name."""

from pathlib import Path
from typing import TYPE_CHECKING

from siftwell.errors import InputError
from siftwell.index.folder import FolderLibrary
from siftwell.records.events import OnProgress, ignore_progress
from siftwell.settings.index import IndexSettings

if TYPE_CHECKING:
    from siftwell.models.shelf import Models


def open_libraries(
    settings: IndexSettings, models: "Models", on_progress: OnProgress = ignore_progress
) -> list[FolderLibrary]:
    """One for each distinct path. Nothing is read until a library is prepared."""
    paths: dict[Path, Path] = {}
    for path in map(Path.expanduser, settings.within):
        if not path.exists():
            is_address = str(path).startswith(("http:", "https:"))
            advice = "Give a file or folder; `siftwell read` takes an address" if is_address else "Check the path"
            raise InputError(f"There is no file or folder {path}. {advice}.")
        if not path.is_dir() and not path.is_file():
            raise InputError(f"{path} is a pipe or a device, which cannot be indexed. Save it to a file first.")
        paths.setdefault(path.resolve(), path)
    return [FolderLibrary(path, settings, models, on_progress) for path in paths.values()]
