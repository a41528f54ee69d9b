import asyncio
import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from siftwell.errors import InputError, ReadError
from siftwell.index.catalog import Catalog
from siftwell.index.libraries import open_libraries
from siftwell.settings.loading import load_settings
from siftwell.sources.base import Library, SourceError
from tests.support.cli import siftwell

KETTLE = "# Kettle\n\n## Descaling\n\nBoil vinegar in it once a month.\n\n## Warranty\n\nIt lasts for two years.\n"
FIXTURES = Path(__file__).parents[1] / "fixtures"


def numbered(count):
    return [{"id": f"d{n}", "text": f"This is the entry that has code{n} in it."} for n in range(count)]


def test_changes_are_followed_and_only_new_text_is_embedded(opened, write, tmp_path):
    write({"notes/kettle.md": KETTLE, "notes/sub dir/bike.txt": "Oil the chain weekly.", "notes/a.xcf": "x"})
    notes = opened("notes")
    assert isinstance(notes.library, Library)
    assert notes.prepare().notes == ("notes: skipped a.xcf (its type is not read).",)
    assert notes.done("Embedding") == 3
    hit = notes.search("chain").hits[0]
    assert (hit.doc_id, hit.url) == ("notes/sub dir/bike.txt", (tmp_path / "notes/sub dir/bike.txt").as_uri())
    assert notes.document(hit.doc_id).text == "Oil the chain weekly."

    notes.prepare()
    assert not notes.progress

    write({"notes/kettle.md": KETTLE.replace("vinegar", "lemons!")})
    shutil.rmtree(tmp_path / "notes/sub dir")
    notes.prepare()
    assert notes.done("Embedding") == 1
    assert (notes.ids("lemons"), notes.ids("vinegar"), notes.ids("chain")) == (["notes/kettle.md"], [], [])
    with pytest.raises(ReadError):
        notes.document(hit.doc_id)

    notes.complete(rebuild=True)
    assert notes.done("Indexing") and not notes.done("Embedding")
    narrowed = opened(tmp_path / "notes", include=["k*"])
    narrowed.prepare()
    assert not narrowed.done("Embedding")


def test_bad_files_are_reported_on_every_run(opened, write, tmp_path):
    wall = "<html><body><p>Please log in to continue. We use cookies.</p></body></html>"
    write({"n/good.md": KETTLE, "n/bad.pdf": b"%PDF-1.4\nbroken", "n/wall.html": wall, "n/big.txt": "word " * 300_000})
    write({os.fsdecode(b"n/caf\xe9.txt"): "Espresso is strong.", "n/log.jsonl": [{"level": 1}] * 25})
    for _ in range(2):
        notes = opened("n", max_file_megabytes=1)
        readiness = notes.prepare()
        causes = {problem.where: problem.cause for problem in readiness.problems}
        assert causes.keys() == {"n/bad.pdf", "n/big.txt", "n/log.jsonl"}
        assert causes["n/log.jsonl"] == "15 more lines could not be read"
        assert readiness.notes == ("n: skipped wall.html (it has no main text).",)
        assert notes.ids("cookies") == []
        assert notes.document(*notes.ids("espresso")).text == "Espresso is strong."
    assert not notes.progress


def test_bad_paths(opened, write, tmp_path):
    write({"pictures/a.png": "x", "notes/a.md": "x", "bad.pdf": b"%PDF-1.4\nbroken"})
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="no file or folder nowhere"):
        opened("nowhere")
    with pytest.raises(InputError, match="empty has no file to search"):
        opened("empty").prepare()
    with pytest.raises(InputError, match=r"a\.png \(it is an image"):
        opened("pictures").prepare()
    with pytest.raises(InputError, match="--include"):
        opened("notes", include=["*.pdf"]).prepare()
    with pytest.raises(SourceError, match="No text could be read"):
        opened("bad.pdf").search("anything")


def test_an_edit_to_a_corpus_indexes_only_its_part(opened, write):
    records = [record | {"unused": "x" * 300} for record in numbered(4000)]  # large enough for other processes
    write({"c.jsonl": records})
    corpus = opened("c.jsonl", embed_seconds=0)
    corpus.prepare()
    before = {part.first for part in corpus.contents.parts}
    write({"c.jsonl": [*records[:2000], {"id": "new", "text": "Zebras."}, *records[2001:]]})
    corpus.prepare()
    assert len(before) > 3
    assert len(before - {part.first for part in corpus.contents.parts}) == 1
    assert (corpus.ids("zebra"), corpus.ids("code2000"), corpus.ids("code3999")) == (["new"], [], ["d3999"])


