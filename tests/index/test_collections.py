import asyncio
import gzip
import json
import shutil
import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import siftwell
from siftwell.api.collections import Collections, keep_current
from siftwell.api.engine import Engine
from siftwell.api.searching import search_with
from siftwell.api.serving.confined import served_opener, verify_served
from siftwell.api.serving.service import open_service
from siftwell.cli import app
from siftwell.errors import InputError, ReadError
from siftwell.records.places import parse_place, spelled
from siftwell.settings.loading import load_settings

FIXTURES = Path(__file__).parents[1] / "fixtures"
KETTLE = "# Kettle\n\nDescale the kettle with citric acid once a month.\n"
OVEN = "# Oven\n\nClean the oven with baking soda once a season.\n"
BOILER = "# Boiler\n\nThe boiler is serviced by Hartley and Sons every October.\n"


@pytest.fixture(autouse=True)
def files(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write({"notes/kettle.md": KETTLE, "notes/oven.md": OVEN, "notes/logo.xcf": b"\0", "boiler.md": BOILER})


def command(*arguments):
    return CliRunner().invoke(app, ["collection", *arguments], catch_exceptions=False).stdout


def with_collections(work):
    async def run():
        async with Engine(load_settings()) as engine:
            return await work(Collections(engine))

    return asyncio.run(run())


def found(query, *within):
    return [Path(result["doc_id"]).name for result in siftwell.search(query, within=within)["results"]]


def test_a_collection_is_searched_by_its_name_from_any_folder(tmp_path, monkeypatch):
    assert "3 indexed, 1 skipped" in command("add", "My House", "notes", "boiler.md")
    monkeypatch.chdir("notes")
    assert found("who services the boiler", "@my house")[0] == "boiler.md"
    assert found("descale", "@My House")[0] == "kettle.md"
    [listed] = json.loads(command("list", "--format", "json"))
    assert (listed["name"], listed["places"]) == ("My House", [str(tmp_path / "notes"), str(tmp_path / "boiler.md")])
    assert f"skipped  {tmp_path}/notes/logo.xcf (its type is not read)" in command("list", "my house")

    command("remove", "my house", "../boiler.md")
    assert "boiler.md" not in found("boiler", "@my house")
    command("remove", "my house")
    assert command("list") == ""
    assert (tmp_path / "notes/kettle.md").read_text() == KETTLE


def test_a_small_place_competes_with_a_large_one_on_equal_terms(write):
    write({f"many/{n}.md": f"# Room {n}\n\nThe radiator of room {n} has a valve.\n" for n in range(30)})
    write({"many/0.md": "# Hall\n\nThe coats hang beside the boiler.\n"})
    command("add", "house", "many", "boiler.md", "notes/oven.md")
    hits = siftwell.search("boiler serviced", within="@house", embed_at_once=0, embed_seconds=0)["results"]
    assert [Path(hit["doc_id"]).name for hit in hits[:2]] == ["boiler.md", "0.md"]


def test_chosen_documents_are_found_however_far_down_they_rank(write, tmp_path):
    write({f"notes/more/{n}.md": f"# Kettle {n}\n\nDescale, descale the kettle once a month.\n" for n in range(8)})
    command("add", "house", "notes", "boiler.md")
    chosen = [f"@house:{tmp_path}/notes/oven.md", f"@house:{tmp_path}/boiler.md"]
    results = siftwell.search(
        "descale the kettle with baking powder each month", within=chosen, index_depth=1, results_per_query=1
    )
    assert [Path(result["doc_id"]).name for result in results["results"]] == ["oven.md"]
    assert len(found("kettle", f"@house:{tmp_path}/notes/more/")) == 8
    with pytest.raises(InputError, match="has no document"):
        found("kettle", "@house:/nowhere.md")
    with pytest.raises(InputError, match="has none of the 2 chosen documents"):
        siftwell.search("kettle", within=["@house:/nowhere.md", "@house:/gone.md"])


def test_a_removed_document_stays_on_disk_and_comes_back_when_added(tmp_path):
    command("add", "house", "notes")
    command("remove", "house", "notes/kettle.md")
    assert found("descale the kettle", "@house") == ["oven.md"]
    assert found("descale the kettle", "notes")[0] == "kettle.md"
    command("add", "house", "notes/kettle.md")
    assert found("descale the kettle", "@house") == ["kettle.md", "oven.md"]


def test_uploads_are_deleted_with_their_index(home):
    async def work(collections):
        collections.create("post")
        folder = collections.uploads("post")
        (folder / "in").mkdir()
        (folder / "in/boiler.md").write_text(BOILER)
        (folder / "broken.docx").write_text("not a document")
        assert {one.state for one in (await collections.documents("post")).documents} == {"waiting"}
        await collections.update("post")
        broken, boiler = (await collections.documents("post")).documents
        assert (boiler.state, boiler.title, broken.state) == ("indexed", "Boiler", "skipped")
        assert broken.cause
        await collections.remove_document("post", boiler.doc_id)
        assert [path.name for path in folder.iterdir()] == ["broken.docx"]
        await collections.remove("post")
        assert not folder.exists()

    with_collections(work)
    assert not list((home / "cache/indexes").iterdir())


def test_a_collection_is_deleted_while_it_is_being_indexed(home):
    indexing, deleting = threading.Event(), threading.Event()

    def hold_up(progress):
        indexing.set()
        deleting.wait(60)

    async def work():
        async with Engine(load_settings(), hold_up) as engine:
            collections = Collections(engine)
            collections.create("post")
            (collections.uploads("post") / "boiler.md").write_text(BOILER)
            update = asyncio.create_task(collections.update("post"))
            await asyncio.to_thread(indexing.wait, 60)
            removal = asyncio.create_task(collections.remove("post"))
            ended_early, _ = await asyncio.wait([removal], timeout=0.2)
            deleting.set()
            assert not ended_early
            await asyncio.wait([update])
            await removal

    asyncio.run(work())
    assert not list((home / "cache/indexes").iterdir())


def test_a_deleted_uploads_text_leaves_the_disk_and_the_rest_is_found_as_before(home, monkeypatch):
    secret = "qzxjvkwpf"  # its own term, and too odd to be compressed
    monkeypatch.setenv("SIFTWELL_RERANK_PASSAGES", "0")

    def on_disk():
        return any(secret.encode() in file.read_bytes() for file in (home / "cache").rglob("*") if file.is_file())

    async def work(collections):
        collections.create("post")
        folder = collections.uploads("post")
        (folder / "safe.md").write_text(f"# Safe\n\nThe safe opens to {secret}, which is never written down.")
        for number in range(12):
            (folder / f"kitchen-{number}.md").write_text(f"{KETTLE}\n## Shelf {number}\n\n{OVEN}")
        (folder / "boiler.jsonl").write_text('{"id": "b", "text": "Hartley services it."}\n{"text": "In October."}')
        await collections.update("post")
        assert on_disk()
        await collections.remove_document("post", str(folder / "safe.md"))

    with_collections(work)
    assert not on_disk()
    listing = siftwell.search("Hartley", within="@post", embedder="./none")
    assert ([result["doc_id"] for result in listing["results"]], listing["notes"]) == (["b"], [])
    assert siftwell.search("kitchen shelf 7", within="@post", embedder="./none")["results"][0]["doc_id"].endswith(
        "-7.md"
    )


def test_a_place_that_is_gone_is_reported_and_the_others_answer(tmp_path):
    command("add", "house", "notes", "boiler.md")
    (tmp_path / "boiler.md").unlink()
    listing = siftwell.search("descale", within="@house")
    assert listing["results"]
    assert [problem["where"] for problem in listing["problems"]] == [str(tmp_path / "boiler.md")]


def test_two_corpora_may_use_one_id(write):
    write({"a.jsonl": [{"id": "1", "text": "Otters eat fish."}], "b.jsonl": [{"id": "1", "text": "Owls eat mice."}]})
    command("add", "zoo", "a.jsonl", "b.jsonl")

    async def texts():
        async with Engine(load_settings(within="@zoo")) as engine:
            results = (await search_with(engine, "eat"))["results"]
            return {(await engine.sources[0].document(result["doc_id"])).text for result in results}

    assert asyncio.run(texts()) == {"Otters eat fish.", "Owls eat mice."}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("add", "a/b", "notes"), "A collection's name"),
        (("add", "new", "missing"), "no file or folder"),
        (("add", "new", "@house"), "cannot hold another"),
        (("remove", "hose"), "Did you mean @house"),
        (("remove", "house", "boiler.md"), "has no document"),
    ],
)
def test_a_wrong_call_changes_nothing(arguments, message):
    async def add(collections):
        collections.add("house", ["notes"])

    with_collections(add)
    before = command("list")
    with pytest.raises(InputError, match=message):
        command(*arguments)
    assert command("list") == before


