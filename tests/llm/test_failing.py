"""A model that fails or never ends, in whole runs."""

import time

import pytest

import siftwell
from siftwell.api.earlier import saved_runs
from siftwell.cli.commands import run
from siftwell.llm import model as language_model
from siftwell.mcp_server.findings import findings_of
from siftwell.report.wording import headline
from tests.llm.test_conversations import HEAD
from tests.llm.test_providers import fails
from tests.support.llm import CHAT, stream
from tests.support.scripted import ScriptedModel, search
from tests.support.server import Raw, Response
from tests.support.town import write_notes

QUESTION = "How long is the Harlow Viaduct?"


@pytest.fixture
def ask(server, tmp_path):
    notes = write_notes(tmp_path / "notes")
    return lambda **settings: siftwell.ask(QUESTION, within=notes, llm="ollama:tiny", llm_url=server.url(), **settings)


def test_the_answer_names_the_model_that_failed_and_it_can_be_tried_again(server, ask, capsys):
    server.routes[CHAT["ollama"]] = fails("ollama", 500, "out of memory")
    report = ask()
    for shown in (*(siftwell.render(report, kind) for kind in ("text", "markdown", "html")), findings_of(report)[0]):
        words = " ".join(shown.split())
        assert words.index("The model ollama:tiny failed") < words.index("out of memory") < words.index("412 metres")
        assert f"siftwell resume {report.run_id}" in words and "siftwell setup" not in words
    ScriptedModel(server).turns = [[search("Harlow Viaduct")], "The Harlow Viaduct is 412 metres long. [<<412>>]"]
    assert run(["resume", report.run_id, "--quiet"]) == 0
    with saved_runs() as runs:
        again = runs.report(report.run_id)
    assert again.answer[0].verdict and "failed" not in capsys.readouterr().out


def test_a_report_says_that_a_cloud_model_is_not_local(server, ask):
    server.routes["/api/tags"] = {"models": [{"name": "tiny", "remote_host": "https://ollama.com:443"}]}
    ScriptedModel(server).turns = ["The Harlow Viaduct is 412 metres long. [<<412>>]"]
    assert sum("passages to ollama.com" in note for note in ask().notes) == 1


@pytest.mark.parametrize(
    ("piece", "pause", "cause"), [("word " * 200, 0, "past its limit"), ("a", 0.05, "time-budget")]
)
def test_a_reply_without_end_is_stopped(server, ask, monkeypatch, piece, pause, cause):
    def write(socket, stopping):
        socket.sendall(HEAD)
        while not stopping.is_set():
            socket.sendall(b"".join(stream("ollama", piece).splitlines(keepends=True)[:-1]))
            time.sleep(pause)

    monkeypatch.setattr(language_model, "_LEAST_OVERTIME", 0)
    server.routes[CHAT["ollama"]] = Raw(write)
    assert cause in headline(ask(time_budget=2 if pause else None)).detail


def test_a_slow_plan_leaves_time_to_search(server, ask):
    server.routes[CHAT["ollama"]] = Response({}, delay=60)
    report = ask(llm_steps=["plan"], time_budget=6)
    assert "412 metres" in report.answer[0].text and "time budget" in headline(report).detail
