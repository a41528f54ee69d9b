"""Collections, uploads and the choice of a model, over REST."""

import asyncio
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftwell.api.engine import Engine
from siftwell.api.model_choice import with_model
from siftwell.api.serving.catalog import SourceCatalog
from siftwell.api.serving.service import open_service
from siftwell.api.serving.uploads import Uploads, parts_of
from siftwell.errors import InputError
from siftwell.settings.loading import load_settings
from siftwell.web.collections import get_collection
from tests.support.pdfs import make_pdf
from tests.support.samples import zipped
from tests.support.server import Response, Server
from tests.web.serving import ANSWER, QUESTION, SECRET, indexed, model_server, started

KEY = "sk-a-key-for-this-test"


@pytest.fixture
def path(workspace, request):
    name = workspace.post("/api/collections", json={"name": request.node.originalname, "adapt": True}).json()["name"]
    yield f"/api/collections/{name}"
    workspace.delete(f"/api/collections/{name}")


def put(workspace, path, name, content, **query):
    return workspace.put(f"{path}/files", params={"path": name, **query}, content=content)


def test_a_zip_file_that_is_uploaded_is_read(workspace, path):
    assert put(workspace, path, "wiki.zip", zipped({"Lens.md": ANSWER})).is_success
    (document,) = indexed(workspace, path.rpartition("/")[2])["documents"]
    assert (document["name"], document["state"]) == ("wiki.zip", "indexed")


def test_an_upload_is_indexed_replaced_and_deleted_with_its_collection(workspace, path):
    assert put(workspace, path, "a/café.md", b"# Old\n\nNothing yet.").json()["replaced"] is False
    assert (
        put(workspace, path, "a/café.md", f"# Lens\n\n{ANSWER}".encode(), if_exists="replace").json()["replaced"]
        is True
    )
    name = path.rpartition("/")[2]
    (document,) = indexed(workspace, name)["documents"]
    assert (document["name"], document["title"]) == ("a/café.md", "Lens")
    assert [workspace.get(path, params={"search": words}).json()["matching"] for words in ("CAFE lens", "tea")] == [
        1,
        0,
    ]
    assert {"name": f"@{name}", "kind": "collection"}.items() < workspace.get("/api/server").json()["sources"][
        -1
    ].items()
    assert workspace.delete(path).status_code == 204
    assert (workspace.get(path).status_code, Path(document["doc_id"]).exists()) == (404, False)


def test_uploads_keep_to_their_limits_and_leave_nothing_when_refused(workspace, path):
    for content in (bytes(210_000), iter([bytes(110_000)] * 2)):
        assert "0.2 MB" in put(workspace, path, "large.bin", content).json()["message"]
    assert [put(workspace, path, name, bytes(190_000)).status_code for name in ("a.bin", "a.bin", "b.bin")] == [
        200,
        200,
        413,
    ]
    for name in (
        "../up.md",
        "/up.md",
        "a/../../up.md",
        "..\\up.md",
        ".gitignore",
        "a.bin/b.md",
        "x" * 300,
        "a\0.md",
        "",
    ):
        assert put(workspace, path, name, b"Text").status_code == 400, name
    assert [file.name for file in (workspace.home / "uploads").rglob("*") if file.is_file()] == ["a.bin"]


@given(st.text(st.sampled_from("./\\ a:~\n\0é"), max_size=12))
def test_no_name_leads_out_of_the_collection(name):
    try:
        parts = parts_of(name)
    except InputError:
        return
    assert PurePosixPath("top", *parts).parts == ("top", *parts)
    assert ".." not in parts


def test_only_the_owner_names_a_path_or_a_model(workspace, path, notes):
    for headers in ({"Forwarded": "for=192.0.2.7"}, {"X-Forwarded-For": "192.0.2.7"}):
        for reply in (
            workspace.post(f"{path}/members", json={"place": str(notes)}, headers=headers),
            workspace.post(f"{path}/members", json={"place": notes.as_uri()}, headers=headers),
            workspace.post(f"{path}/members", json={"place": workspace.address}, headers=headers),
            workspace.put("/api/model", json={"llm": None}, headers=headers),
            workspace.get("/api/model", headers=headers),
        ):
            assert (reply.status_code, reply.json()["error"]) == (403, "forbidden")
    assert workspace.post(f"{path}/members", json={"place": "notes"}, headers=workspace.owner).status_code == 400
    assert workspace.post(f"{path}/members", json={"place": f'"{notes}"'}, headers=workspace.owner).status_code == 200

    garden, lighthouse = indexed(workspace, path.rpartition("/")[2])["documents"]
    hidden = workspace.post(f"/api/app{path[4:]}/page", json={"doc_id": str(notes / ".safe.md")})
    assert (hidden.status_code, SECRET in hidden.text) == (422, False)
    assert workspace.delete(f"{path}/documents", params={"doc_id": garden["doc_id"]}).status_code == 204
    assert (workspace.get(path).json()["documents"], (notes / "garden.md").exists()) == ([lighthouse], True)
    assert workspace.delete(f"{path}/members", params={"place": str(notes)}).status_code == 204
    assert workspace.get(path).json()["indexed"] == 0


