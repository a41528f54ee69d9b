"""Saved research from end to end, with the real loop and models, on small folders and loopback sites."""

import json
import signal
import subprocess
import sys
import threading
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import pytest

from siftwell import delete_run, export_run, history, import_run, load_report, resume, verify, watch
from siftwell.api.asking import ask
from siftwell.errors import InputError, SiftwellError
from tests.support.server import Response, Server
from tests.support.web import story

QUESTION = "How deep is Lake Orrin?"
DEPTH = "Lake Orrin is 212 metres deep at its deepest point."
DEEPER = DEPTH.replace("212", "230")
LAKE = f"# Lake Orrin\n\n## Depth\n\n{DEPTH}\n\n## Shore\n\nReeds and willows grow along the southern shore.\n"


@pytest.fixture
def notes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notes").mkdir()
    Path("notes/lake.md").write_text(LAKE)
    Path("notes/bread.md").write_text("# Bread\n\nBake the loaf for forty minutes in a hot oven.\n")
    return tmp_path / "notes"


def lake_page(sentence):
    return f"<html><head><title>Lake Orrin</title></head><body><p>{sentence}</p>{story('the lighthouse')}</body></html>"


@pytest.fixture
def web(monkeypatch):
    monkeypatch.setenv("SIFTWELL_REQUESTS_PER_SECOND", "500")
    with Server({"/lake": lake_page(DEPTH)}, "127.0.0.2") as site, Server({}, "127.0.0.3") as engine:
        engine.routes["/search"] = {"results": [{"url": site.url("/lake"), "title": "Lake Orrin", "content": ""}]}
        where = {"sources": [f"searxng={engine.url('')}"], "allow_private": True}
        yield SimpleNamespace(site=site, engine=engine, where=where)


def kinds(verification):
    return {fault.kind for fault in verification.faults}


def test_the_commands_on_a_folder(siftwell, notes, tmp_path):
    run_id = ask(QUESTION, within=["notes"]).run_id
    assert f"{run_id}  " in siftwell("history", "ORRIN").stdout
    shown = siftwell("show", run_id[:4]).stdout
    assert DEPTH in shown
    assert "notes/lake.md#depth" in shown
    assert siftwell("show", "last", "-o", "lake.docx").returncode == 0
    assert Path("lake.docx").read_bytes().startswith(b"PK")

    exported = siftwell("export", "last")
    assert "cited sections of 1 document" in exported.stderr
    friend = {"SIFTWELL_HOME": str(tmp_path / "friend")}
    assert QUESTION in siftwell("import", exported.stdout.strip(), env=friend).stdout
    assert "all stand" in siftwell("verify", run_id, env=friend).stdout

    quiet = siftwell("watch", run_id, cwd=tmp_path.parent)
    assert (quiet.returncode, quiet.stdout, quiet.stderr) == (0, "", "")
    (notes / "lake.md").write_text(LAKE.replace(DEPTH, DEEPER))
    failed = siftwell("verify", run_id, "--live", cwd=tmp_path.parent)
    assert (failed.returncode, f"now “{DEEPER}”" in failed.stdout) == (1, True)
    assert f"Now: {DEEPER}" in siftwell("watch", run_id).stdout

    assert siftwell("delete", run_id, "nothing").returncode == 2
    assert siftwell("delete", run_id).stdout == f"Deleted {run_id}.\n"


def test_a_watch_tells_each_change_once_and_keeps_one_quiet_run(notes):
    run_id = ask(QUESTION, within=["notes"]).run_id
    assert watch(run_id).quiet
    assert watch("last").quiet
    assert [run.watch for run in history()] == [run_id, None]
    delete_run(run_id)

    (notes / "lake.md").unlink()
    assert DEPTH in [finding.words for finding in watch(run_id).gone]
    assert watch(run_id).quiet
    (notes / "survey.md").write_text(f"# Survey\n\n{DEEPER}\n")
    assert [finding.words for finding in watch(run_id).new] == [DEEPER]


def test_a_watch_reads_fresh_pages_and_a_failure_is_not_gone(web):
    run_id = ask(QUESTION, **web.where).run_id
    web.site.routes["/lake"] = Response("Busy", 503)
    changes = watch(run_id)
    assert changes.quiet
    assert "HTTP 503" in changes.problems[0].cause

    results, web.engine.routes["/search"] = web.engine.routes["/search"], Response("Down", 500)
    with pytest.raises(SiftwellError, match=r"nothing was compared.*500"):
        watch(run_id)

    web.engine.routes["/search"], web.site.routes["/lake"] = results, lake_page(DEPTH)
    assert watch(run_id).quiet
    web.site.routes["/lake"] = lake_page(DEEPER)
    assert DEEPER in watch(run_id).changed[0].now.words
    del web.site.routes["/lake"]
    assert any(DEEPER in finding.words for finding in watch(run_id).gone)


def test_a_watch_names_a_failed_source_beside_one_that_works(siftwell, web, notes):
    (notes / "lake.md").unlink()
    run_id = ask(QUESTION, within=["notes"], **web.where).run_id
    web.engine.routes["/search"] = Response("Down", 500)
    watched = siftwell("watch", run_id)
    assert (watched.returncode, watched.stdout) == (0, "")
    assert "searxng" in watched.stderr