def test_a_folder_whose_name_begins_with_an_at_sign_is_still_a_folder(write):
    write({"@types/boiler.md": BOILER})
    assert found("boiler", "@types") == ["boiler.md"]
    command("add", "types", "notes")
    assert found("boiler", "./@types") == ["boiler.md"]
    assert "boiler.md" not in found("boiler", "@types")


@given(st.text("@:/.ahtps ", min_size=1), st.booleans())
def test_a_place_survives_being_saved(text, as_path):
    place = Path(text) if as_path else parse_place(text)
    assert parse_place(spelled(place)) == place


def test_a_server_offers_collections_unless_it_is_confined(tmp_path):
    command("add", "house", "notes", "boiler.md")
    boiler = str(tmp_path / "boiler.md")

    async def serve():
        async with open_service(load_settings()) as service:
            report = await service.ask("Who services the boiler?", sources=[f"@house:{boiler}"]).report()
            assert [source.doc_id for source in report.sources] == [boiler]
            assert service.catalog.searched_by(service.runs.setup(report.run_id)) == [f"@house:{boiler}"]
            assert (await verify_served(service, report.run_id, live=True)).ok
            assert "Hartley" in (await served_opener(service.catalog)(boiler)).document.text
        async with open_service(load_settings(within="notes")) as service:
            with pytest.raises(InputError, match="no source '@house'"):
                service.catalog.engine_for(["@house"])
            with pytest.raises(ReadError):
                await served_opener(service.catalog)(boiler)
        return report.run_id

    run_id = asyncio.run(serve())
    assert siftwell.verify(run_id, live=True).ok
    (tmp_path / "boiler.md").write_text(BOILER.replace("Hartley", "Ogden"))
    assert not siftwell.verify(run_id, live=True).ok


