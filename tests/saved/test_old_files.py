"""Every later version must open these files. Never remake them: a new format gets a new file beside the old."""

import gzip
import shutil
from contextlib import closing
from pathlib import Path

from siftwell import history, import_run, load_report, verify
from siftwell.api.revisiting import resume_request
from siftwell.report.formats import FILE_TYPES, render_bytes
from siftwell.saved.changes import FINDINGS
from siftwell.saved.forgetting import forget_documents
from siftwell.saved.setups import settings_for
from siftwell.store.cache import raw_bytes
from siftwell.store.database import Store
from siftwell.store.preferences import preference
from siftwell.store.runs import Runs
from siftwell.store.snapshots import page_urls
from siftwell.store.watches import Watches
from tests.support.reports import sample_report, save

FIXTURES = Path(__file__).parents[1] / "fixtures"
FIRST, WATCHED, INTERRUPTED = "3f9a1c07b2de", "8c41d2e6f05a", "b7e05512c9d3"
FOLLOW_UP, OWN = "5d0c7e91a4b6", "9e2b6f40c1a7"
ANSWER = "Lake Orrin is 212 metres deep at its deepest point, north-east of the old ferry landing."


def test_a_store_of_version_2(home):
    (home / "siftwell.db").write_bytes(gzip.decompress((FIXTURES / "store-2.db.gz").read_bytes()))
    assert [run.run_id for run in history("sonar")] == [INTERRUPTED, WATCHED, FIRST]
    assert load_report(FIRST).answer[0].text == ANSWER
    assert (verify(FIRST).ok, verify(FIRST).quotes) == (True, 4)
    assert all(render_bytes(load_report(FIRST), format) for format in FILE_TYPES)

    with closing(Store(home / "siftwell.db")) as store:
        runs, watched = Runs(store), Watches(store).find(FIRST)
        settings = settings_for(runs.setup(INTERRUPTED))
        assert (settings.sources, settings.max_rounds) == (("searxng=https://search.example",), 3)
        assert resume_request(runs, INTERRUPTED, settings).aspects == ("How deep it is",)
        assert (watched.latest, FINDINGS.validate_python(watched.standing)[0].words) == (WATCHED, ANSWER)

        save(runs, sample_report(run_id="newer"))
        runs.delete(FIRST)
        page = runs.documents(WATCHED)["https://lakes.example/orrin"]
        assert ANSWER.encode() in raw_bytes(store, page.raw_digest)


def test_an_export_of_version_1():
    assert import_run(FIXTURES / "export-1.siftwell").answer[0].text == ANSWER
    assert verify(FIRST).ok


def test_a_store_of_version_4(home):
    (home / "siftwell.db").write_bytes(gzip.decompress((FIXTURES / "store-4.db.gz").read_bytes()))
    assert [(run.run_id, run.conversation) for run in history()] == [(FOLLOW_UP, FIRST), (FIRST, FIRST)]
    with closing(Store(home / "siftwell.db")) as store:
        assert preference(store, "model")["llm"] == "ollama:qwen3:8b"


def test_an_export_of_version_2():
    report = import_run(FIXTURES / "export-2.siftwell")
    assert (report.short_answer.text, report.answer[0].marked, verify(FOLLOW_UP).ok) == ("40 minutes", (30, 40), True)


def test_a_run_of_the_first_release_opens_whole_and_a_struck_out_quote_does_not_stand(home, tmp_path):
    """It quotes a struck 20 before 35 as "2035". These copies of its files are newer than it is, and may differ."""
    made = FIXTURES / "first-release-run"
    (home / "siftwell.db").write_bytes(gzip.decompress((made / "store.db.gz").read_bytes()))
    notes = shutil.copytree(made / "notes", tmp_path / "notes")
    first = history("fees.docx")[-1].run_id
    assert "2035 euros" in load_report(first).answer[0].text and verify(first).ok
    faults = verify(first, live=True, within=[notes]).faults
    assert any("2035" in fault.text and "earlier release" in fault.cause for fault in faults)


def test_a_store_of_version_5(home):
    (home / "siftwell.db").write_bytes(gzip.decompress((FIXTURES / "store-5.db.gz").read_bytes()))
    with closing(Store(home / "siftwell.db")) as store:
        assert [Runs(store).earlier(run).private for run in (OWN, FIRST)] == [True, False]
    assert ([run.run_id for run in history("orrin.md")], verify(OWN).ok, verify(FIRST).ok) == ([OWN], True, True)


def test_an_export_of_version_3():
    report = import_run(FIXTURES / "export-3.siftwell")
    assert (report.answer[0].text, report.sources[0].doc_id, verify(OWN).ok) == (ANSWER, "lakes/orrin.md", True)


def test_older_pages_count_as_private_and_can_be_cut_down_to_what_is_cited(home):
    (home / "siftwell.db").write_bytes(gzip.decompress((FIXTURES / "store-2.db.gz").read_bytes()))
    with closing(Store(home / "siftwell.db")) as store:
        runs = Runs(store)
        before = runs.earlier(FIRST)
        assert before.private and all(page.private for page in before.documents.values())
        with store.transaction() as db:
            urls = page_urls(db, "https://")
        forget_documents(store, urls)
        assert runs.documents(FIRST).keys() < before.documents.keys()
    assert load_report(FIRST).answer[0].text == ANSWER and verify(FIRST).ok
