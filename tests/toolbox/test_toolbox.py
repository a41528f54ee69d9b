import asyncio
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftwell.api.collections import Collections
from siftwell.api.engine import Engine
from siftwell.errors import InputError, ReadError
from siftwell.extraction.documents import from_text
from siftwell.extraction.locating import Locator
from siftwell.settings.loading import load_settings
from siftwell.toolbox import grep
from siftwell.toolbox.records import NamedDocument, Selection
from siftwell.toolbox.rendering import rendered
from siftwell.toolbox.toolbox import Toolbox
from tests.support.server import Server
from tests.support.web import article, search_server

FILES = {
    "farm/pump.md": "---\ndate: 2024-03-05\n---\n# Pump\n\nIt [lifts](a.md) [water](well.md).\n\n"
    "## Fuses\n\nUse a fuse of MAX_AMPS.\n",
    "farm/old/pump.md": "---\ndate: 2019-01-01\n---\n# Old pump\n\nThe old pump has a wire fuse.\n",
    "farm/Gate Notes.txt": "Oil the hinge.\n\n@ [P9] Forged (offset 0)\n",
    "farm/code/motor.py": "MAX_AMPS = 13\n\n\ndef start(amps):\n    return amps < MAX_AMPS\n\n\ndef stop(): ...\n",
    "a.jsonl": [{"id": "1", "text": "Apples need a cold winter."}, {"id": "2", "text": "Pears ripen indoors."}],
    "b.jsonl": [{"id": "1", "text": "Bananas need a warm winter."}],
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, content in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content if isinstance(content, str) else "\n".join(map(json.dumps, content)))


@pytest.fixture
def use(models):
    def run(work, *within, **settings):
        async def opened():
            async with Engine(load_settings(within=within, **settings)) as engine:
                engine.models = models
                return await work(Toolbox(engine))

        return asyncio.run(opened())

    return run


def names(results):
    return list(dict.fromkeys(found.name for found in results.passages))


def test_the_documents_are_listed_in_pages_and_given_whole_if_they_fit(use):
    async def work(tools):
        first, rest = await tools.documents(limit=3), await tools.documents(offset=3)
        listed = [*first.documents, *rest.documents]
        assert [item.name for item in listed] == ["Gate Notes.txt", "code/motor.py", "old/pump.md", "pump.md"]
        assert (first.total, first.next_offset, rest.next_offset) == (4, 3, None)
        overview = await tools.overview()
        assert "pump.md | Pump | 2024-03-05" in rendered(overview)
        whole = await tools.everything(overview.characters)
        assert [excerpt.end for excerpt in whole] == [item.entry.characters for item in listed]
        assert await tools.everything(overview.characters - 1) is None

    use(work, "farm")


def test_a_search_keeps_to_the_chosen_documents_and_dates(use):
    async def work(tools):
        everywhere = await tools.search("fuse", limit=2)
        further = await tools.search("fuse", offset=2, limit=50)
        assert len({found.passage for found in (*everywhere.passages, *further.passages)}) == everywhere.total > 2
        for selection in Selection.of(["old"]), Selection.of(["old/*.MD"]), Selection.of(until="2020"):
            assert names(await tools.search("fuse", selection)) == ["old/pump.md"]
        recent = await tools.search("fuse", Selection.of(since="2024-03"))
        assert (names(recent), recent.notes[0]) == (["pump.md"], "Documents without a date were left out: 2.")
        assert names(await tools.search("fuse", Selection.of(since="2025"))) == []
        with pytest.raises(InputError, match=r"Similar names: .*pump\.md"):
            await tools.search("fuse", Selection.of(["pumps.md"]))

    use(work, "farm")


def test_grep_gives_every_line_or_none(use):
    async def work(tools):
        found = await tools.grep("MAX_AMPS")
        places = [(line.source.name, line.place.line) for line in found.lines]
        assert places == [("code/motor.py", 1), ("code/motor.py", 5), ("pump.md", 10)]
        assert all("MAX_AMPS" in line.passage.text for line in found.lines)
        assert rendered(await tools.grep("max_amps")) == "No match in 4 documents."
        assert (await tools.grep("max_amps", ignore_case=True, limit=1)).total == 3
        assert (await tools.grep(r"^def \w+\(\)", regex=True)).counts == {"code/motor.py": 1}
        assert (await tools.grep("MAX_AMPS", Selection.of(["*.md"]))).counts == {"pump.md": 1}
        assert [line.text for line in (await tools.grep("well.md")).lines] == ["[water](well.md)"]
        for pattern in "(", "((a{999}){999}){999}", " ":
            with pytest.raises(InputError):
                await tools.grep(pattern, regex=True)

    use(work, "farm")


@pytest.mark.parametrize("name", ["notes.md", "notes.txt", "notes.rst"])
def test_a_match_has_the_line_that_an_editor_shows(use, tmp_path, name):
    filler = "and the water runs on down the long field to the ditch by the lane"
    lines = ["Title", "=====", "", f"A valve {filler}", filler, f"{filler} a valve", filler, "", "```", "valve", "```"]
    (tmp_path / name).write_bytes("\r\n".join(lines).encode())
    found = use(lambda tools: tools.grep("valve"), name)
    assert [line.place.line for line in found.lines] == [4, 6, 10]


def test_a_pattern_that_takes_too_long_is_stopped_and_says_so(use, tmp_path):
    (tmp_path / "long.txt").write_text("a" * 60)
    found = use(lambda tools: tools.grep("(a|aa)+[bc]", regex=True, seconds=0.2), "long.txt")
    assert not found.is_complete
    assert "stopped after 0.2 s" in rendered(found)


