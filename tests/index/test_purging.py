"""What is deleted, excluded or out of bounds is in no answer, and in no file of the index."""

import json
import shutil
import sqlite3
import zlib
from contextlib import closing, suppress

import pytest
import tantivy

import siftwell
from siftwell.errors import InputError
from siftwell.index.vectors import vector_files
from tests.support.server import Response, Server

NOTES = {f"notes/{word}.md": f"The {word} is kept in the shed." for word in ("ladder", "zqxhammer", "zqxspade")}


def traces(home, word):
    """The files that hold the word, be it packed or in passages that are only marked as deleted."""
    found = [file for file in home.rglob("*") if file.is_file() and word.encode() in file.read_bytes()]
    for meta in home.rglob("meta.json"):
        listed = json.loads(meta.read_bytes())["segments"]
        if len(list(meta.parent.glob("*.store"))) > len(listed) or any(segment["deletes"] for segment in listed):
            found.append(meta)
        if tantivy.Index.open(str(meta.parent)).searcher().terms_with_prefix("body", word[:-2]):
            found.append(meta.parent)
    for copy in home.rglob("pages-1.db"):
        with closing(sqlite3.connect(copy)) as db:
            bodies = [zlib.decompress(data) for (data,) in db.execute("SELECT data FROM bodies")]
        found += [copy for body in bodies if word.encode() in body]
    return found


def vectors(home):
    return sum(len(file.records()) for folder in home.glob("cache/indexes/*") for file in vector_files(folder))


@pytest.fixture
def notes(write, tmp_path):
    write(NOTES)
    return tmp_path / "notes"


def test_deleted_edited_ignored_and_excluded_text_leaves_every_index_of_the_folder(home, notes):
    (notes / "many.md").write_text("# One\n\nA zqxrake.\n\n# Two\n\nA hose.")
    (notes / "git.md").write_text("A zqxfork.")
    siftwell.build_index(notes)
    siftwell.build_index(notes, include=["*.md"])
    assert traces(home, "zqxhammer") and vectors(home) == 6

    (notes / "zqxhammer.md").unlink()
    (notes / "many.md").write_text("# One\n\nA broom.\n\n# Two\n\nA hose.")
    (notes / ".gitignore").write_text("git.md")
    siftwell.build_index(notes, exclude=["*spade*"])
    assert [traces(home, word) for word in ("zqxhammer", "zqxspade", "zqxrake", "zqxfork")] == [[]] * 4
    assert vectors(home) == 3
    assert siftwell.build_index(notes, include=["*.md"])[0].documents == 3


def test_a_question_clears_deleted_text_too_and_so_does_an_empty_or_missing_folder(home, notes):
    siftwell.build_index(notes)
    (notes / "zqxhammer.md").unlink()
    siftwell.search("ladder", within=[notes])
    assert (traces(home, "zqxhammer"), vectors(home)) == ([], 2)

    for file in notes.iterdir():
        file.unlink()
    with pytest.raises(InputError, match="no file to search"):
        siftwell.build_index(notes)
    assert (traces(home, "zqxspade"), vectors(home)) == ([], 0)

    (notes / "again.md").write_text("A zqxspade.")
    siftwell.build_index(notes)
    shutil.rmtree(notes)
    with pytest.raises(InputError, match="no file or folder"):
        siftwell.build_index(notes)
    assert traces(home, "zqxspade") == []


def test_a_page_that_is_gone_or_excluded_leaves_the_copy_of_its_site(home):
    def page(word, links=""):
        return f"<h1>Tools</h1><p>The {word} is kept in the shed, and is oiled each spring.{links}"

    links = "<a href=a>One</a> <a href=old/b>Two</a>"
    routes = {"/t/": page("ladder", links), "/t/a": page("zqxhammer"), "/t/old/b": page("zqxspade")}
    with Server(routes, "127.0.0.75") as site:
        options = {"requests_per_second": 500, "refresh": True}
        siftwell.build_index(site.url("/t/"), **options)
        packed = zlib.compress(routes["/t/a"].encode(), 3)
        assert traces(home, "zqxhammer") and vectors(home) == 3
        site.routes["/t/a"] = Response("Gone", 410)
        siftwell.build_index(site.url("/t/"), **options)
        assert (traces(home, "zqxhammer"), vectors(home)) == ([], 2)
        assert not any(packed in file.read_bytes() for file in home.rglob("pages-1.db*"))
        siftwell.build_index(site.url("/t/"), exclude=["old/"], **options)
    assert (traces(home, "zqxspade"), vectors(home)) == ([], 1)


def test_a_link_out_of_the_folder_is_named_and_not_read(home, notes, write, tmp_path):
    write({"outside/.ssh/passwords.txt": "The password of the shed is zqxsesame."})
    (notes / "shed.txt").symlink_to("../outside/.ssh/passwords.txt")
    for allowed in ([], [tmp_path / "outside"]):
        report = siftwell.ask("What is the password of the shed?", within=[notes], link_targets=allowed)
        assert [(file.path, "link" in file.reason) for file in report.skipped] == [(str(notes / "shed.txt"), True)]
    assert traces(home, "zqxsesame") == []


@pytest.mark.parametrize("leaves_a_folder", [False, True])
def test_the_embeddings_of_an_unplugged_subfolder_are_kept(home, notes, write, tmp_path, leaves_a_folder):
    write({f"disk/docs/{number}.md": f"Invoice {number} is for zqxtimber." for number in range(9)})
    (notes / "v1.2").symlink_to(tmp_path / "disk/docs")

    def index(**options):
        steps = []
        (done,) = siftwell.build_index(notes, link_targets=[tmp_path / "disk"], on_progress=steps.append, **options)
        return done.documents, any(step.task.startswith("Embedding") for step in steps)

    assert index() == (12, True)
    (tmp_path / "disk").rename(tmp_path / "away")
    if leaves_a_folder:
        (tmp_path / "disk/docs").mkdir(parents=True)
    assert [index(), index(rebuild=True), traces(home, "zqxtimber")] == [(3, False), (3, False), []]
    with suppress(FileNotFoundError):
        shutil.rmtree(tmp_path / "disk")
    (tmp_path / "away").rename(tmp_path / "disk")
    assert index() == (12, False)
    (notes / "v1.2").unlink()
    assert (index(), vectors(home)) == ((3, False), 3)
