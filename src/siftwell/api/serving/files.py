"""Finding a cited file among those that a server searches. A run may be imported and name any path at all."""

import os
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from siftwell.api.engine import Engine
from siftwell.errors import ReadError, SiftwellError
from siftwell.index.site.library import SiteLibrary
from siftwell.records.places import file_path
from siftwell.report.links import is_file
from siftwell.saved.verifying import Unread


class ServedFiles:
    """Lists the folders when it is made, so make it in a thread."""

    def __init__(self, engine: Engine) -> None:
        self._listed: list[tuple[Path, Path, frozenset[str]]] = []
        self._sites: list[SiteLibrary] = []
        for library in engine.libraries.indexes(engine.settings.within, present_only=True):
            if isinstance(library, SiteLibrary):
                self._sites.append(library)
                continue
            try:
                paths = frozenset(library.listing().stamps)
            except SiftwellError:
                paths = frozenset()
            root = library.path if library.path.is_dir() else library.path.parent
            self._listed.append((library.path, root, paths))

    def read(self, url: str) -> bytes:
        """The file as it is today, or a site's page as it was fetched. Raises ReadError."""
        try:
            if site := next((site for site in self._sites if site.holds(url)), None):
                return site.load(url).data
            path = self.locate(url) if is_file(url) else Unread("only its text was kept")
            if isinstance(path, Unread):
                raise ReadError(path.cause)
            return path.read_bytes()
        except OSError as error:
            raise ReadError(str(error.strerror)) from None

    def locate(self, url: str, *, by_name: bool = True) -> Path | Unread:
        path = file_path(url)
        holders = [listed for listed in self._listed if path.is_relative_to(listed[0]) and ".." not in path.parts]
        if any(path.relative_to(root).as_posix() in paths for _, root, paths in holders):
            return path
        if any(paths for _, _, paths in holders) and not os.path.lexists(path):
            return Unread("the file no longer exists", gone=True)
        # The folder has moved, or is another person's copy: the longest end of the path that is found decides.
        parts = () if holders or not by_name else PurePosixPath(unquote(urlsplit(url).path)).parts[1:]
        for end in ("/".join(parts[start:]) for start in range(len(parts))):
            for _, root, paths in self._listed:
                if end in paths:
                    return root / end
        return Unread("the file is not among those that this server searches")
