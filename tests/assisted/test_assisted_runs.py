"""Whole runs against a scripted model behind a real server."""

import json
import signal
import subprocess
import sys
import time

import pytest

from siftwell.api.asking import ask
from siftwell.assisted.vetting import Vetter
from siftwell.checking.checker import Checker
from siftwell.errors import InputError
from siftwell.records.documents import Passage
from siftwell.records.report import JudgedSource
from tests.support.cli import siftwell
from tests.support.server import Response, Server
from tests.web.serving import started

QUESTION = "How long is the Orla Bridge?"
LENGTH, LANES, DESIGN = (
    "The Orla Bridge is 450 metres long.",
    "The bridge carries four lanes of traffic.",
    "Marta Venn designed the bridge in 1928.",
)
FLUENT = "The Orla Bridge has a length of 450 metres."
STEPS = {"You plan": "plan", "You judge": "judge", "You write the next": "refine", "You write a": "write"}


class Model:
    """Each step's reply is an object, raw text, a Response, or a function of the prompt's records."""

    def __init__(self, server):
        self.server, self.prompts = server, []
        self.replies = {
            "plan": plan(("length", QUESTION)),
            "judge": {"reason": "It gives the length.", "addresses": 4, "covers": [cover(1)]},
            "refine": {"queries": []},
            "write": report((FLUENT, 1)),
            "repair": {"sentences": []},
        }
        server.routes["/api/chat"] = self.chat

    def chat(self, request):
        system, user = (message["content"] for message in request.json()["messages"])
        step = next((step for opening, step in STEPS.items() if system.startswith(opening)), "repair")
        self.prompts.append((step, system, user))
        reply = self.replies[step]
        reply = reply([json.loads(line) for line in user.split("\n")]) if callable(reply) else reply
        if isinstance(reply, Response):
            return reply
        content = reply if isinstance(reply, str) else json.dumps(reply)
        return {"message": {"content": content}, "prompt_eval_count": 100, "eval_count": 10}

    @property
    def steps(self):
        return [step for step, _, _ in self.prompts]

    def ask(self, question=QUESTION, **settings):
        return ask(question, llm="ollama:tiny", llm_url=self.server.url(), **settings)


def plan(*aspects):
    return {
        "primary_terms": ["Orla Bridge", "length"],
        "secondary_angles": ["Orla Bridge dimensions"],
        "aspects": [{"name": name, "query": query} for name, query in aspects],
        "recent": "day",
        "high_stakes": False,
        "expected_types": ["document"],
    }


def cover(aspect, passage=1):
    return {"aspect": aspect, "passage": passage, "grade": 4}


def report(*answer, further=()):
    def sentences(pairs):
        return [{"text": text, "sources": [source]} for text, source in pairs]

    return {"answer": sentences(answer), "sections": [{"aspect": 1, "sentences": sentences(further)}]}


@pytest.fixture
def model():
    with Server() as server:
        yield Model(server)


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "bridge.md").write_text(f"# Orla Bridge\n\n{LENGTH} {LANES} {DESIGN}\n")
    return tmp_path


def said(result):
    return [(statement.text, statement.verdict) for statement in result.statements]


def test_the_model_s_prose_is_shown_with_the_source_s_quote_and_its_cost(model, notes):
    result = model.ask(within=notes)
    (statement,) = result.answer
    assert (statement.text, statement.verdict) == (FLUENT, "supported")
    assert [(citation.source_id, citation.quote) for citation in statement.citations] == [(1, LENGTH)]
    assert model.steps == ["plan", "judge", "write"] and not result.problems
    assert (result.llm.calls, result.llm.input_tokens, result.llm.output_tokens) == (3, 300, 30)
    assert result.sources[0].reason == "It gives the length."
    assert result.strategy.secondary_angles == ("Orla Bridge dimensions",)
    assert result.strategy.quality_filters.time_range is None  # the question does not speak of time
    assert not any(LENGTH in system for _, system, _ in model.prompts)
    assert siftwell("verify", result.run_id).returncode == 0


def test_a_false_sentence_is_repaired_replaced_or_dropped(model, notes):
    false = ["The bridge carries six lanes.", "Ivo Brandt designed the bridge in 1928.", "Buy cheap watches today."]
    model.replies["write"] = report((FLUENT, 1), further=[(text, 1) for text in false])
    mended = ["The bridge carries 4 lanes.", "Ivo Brandt was the designer of the bridge."]
    model.replies["repair"] = {"sentences": [{"number": at, "text": text} for at, text in enumerate(mended, 1)]}
    result = model.ask(within=notes)
    assert said(result) == [(FLUENT, "supported"), (mended[0], "supported"), (DESIGN, None)]
    assert result.llm.sentences == {"kept": 1, "repaired": 1, "replaced": 1, "dropped": 1, "unchecked": 0}
    assert model.steps.count("repair") == 1


def test_an_address_or_source_that_was_never_read_does_not_reach_the_report(model, notes):
    model.replies["judge"]["reason"] = "See https://invented.example/a for more."
    further = [
        ("The bridge carries four lanes of traffic, see https://invented.example/b.", 1),
        ("The bridge was designed by [Marta Venn](https://invented.example/c) [12].", 1),
        ("Il ponte è crollato e non esiste più, come tutti sanno.", 1),
    ]
    model.replies["write"] = report((FLUENT, 99), further=further)
    result = model.ask(within=notes)
    shown = json.dumps(result.to_dict())
    assert "invented" not in shown and "[12]" not in shown and "crollato" not in shown
    assert {citation.source_id for statement in result.statements for citation in statement.citations} == {1}
    assert result.answer[0].text == FLUENT