def test_a_server_that_was_given_its_sources_stays_confined(server):
    for reply in (server.post("/api/collections", json={"name": "New"}), server.put("/api/model", json={"llm": None})):
        assert (reply.status_code, "started with" in reply.json()["message"]) == (403, True)
    assert server.get("/api/collections").json() == []


def test_a_key_never_comes_back_out_and_a_run_that_it_fails_keeps_the_cause(workspace, path, monkeypatch):
    put(workspace, path, "lens.md", ANSWER.encode())
    with model_server("another-key") as model:
        choice = {"llm": "openai:small", "llm_url": model.url(""), "llm_key": KEY}
        replies = [
            workspace.put("/api/model", json=choice, headers=workspace.owner),
            workspace.post("/api/model/try", json=choice, headers=workspace.owner),
            workspace.put("/api/model", json=choice | {"llm": 7}, headers=workspace.owner),
            workspace.post("/api/ask", json={"question": QUESTION, "sources": [f"@{path.rpartition('/')[2]}"]}),
            workspace.get("/api/model", headers=workspace.owner),
        ]
    assert [reply.status_code for reply in replies] == [200, 400, 400, 400, 200]
    assert not any(KEY in reply.text for reply in replies)
    assert not any(KEY.encode() in file.read_bytes() for file in workspace.home.glob("siftwell.*"))

    async def after_a_restart():
        async with open_service(load_settings()) as service:
            return service.settings, service.runs.report("last")

    monkeypatch.setenv("SIFTWELL_HOME", str(workspace.home))
    settings, report = asyncio.run(after_a_restart())
    workspace.put("/api/model", json={"llm": None}, headers=workspace.owner)
    assert (settings.llm, settings.llm_url, settings.llm_key) == ("openai:small", choice["llm_url"], None)
    assert (report.stop_reason, "401" in report.problems[-1].cause) == ("failed", True)


def test_a_key_is_kept_only_for_the_server_that_it_was_given_for():
    first = with_model(load_settings(), "openai:small", "http://one.example", KEY)
    later = [("openai:large", "http://one.example/"), ("openai:small", "http://two.example"), ("openai:small", None)]
    assert [bool(with_model(first, *choice).llm_key) for choice in later] == [True, False, False]


def test_a_site_is_taken_in_its_pdf_is_drawn_and_one_that_fails_says_why(workspace, path):
    name = path.rpartition("/")[2]
    index = f"<!doctype html><h1>Guide</h1><p>{ANSWER}</p><a href='lens.pdf'>More on the lens</a>"
    routes = {"/guide/": index, "/guide/lens.pdf": make_pdf([ANSWER]), "/shut/": Response("No", 403)}
    with Server(routes, "127.0.0.73") as site:
        for place in ("/guide/", "/shut/"):
            workspace.post(f"{path}/members", json={"place": site.url(place)}, headers=workspace.owner)
        collection = indexed(workspace, name)
        assert [one["name"] for one in collection["documents"]] == [site.url("/guide/"), site.url("/guide/lens.pdf")]
        assert [(one["where"], "403" in one["cause"]) for one in collection["problems"]] == [(site.url("/shut/"), True)]
        wanted = {"doc_id": site.url("/guide/lens.pdf"), "citations": [{"source_id": 1, "quote": ANSWER}]}
        assert len(workspace.post(f"/api/app/collections/{name}/pdf", json=wanted).json()["boxes"][0]) == 1


def test_a_listing_that_indexing_overtook_is_not_given_as_the_last_word(monkeypatch):
    async def listings(place):
        async with open_service(load_settings(sources=[])) as service:
            service.collections.add("shut", [place])
            service.indexer.update_soon("shut")
            documents = service.collections.documents

            async def slow_documents(name):
                held = await documents(name)
                await asyncio.gather(*service.indexer.tasks.values())
                return held

            monkeypatch.setattr(service.collections, "documents", slow_documents)
            return [await get_collection("shut", service) for _ in range(2)]

    with Server({"/shut/": Response("No", 403)}, "127.0.0.73") as site:
        overtaken, last = asyncio.run(listings(site.url("/shut/")))
    assert overtaken.indexing or overtaken.problems
    assert (last.indexing, ["403" in problem.cause for problem in last.problems]) == (None, [True])


def test_a_key_that_cannot_be_sent_is_the_callers_fault(workspace):
    with model_server(KEY) as model:
        body = {"provider": "openai", "llm_url": model.url(""), "llm_key": "clé"}
        reply = workspace.post("/api/model/list", json=body, headers=workspace.owner)
    assert (reply.status_code, model.paths) == (400, [])


