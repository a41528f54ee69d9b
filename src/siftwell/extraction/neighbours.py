"""The files beside one, in a folder or an archive, from which an export takes names and references."""

import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

Place = Path | zipfile.Path
"""Where a file lies."""

_MOST_BYTES = 100_000_000


@dataclass(frozen=True, slots=True)
class Neighbour:
    """Equal to another as long as the file is unchanged, so that it can be the key of a cache."""

    stamp: tuple[str, int, int]
    place: Place = field(compare=False)

    def read(self) -> bytes:
        try:
            with self.place.open("rb") as file:
                return file.read(_MOST_BYTES)
        except (OSError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error):
            return b""


def folder_of(place: Place) -> Place:
    return cast(Place, place.parent)


def neighbour(place: Place) -> Neighbour | None:
    if not (place.exists() and place.is_file()):
        return None
    if isinstance(place, Path):
        status, is_linked = place.stat(), place.is_symlink() or place.parent.is_symlink()  # it may lead anywhere
        return None if is_linked else Neighbour((str(place), status.st_mtime_ns, status.st_size), place)
    member = place.root.getinfo(place.at)
    from siftwell.extraction.package import is_bounded  # lxml is slow to load

    return Neighbour((place.at, member.CRC, member.file_size), place) if is_bounded(member) else None