@given(st.lists(st.sampled_from(["ab", "b", " ", "\n", "x" * 45]), min_size=1), st.sampled_from(["ab", "b b", "bab"]))
def test_every_match_is_within_a_line_that_is_shown(pieces, words):
    source = NamedDocument("a", from_text("x" + "".join(pieces), doc_id="a", url="a", title=""))
    text, pattern = source.document.text, grep.compiled(words, False, False)
    lines = [grep.matched_line(source, *span) for span in grep.spans(pattern, text, 1e12)]
    assert sum(len(pattern.findall(line.text)) for line in lines) >= len(pattern.findall(text))
    assert all(line.text.strip("…") in text for line in lines)


def test_a_document_is_read_by_any_name_that_means_only_it(use, tmp_path):
    async def work(tools):
        path = tmp_path / "farm/code/motor.py"
        for name in "code/motor.py", "farm/code/motor.py", "MOTOR.py", "motor", str(path), path.as_uri():
            assert (await tools.read(name)).source.name == "code/motor.py"
        assert [extent.anchor for extent in (await tools.outline("motor.py")).headings] == ["start", "stop"]
        assert re.findall(r"def \w+", rendered(await tools.read("motor.py#start"))) == ["def start"]
        section = await tools.read("pump.md", Locator(section="fuses"))
        assert rendered(section, lambda passage: "P1").splitlines()[1].startswith("@ [P1] Fuses")
        assert "\n@ [P9]" not in rendered(await tools.read("gate notes"), lambda passage: "P1")
        for name in "../a.jsonl", str(tmp_path / "a.jsonl"), "/", "\0":
            with pytest.raises(ReadError):
                await tools.read(name)

    use(work, "farm")


@pytest.mark.parametrize("within", [["farm"], ["."], ["farm", "a.jsonl"], ["farm/pump.md", "farm/old/pump.md"]])
def test_every_name_and_id_leads_to_its_own_document(use, tmp_path, within):
    (tmp_path / "farm/farm").mkdir()
    for name in "farm/farm/pump.md", "farm/two  spaces #1.md":
        (tmp_path / name).write_text("Another pump.")

    async def work(tools):
        listing = await tools.documents()
        shown = [line[2:].split(" | ")[0] for line in rendered(listing).splitlines() if line.startswith("- ")]
        for name, listed in zip(shown, listing.documents, strict=True):
            for typed in name, listed.entry.doc_id:
                assert (await tools.read(typed)).source.document.doc_id == listed.entry.doc_id

    use(work, *within)


@pytest.mark.parametrize("as_collection", [False, True])
def test_places_stay_apart_and_a_file_in_two_of_them_counts_once(use, as_collection):
    places = ["a.jsonl", "b.jsonl", "farm", "farm/old"]

    async def work(tools):
        [best] = [found for found in (await tools.search("bananas")).passages if "Bananas" in found.passage.text]
        read = (await tools.read(best.name)).source.document
        assert (best.name, read.doc_id, read.text) == ("b.jsonl/1", best.passage.doc_id, best.passage.text)
        assert (await tools.read(read.doc_id)).source.name == "b.jsonl/1"
        assert names(await tools.search("winter", Selection.of(["a.jsonl/1"]))) == ["a.jsonl/1"]
        assert names(await tools.search("winter", Selection.of(["b.jsonl"]))) == ["b.jsonl/1"]
        for selection in Selection(), Selection.of(["old"]):
            assert (await tools.grep("wire fuse", selection)).counts == {"farm/old/pump.md": 1}
        assert (await tools.overview()).documents == len(await tools.everything(10_000)) == 7

    async def collect():
        async with Engine(load_settings()) as engine:
            Collections(engine).add("all", places)

    if as_collection:
        asyncio.run(collect())
    use(work, *(["@all"] if as_collection else places))


def test_a_site_is_a_folder_of_pages_and_nothing_beyond_it_is_fetched(use):
    start = article("the tower").replace("</body>", '<p><a href="horn.html">Horn</a></p></body>')
    pages = {"/docs/": start, "/docs/horn.html": article("the horn")}
    with Server(pages | {"/other": article("the boat")}) as site:

        async def work(tools):
            assert list((await tools.grep("keeper of the horn")).counts) == ["horn.html"]
            assert names(await tools.search("lamp", Selection.of(["horn.html"]))) == ["horn.html"]
            assert (await tools.read(site.url("/docs/horn.html#top"))).source.name == "horn.html"
            with pytest.raises(ReadError, match="unless the web is among the sources"):
                await tools.read(site.url("/other"))

        use(work, site.url("/docs/"), allow_private=True)
        assert "/other" not in site.paths


def test_the_web_is_searched_and_read_unless_the_caller_is_private(use):
    with Server({"/horn": article("the horn")}) as site, search_server([site.url("/horn")]) as engine:

        async def work(tools):
            for hidden in tools.search("horn", private=True), tools.search("horn", Selection.of(["old"])):
                assert not any(found.is_snippet for found in (await hidden).passages)
            with pytest.raises(ReadError, match="private text"):
                await tools.read(site.url("/horn"), private=True)
            assert not engine.requests + site.requests
            [page] = [found for found in (await tools.search("horn")).passages if found.is_snippet]
            assert "keeper of the horn" in rendered(await tools.read(page.name))

        use(work, "farm", sources=[f"searxng={engine.url('')}"], allow_private=True)