def test_folders_and_sources_of_one_name_are_told_apart(tmp_path):
    folders = [tmp_path / owner / "work" / "notes" for owner in ("ann", "bob")]
    for folder in folders:
        folder.mkdir(parents=True)

    async def labels():
        sources = ["searxng=http://127.0.0.1:9/a", "searxng=http://127.0.0.1:9/b"]  # never asked
        async with Engine(load_settings(within=folders, sources=sources)) as engine:
            return list(SourceCatalog(engine).labels().values())

    ann, bob, first, second = asyncio.run(labels())
    assert (ann, bob, "/a" in first, "/b" in second) == ("ann/work/notes", "bob/work/notes", True, True)


def test_uploads_of_one_name_are_never_lost_unasked(workspace, path):
    with ThreadPoolExecutor() as threads:
        replies = list(threads.map(lambda text: put(workspace, path, "a.md", text), [b"First.", b"Second."]))
    assert sorted(reply.status_code for reply in replies) == [200, 409]
    kept = [put(workspace, path, "a.md", text, if_exists="keep_both") for text in (b"Second.", b"First.")]
    assert sorted(reply.json()["path"] for reply in kept) == ["a (2).md", "a.md"]
    documents = indexed(workspace, path.rpartition("/")[2])["documents"]
    assert sorted(Path(document["doc_id"]).read_text() for document in documents) == ["First.", "Second."]


def test_a_skipped_folder_of_an_upload_is_deleted_and_so_is_a_collection_in_mid_index(workspace, path):
    put(workspace, path, "app/node_modules/a/index.js", b"let a;")
    (folder,) = indexed(workspace, path.rpartition("/")[2])["left_out"]
    assert workspace.delete(f"{path}/documents", params={"doc_id": folder["doc_id"]}).status_code == 204
    assert workspace.get(path).json()["left_out"] == []

    for number in range(3):
        put(workspace, path, f"{number}.md", "".join(f"## {n}\n\nZqxbolt {number}.\n\n" for n in range(150)).encode())
    progress = (time.sleep(0.05) or workspace.get(path).json()["indexing"] for _ in range(400))
    assert any(step and step["total"] for step in progress)
    assert workspace.delete(path).status_code == 204
    folder = Path(folder["doc_id"]).parents[1]
    assert (folder.exists(), list(workspace.home.glob(f"cache/indexes/{folder.name}*"))) == (False, [])


def test_a_full_disk_is_said_once_and_deleting_frees_it(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mounted = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=5m small "$0" && exec "$@"', str(disk)]
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"], check=False).returncode:
        pytest.skip("no small disk can be made here")
    noise = random.Random(1)
    large = "\n\n".join(" ".join(noise.randbytes(5).hex() for _ in range(60)) for _ in range(4000))
    with started(disk, "serve", through=mounted, token="a-token-for-this-test") as server:
        path = "/api/collections/full"
        server.post("/api/collections", json={"name": "full"})
        put(server, path, "lens.md", ANSWER.encode())
        indexed(server, "full")
        assert put(server, path, "large.txt", large.encode()).status_code == 200
        collection = indexed(server, "full")
        assert [problem["cause"] for problem in collection["problems"]] == [
            "The disk is full, so the uploads cannot be indexed. Free some space."
        ]
        assert "disk is full" in put(server, path, "more.txt", large.encode()).json()["message"]

        index = next(Path(f"/proc/{server.process.pid}/root{disk}").glob("cache/indexes/*/keywords-*/"))
        written = index.stat().st_mtime_ns
        time.sleep(4)  # the server looks for changes every three seconds
        assert index.stat().st_mtime_ns == written

        (stuck,) = collection["left_out"]
        assert server.delete(f"{path}/documents", params={"doc_id": stuck["doc_id"]}).status_code == 204
        report = server.post("/api/ask", json={"question": QUESTION, "sources": ["@full"]}).json()
        assert (len(report["sources"]), report["problems"], server.get(path).json()["problems"]) == (1, [], [])


def test_what_a_killed_upload_left_goes_at_the_next_start_and_one_under_way_stays(home):
    async def upload_beside_a_new_server():
        async def content():
            yield b"Half "
            Uploads(load_settings())
            yield b"and half."

        return await uploads.save(folder, "a.md", content(), "refuse")

    (folder := home / "uploads" / "one").mkdir(parents=True)
    script = """import asyncio, os, sys, pathlib
from siftwell.api.serving.uploads import ServerSettings, Uploads
async def content():
    yield bytes(100_000)
    os._exit(9)
asyncio.run(Uploads(ServerSettings()).save(pathlib.Path(sys.argv[1]), "a.md", content(), "refuse"))"""
    assert subprocess.run([sys.executable, "-c", script, folder], check=False).returncode == 9
    assert list(folder.parent.glob(".partial-*"))
    uploads = Uploads(load_settings())
    assert list(folder.parent.iterdir()) == [folder]
    asyncio.run(upload_beside_a_new_server())
    assert (list(folder.parent.iterdir()), (folder / "a.md").read_text()) == ([folder], "Half and half.")
