"""What reaches the research loop from Python and from the command line."""

import inspect
import json
import pickle
from dataclasses import replace

import pytest
from typer.testing import CliRunner

import siftwell
from siftwell.api import asking
from siftwell.api.history import saved_runs
from siftwell.api.revisiting import resume_request
from siftwell.cli import app
from siftwell.errors import InputError
from siftwell.records.request import MAX_QUESTION_CHARACTERS, Request
from siftwell.settings.loading import Settings
from tests.support.town import write_notes

QUESTION = "How long is the Harlow Viaduct?"


@pytest.fixture
def notes(tmp_path):
    return write_notes(tmp_path / "notes")


@pytest.fixture
def requests(monkeypatch):
    """Each request on its way to the real loop."""
    seen, research = [], asking.research

    def noting(engine, request, *more, **keywords):
        seen.append(request)
        return research(engine, request, *more, **keywords)

    monkeypatch.setattr(asking, "research", noting)
    return seen


def test_history_and_mode_reach_the_run_and_are_kept_for_resuming(notes, requests):
    report = siftwell.ask("How long is it?", within=notes, history="What is the Harlow Viaduct?", mode="Briefing")
    assert requests[0].history == ("What is the Harlow Viaduct?",)
    with saved_runs() as runs:
        finished = runs.earlier(report.run_id)
        runs.earlier = lambda _: replace(finished, report=replace(report, stop_reason="interrupted"))
        again = resume_request(runs, report.run_id, Settings())
    assert (again.history, again.mode) == (requests[0].history, "briefing")


def test_bad_questions_in_a_file_are_reported_and_the_others_are_asked(notes, tmp_path, requests):
    rows = [
        json.dumps({"id": "long", "text": "x" * (MAX_QUESTION_CHARACTERS + 1)}),
        json.dumps({"id": "a", "text": "How long is it?", "history": ["What is the Harlow Viaduct?"]}),
        '{"id": "cut", "text": ',
        json.dumps({"id": "odd", "text": QUESTION, "mode": "poem"}),
        json.dumps({"id": "b", "text": QUESTION, "mode": "answer"}),
    ]
    (tmp_path / "q.jsonl").write_text("\n".join(rows))
    arguments = ["--questions", str(tmp_path / "q.jsonl"), "--in", str(notes), "--mode", "briefing"]
    result = CliRunner().invoke(app, ["ask", *arguments, "--format", "json"])
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(line["id"], "error" in line) for line in lines] == [
        ("long", True),
        ("a", False),
        ("3", True),
        ("odd", True),
        ("b", False),
    ]
    assert [(len(one.history), one.mode) for one in requests] == [(1, "briefing"), (0, "answer")]
    assert "line 3 is not JSON" in result.stderr
    assert isinstance(result.exception, InputError)
    assert "3 of 5" in str(result.exception)


def test_a_pasted_traceback_is_one_line_of_text():
    pasted = "Why this?\nTraceback (most recent call last):\n" + '  File "a.py", line 1, in \x1b[2Jmain\n' * 100
    question = asking.checked(Request(pasted)).question
    assert len(question) > 2100
    assert question.isprintable()
    assert question.endswith("line 1, in main")


@pytest.mark.parametrize("keywords", [{"mode": "poem"}, {"history": [3]}, {"history": ["Why?"] * 1001}])
def test_a_wrong_mode_or_history_is_refused(keywords, notes):
    with pytest.raises(InputError):
        siftwell.ask(QUESTION, within=notes, **keywords)


@pytest.mark.parametrize("name", ["ask", "ask_async"])
def test_each_form_of_ask_shows_its_typed_keywords(name):
    function = getattr(siftwell, name)
    signature = inspect.signature(function)
    assert signature.parameters["max_rounds"].annotation == int | None
    assert signature.return_annotation is siftwell.Report
    assert inspect.iscoroutinefunction(function) == name.endswith("async")
    assert pickle.loads(pickle.dumps(function)) is function