def test_ids_stay_distinct(opened, write):
    write({"n/a.jsonl": [{"id": 1, "text": "Apples."}, {"id": "1", "text": "Again."}, {"text": "Nameless \ud800."}]})
    write({"n/b.jsonl": [{"id": 1, "text": "Bananas."}]})
    notes = opened("n")
    assert [problem.cause[:25] for problem in notes.prepare().problems] == ["line 2 repeats the id '1'"]
    assert [notes.ids(word) for word in ("apples", "nameless", "bananas")] == [["1"], ["a.jsonl:3"], ["b.jsonl#1"]]
    assert notes.document("b.jsonl#1").text == "Bananas."


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_kill_beside_the_catalogs_commit_leaves_no_trace(opened, write, moment):
    write({"c.jsonl": numbered(3)})
    opened("c.jsonl").prepare()
    write({"c.jsonl": numbered(5)[1:]})
    script = f"""
import os
from siftwell.api.indexing import build_index
from siftwell.index.catalog import Catalog
change = Catalog.change
Catalog.change = lambda *given: ({moment == "after"} and change(*given), os._exit(9))
build_index("c.jsonl", embed=False)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 9
    corpus = opened("c.jsonl")
    assert sorted(corpus.ids("entry")) == ["d1", "d2", "d3", "d4"]
    assert len(asyncio.run(corpus.library.current())[0].keywords) == 4


def test_cancelled_work_is_kept_and_goes_on(opened, write, models):
    write({"c.jsonl": numbered(6000)})

    async def cancel_early():
        loop, task, cancelled = asyncio.get_running_loop(), asyncio.current_task(), threading.Event()

        def on_progress(step):
            if step.done:
                loop.call_soon_threadsafe(task.cancel)
                cancelled.wait()

        [library] = open_libraries(load_settings(within=["c.jsonl"], embed_seconds=0), models, on_progress)
        try:
            await library.prepare()
        finally:
            cancelled.set()

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancel_early())
    corpus = opened("c.jsonl", embed_seconds=0)
    [catalog] = corpus.library.home.rglob("catalog.db")
    assert 0 < len(Catalog(catalog).load()) < 6000
    assert corpus.contents.numbers.tolist() == list(range(6000))


def test_two_processes_at_once(opened, write):
    write({"c.jsonl": numbered(40)})
    command = [sys.executable, "-m", "siftwell", "index", "c.jsonl", "--format", "json", "-q"]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    for process in processes:
        said = json.loads(process.communicate()[0])
        assert (said["documents"], said["passages"], said["embedded"]) == (40, 40, 40)
    _, vectors = asyncio.run(opened("c.jsonl").library.current())
    assert len(vectors.file.records()) == 40


def test_the_command_refuses_wrong_calls(write, tmp_path):
    write({"a.md": KETTLE})
    for arguments, cause in ([], "Name a file"), (["a.md", "--to", "solr=http://127.0.0.1:1"], "opensearch=URL"):
        done = siftwell("index", *arguments, cwd=tmp_path)
        assert (done.returncode, cause in done.stderr) == (2, True)


def test_an_index_of_format_2_is_rebuilt(opened, tmp_path):
    shutil.copytree(FIXTURES / "index-2" / "notes", tmp_path / "notes")
    notes = opened("notes")
    shutil.copytree(FIXTURES / "index-2" / "index", notes.library.home)
    assert notes.prepare().notes == ()
    assert not list(notes.library.home.glob("keywords-2-*/"))
    document = notes.document(notes.ids("Bertha")[0])
    assert (document.names, document.links[0].target) == (("kettle", "Bertha"), "Vinegar")
    assert [block.kind for block in document.blocks] == ["heading", "field", "heading", "item", "header", "row"]


def test_an_index_of_format_1_is_rebuilt(opened, tmp_path):
    shutil.copytree(FIXTURES / "index-1" / "notes", tmp_path / "notes")
    notes = opened("notes")
    shutil.copytree(FIXTURES / "index-1" / "index", notes.library.home)
    assert notes.prepare().problems == ()
    assert notes.contents.next_number == len(notes.contents) == 4
    assert not list(notes.library.home.glob("keywords-1-*/"))
    match = notes.search("descaling").hits[0].matches[0]
    assert (match.passage.headings, match.passage.text) == (("Descaling",), "Boil vinegar in it once a month.")
    assert match.keyword_score > 0 and match.similarity > 0.3
    assert notes.document("notes/kettle.md").text.endswith("It lasts for two years.")
    assert notes.search("", names=("saturn",)).hits[0].doc_id == "p1"
