import asyncio
import json

import pytest

from siftwell.index.libraries import open_libraries
from siftwell.records.results import Query
from siftwell.settings.loading import load_settings


class Opened:
    """A library, driven without an event loop."""

    def __init__(self, library, progress):
        self.library = library
        self.progress = progress

    def prepare(self):
        self.progress.clear()
        return asyncio.run(self.library.prepare())

    def complete(self, **options):
        self.progress.clear()
        return asyncio.run(self.library.complete(**options))

    def search(self, text, limit=30, **fields):
        return asyncio.run(self.library.search(Query(text, limit, **fields)))

    def ids(self, text, **fields):
        """The documents that hold a word of the text."""
        hits = self.search(text, **fields).hits
        return [hit.doc_id for hit in hits if any(match.keyword_score for match in hit.matches)]

    def document(self, doc_id):
        return asyncio.run(self.library.document(doc_id))

    @property
    def contents(self):
        return asyncio.run(self.library.current())[0].contents

    def done(self, verb):
        return max((step.done for step in self.progress if step.task.startswith(verb)), default=0)


@pytest.fixture
def opened(models, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def open_one(path, models=models, **settings):
        progress = []
        [library] = open_libraries(load_settings(within=[path], **settings), models, progress.append)
        return Opened(library, progress)

    return open_one


@pytest.fixture
def write(tmp_path):
    """Write files by relative path. A list becomes JSON Lines."""

    def write_files(files):
        for name, content in files.items():
            if isinstance(content, list):
                content = "".join(json.dumps(record) + "\n" for record in content)
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    return write_files
