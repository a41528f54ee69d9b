"""Finishes indexing the folders and sites that were asked about, one at a time, in a process of the lowest priority.

A process, because Linux does not give a thread its priority back, and questions use the same threads.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

assert sys.platform == "linux"

from siftwell.index.kept import Opened
from siftwell.settings.models import MODEL_SERVERS, ModelSettings

_LOWEST_PRIORITY = 19


class BackgroundEmbedding:
    def __init__(self) -> None:
        self._waiting: dict[Path, Opened] = {}  # by index; the worker has the first
        self._keys: dict[str, str] = {}  # of hosted embedders, for as long as there is work for them
        self._worker: subprocess.Popen[bytes] | None = None

    @property
    def pending(self) -> list[str]:
        return [str(opened.library.path) for opened in list(self._waiting.values())]

    def add(self, opened: Iterable[Opened]) -> None:
        for folder in opened:
            if folder.is_unfinished and folder.settings.embed_seconds:
                self._waiting.setdefault(folder.directory / folder.library.home, folder)
                self._keys |= _embedder_keys(folder.settings)

    def go_on(self) -> None:
        """A folder whose worker failed is dropped: its next question says what is lacking, and brings it back."""
        for home, folder in list(self._waiting.items()):
            if not folder.is_gone and self._at_work_on(folder):
                return
            self.pause()
            del self._waiting[home]
        self._keys.clear()

    def pause(self) -> None:
        """What was embedded so far is kept."""
        if self._worker:
            with suppress(OSError), self._worker:
                self._worker.kill()
            self._worker = None

    def _at_work_on(self, folder: Opened) -> bool:
        try:
            if self._worker is None:
                command = [sys.executable, "-P", "-m", "siftwell.cli.resident.embedding"]
                self._worker = subprocess.Popen(
                    command, stdin=subprocess.PIPE, cwd=folder.directory, start_new_session=True
                )
                assert self._worker.stdin
                pickle.dump((folder.settings, folder.place, self._keys), self._worker.stdin)
                self._worker.stdin.flush()
        except OSError:
            return False
        return self._worker.poll() is None


def _embedder_keys(settings: object) -> dict[str, str]:
    assert isinstance(settings, ModelSettings)  # an index is handed all the settings, and names only its own
    providers = {name.partition(":")[0].lower() for name in (settings.embedder, settings.multilingual_embedder) if name}
    variables = [variable for provider, (_, variable) in MODEL_SERVERS.items() if provider in providers]
    return {name: os.environ[name] for name in variables if name in os.environ}


def _end_with_the_resident() -> None:
    os.read(0, 1)
    os._exit(0)


def main() -> None:
    import asyncio

    from siftwell.api.engine import Engine

    settings, place, keys = pickle.load(sys.stdin.buffer)
    os.environ.update(keys)
    threading.Thread(target=_end_with_the_resident, daemon=True).start()

    async def complete() -> None:
        async with Engine(settings.model_copy(update={"refresh": False, "embed_at_once": sys.maxsize})) as engine:
            library = engine.libraries.member(place)
            # `complete` finishes a crawl. It also tries unreadable files again, under a lock that questions wait for.
            await (library.prepare() if isinstance(place, Path) else library.complete())

    asyncio.run(complete())


if __name__ == "__main__":
    os.nice(_LOWEST_PRIORITY)
    with suppress(OSError):  # where Linux shares time out by session, that is the priority which counts
        Path("/proc/self/autogroup").write_text(str(_LOWEST_PRIORITY))
    main()