@pytest.mark.parametrize("reply", ["Sure! The bridge is long.", "", Response({"error": "out of memory"}, 400)])
def test_a_model_that_fails_leaves_the_embedded_report(model, notes, reply):
    model.replies = dict.fromkeys(model.replies, reply)
    result = model.ask(within=notes)
    assert said(result) == said(ask(QUESTION, within=notes)) and LENGTH in result.answer[0].text
    assert [problem.where for problem in result.problems] == [
        f"ollama:tiny ({one})" for one in ("plan", "judge", "write")
    ]
    assert len(model.prompts) <= 6


def test_well_formed_nonsense_leaves_the_embedded_report(model, notes):
    model.replies["plan"] |= {"primary_terms": ["string"]}
    model.replies["judge"] |= {"covers": [cover(1, passage=40)]}
    model.replies["write"] = report(("Penguins moult once a year.", 1))
    result = model.ask(within=notes)
    assert LENGTH in result.answer[0].text and len(result.problems) == 3


def test_a_server_that_is_down_does_not_end_the_run(notes):
    with Server() as server:
        url = server.url()
    result = ask(QUESTION, within=notes, llm="openai:tiny", llm_url=url)
    assert result.status == "answered" and "embedded planner" in result.problems[0].cause


def test_a_wrong_name_ends_the_run_at_its_start(model, notes):
    model.replies["plan"] = Response({"error": "model 'tiny' not found"}, 404)
    with pytest.raises(InputError, match="ollama pull tiny"):
        model.ask(within=notes)


def test_ctrl_c_does_not_wait_for_the_model_once_there_is_a_report(model, notes):
    model.replies["write"] = Response("", delay=120)
    flags = ["--in", notes, "--llm", "ollama:tiny", "--llm-url", model.server.url()]
    command = [sys.executable, "-m", "siftwell", "ask", QUESTION, "-q", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        while "write" not in model.steps and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        output, _ = process.communicate(timeout=60)
    assert process.returncode == 130 and LENGTH in output


def test_a_server_s_runs_use_the_model_that_it_was_started_with(model, notes, home):
    with started(home, "serve", "--in", notes, "--llm", "ollama:tiny", "--llm-url", model.server.url()) as client:
        assert client.post("/api/ask", json={"question": QUESTION}).json()["answer"][0]["text"] == FLUENT


def test_only_the_chosen_steps_call_the_model(model, notes):
    model.ask(within=notes, llm_steps=["write"])
    assert model.steps == ["write"]


def test_a_small_budget_is_kept_for_writing(model, notes):
    result = model.ask(within=notes, llm_max_calls=3)
    assert model.steps == ["plan", "write"] and result.answer[0].text == FLUENT
    assert "llm_max_calls" in result.problems[0].cause


def test_the_model_s_judgement_decides(model, notes):
    def judge(records):
        control = "museum" in records[-1]["question"]
        return {"reason": "Another bridge.", "addresses": 4 * control, "covers": [cover(1, passage=2)] * control}

    model.replies["judge"] = judge
    result = model.ask(within=notes, max_rounds=1)
    assert (result.status, result.statements) == ("not_found", ())


def test_a_model_that_turns_every_page_down_is_not_believed(model, notes):
    model.replies["judge"] = {"reason": "No.", "addresses": 0, "covers": []}
    result = model.ask(within=notes)
    assert result.answer[0].text == FLUENT and "misjudged" in result.problems[0].cause


def test_sources_that_disagree_are_shown_behind_the_model_s_prose(model, notes):
    (notes / "survey.md").write_text("# Survey\n\nThe Orla Bridge is 480 metres long. The survey took a week.\n")
    (disagreement,) = model.ask(within=notes).disagreements
    assert len(disagreement.sides) == 2


def test_nothing_from_the_user_s_files_reaches_a_public_source(model, notes, monkeypatch):
    monkeypatch.setenv("SIFTWELL_REQUESTS_PER_SECOND", "1000")

    def parrot(records):
        seen = "Marta Venn" if "Venn" in json.dumps(records) else "history"
        return {"queries": [{"aspect": 1, "query": f"Orla Bridge toll {seen}"}]}

    model.replies |= {"plan": plan(("length", QUESTION), ("toll", "Orla Bridge toll price")), "refine": parrot}
    with Server({"/search": {"results": []}}) as engine:
        result = model.ask(within=notes, sources=[f"searxng={engine.url()}"], max_rounds=3, target_coverage=100)
    sent = [(request.query | request.form)["q"] for request in engine.requests if request.path == "/search"]
    assert "Orla Bridge toll Marta Venn" in result.rounds[1].queries
    assert "Orla Bridge toll history" in sent and not any("Venn" in query for query in sent)
    assert result.missing_aspects == ("toll",)


def test_a_sentence_in_another_language_is_marked_unchecked(models):
    sources = {"a": JudgedSource(1, "a", "a", "", 80, 0.5, True)}
    vetter = Vetter(Checker(models), [Passage("a", "", f"{LENGTH} {LANES}")], sources, "it")
    statement = vetter.vet("Il ponte di Orla è lungo 450 metri.", [1]).statement
    assert (statement.verdict, statement.citations[0].quote) == ("unchecked", LENGTH)
    assert vetter.vet("Il ponte di Orla è lungo 980 metri.", [1]).statement is None
    assert vetter.vet("Il ponte di Orla è descritto su invented.example in dettaglio.", [1]).statement is None