def test_changes_are_indexed_without_a_question(write, monkeypatch):
    monkeypatch.setattr("siftwell.api.collections._SECONDS_BETWEEN_LOOKS", 0.02)

    async def run():
        async with Engine(load_settings()) as engine, asyncio.timeout(60):
            collections = Collections(engine)
            collections.add("house", ["notes"])

            async def until_indexed(count):
                while sum(one.state == "indexed" for one in (await collections.documents("house")).documents) != count:  # noqa: ASYNC110
                    await asyncio.sleep(0.05)

            keeping = asyncio.create_task(
                keep_current(lambda: engine.libraries.open(["@house"]), lambda: asyncio.sleep(0))
            )
            await until_indexed(2)
            write({"notes/boiler.md": BOILER})
            await until_indexed(3)
            keeping.cancel()

    asyncio.run(run())


def test_a_store_of_version_3(home):
    (home / "siftwell.db").write_bytes(gzip.decompress((FIXTURES / "store-3.db.gz").read_bytes()))

    async def get(collections):
        return collections.get("küche")

    collection = with_collections(get)
    assert (collection.name, collection.places) == ("Küche", (Path("/srv/recipes"), "https://docs.example.org/guide/"))
    assert collection.removed.keys() == {"/srv/recipes/draft.md"}
    assert len(siftwell.history()) == 3


def test_a_removed_document_stays_out_wherever_it_moves_and_can_be_put_back(write, tmp_path):
    write({"notes/2025/pay.md": "# Pay\n\nAnn earns 5,000 euros.", "notes/copy.md": "# Pay\n\nAnn earns 5,000 euros."})
    command("add", "house", "notes")
    command("remove", "house", "notes/2025/pay.md")
    assert found("earns", "@house")[0] == "copy.md"
    Path("notes/copy.md").unlink()

    Path("notes/2025").rename("notes/old")
    write({"notes/old/pay.new": "# Pay\n\nAnn earns 6,000 euros."})  # as an editor saves
    Path("notes/old/pay.new").replace("notes/old/pay.md")
    assert "pay.md" not in found("earns", "@house")

    shutil.copytree("notes", "disk/papers")  # as a move to another drive
    shutil.rmtree("notes")
    command("add", "house", "disk/papers")
    report, pay = siftwell.ask("What does Ann earn?", within="@house"), str(tmp_path / "disk/papers/old/pay.md")
    assert pay not in [source.doc_id for source in report.sources]
    assert [file.path for file in report.skipped if "taken out" in file.reason] == [pay]
    assert f"removed  {pay}" in command("list", "house")

    command("add", "house", pay)
    assert found("earns", "@house")[0] == "pay.md"
    assert pay not in command("list")


def test_a_place_that_no_collection_holds_any_more_leaves_no_text_behind(home):
    for name in ("house", "flat"):
        command("add", name, "notes")
    command("remove", "house")
    assert list(home.rglob("*.store"))
    command("remove", "flat", "notes")
    assert list(home.rglob("*.store")) == []