def test_a_follow_up_verifies_once_the_run_that_it_follows_is_deleted(notes):
    first = ask(QUESTION, within=["notes"])
    second = ask("What grows on its shore?", within=["notes"], follow=first.run_id)
    assert watch(second.run_id).quiet
    delete_run(first.run_id)
    assert (verify(second.run_id).ok, verify(second.run_id).quotes > 0) == (True, True)


def test_verify_asks_no_server_unless_live_and_then_passes_over_the_cache(web):
    ask(QUESTION, **web.where)
    web.site.requests.clear()
    assert (verify("last").ok, web.site.requests) == (True, [])
    assert verify("last", live=True).ok
    for reply, kind in [(lake_page(DEEPER), "changed"), (Response("", 404), "gone"), (Response("", 503), "unchecked")]:
        web.site.routes["/lake"] = reply
        assert kinds(verify("last", live=True)) == {kind}
    assert verify("last").ok


@pytest.mark.parametrize("identity", [{"id": "L1"}, {}])
def test_verify_live_in_a_corpus(tmp_path, identity):
    corpus = tmp_path / "corpus.jsonl"
    corpus.write_text(json.dumps({**identity, "title": "Lake Orrin", "text": DEPTH}))
    ask(QUESTION, within=[corpus])
    assert verify("last", live=True).ok
    corpus.write_text(json.dumps({**identity, "title": "Lake Orrin", "text": DEEPER}))
    assert kinds(verify("last", live=True)) == {"changed"}
    corpus.write_text(json.dumps({"id": "other", "text": DEPTH}))
    assert kinds(verify("last", live=True)) == {"gone"}
    corpus.unlink()
    assert kinds(verify("last", live=True)) == {"unchecked"}


def test_an_imported_run_opens_files_only_in_a_folder_that_is_named(notes, tmp_path, monkeypatch):
    export_run(ask(QUESTION, within=["notes"]).run_id, "run.siftwell")
    monkeypatch.setenv("SIFTWELL_HOME", str(tmp_path / "friend"))
    monkeypatch.setenv("SIFTWELL_WITHIN", str(notes))
    run_id = import_run("run.siftwell").run_id
    assert kinds(verify(run_id, live=True)) == {"unchecked"}
    (tmp_path / "other").mkdir()
    assert kinds(verify(run_id, live=True, within=["other"])) == {"unchecked"}
    notes.rename("my-copy")
    assert verify(run_id, live=True, within=["my-copy"]).ok
    assert watch(run_id, within=["my-copy"]).quiet


def test_an_imported_run_reaches_a_private_address_only_if_allowed(web, tmp_path, monkeypatch):
    export_run(ask(QUESTION, **web.where).run_id, tmp_path / "run.siftwell")
    monkeypatch.setenv("SIFTWELL_HOME", str(tmp_path / "friend"))
    import_run(tmp_path / "run.siftwell")
    web.site.requests.clear()
    assert (kinds(verify("last", live=True)), web.site.requests) == ({"unchecked"}, [])
    assert verify("last", live=True, allow_private=True).ok


def test_a_killed_run_is_resumed_after_its_last_round(siftwell, web):
    second_round = threading.Event()

    def hang(request):
        second_round.set()
        return Response("", delay=10)

    link = '<a href="/price-of-a-fishing-permit">permits</a>'  # which the second round follows
    web.site.routes["/lake"] = lake_page(f"{DEPTH} The warden of the lake sees to boats and {link} all the year round.")
    web.site.routes["/price-of-a-fishing-permit"] = hang
    aspects = ["--aspect", "the depth of the lake", "--aspect", "the price of a fishing permit"]
    command = ["ask", QUESTION, *aspects, "--source", *web.where["sources"], "--allow-private", "-q"]
    with subprocess.Popen([sys.executable, "-m", "siftwell", *command]) as process:
        while process.poll() is None and not second_round.wait(0.1):
            pass
        process.send_signal(signal.SIGKILL)
    assert second_round.is_set()
    killed = load_report("last")
    assert (killed.stop_reason, len(killed.rounds), verify("last").ok) == ("interrupted", 1, True)

    price = "A fishing permit for Lake Orrin costs 15 euros a day."
    web.site.routes["/price-of-a-fishing-permit"] = (
        f"<title>Fishing permits</title><p>{price}</p>{story('the harbour')}"
    )
    resumed = siftwell("resume", "last", "--format", "json", "--max-rounds", "3")
    report = load_report("last")
    assert (resumed.returncode, json.loads(resumed.stdout)) == (0, report.to_dict())
    assert (report.run_id, report.rounds[0], len(history())) == (killed.run_id, killed.rounds[0], 1)
    assert all(any(fact in one.text for one in report.statements) for fact in (DEPTH, price))
    assert web.site.paths.count("/lake") == 1
    assert verify("last").ok


def test_resuming_from_another_directory_reads_no_file_twice(notes, tmp_path, monkeypatch):
    first = ask(QUESTION, within=["notes"], aspects=["the depth", "the price of a fishing permit"], max_rounds=1)
    with pytest.raises(InputError, match="--max-rounds 3"):
        resume("last")
    monkeypatch.chdir(tmp_path.parent)
    report = resume("last", max_rounds=5)
    assert len(report.rounds) > len(first.rounds)
    assert len({source.url for source in report.sources}) == len(report.sources)
    assert verify("last", live=True).ok
    with pytest.raises(InputError, match="is finished"):
        resume("last")


def test_the_version_is_the_installed_one(siftwell):
    assert siftwell("--version").stdout == f"siftwell {version('siftwell')}\n"
