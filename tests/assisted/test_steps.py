"""Whole runs in steps, against a scripted model behind a real server."""

import pytest

from siftwell.api.asking import ask
from siftwell.errors import InputError
from tests.support.scripted import records_in
from tests.support.server import Response, Server

QUESTION = "How large is a snapshot?"
SIZE = "Each snapshot takes 40 MB."
FLUENT = "A snapshot takes up 40 MB."


def plan(*aspects):
    return {
        "primary_terms": ["snapshot", "size"],
        "secondary_angles": ["snapshot disk use"],
        "aspects": [{"name": name, "query": query} for name, query in aspects],
        "recent": "day",
        "high_stakes": False,
        "expected_types": ["document"],
    }


def grading(*words):
    def judge(shown):
        good = [one["passage"] for one in records_in(shown) if any(word in one.get("text", "") for word in words)]
        return {"grades": [{"passage": number, "aspect": 1, "grade": 4} for number in good]}

    return judge


@pytest.fixture
def model(model, monkeypatch):
    monkeypatch.setenv("SIFTWELL_LLM_MODE", "steps")
    model.steps |= {"plan": plan(("size", QUESTION)), "judge": grading("40 MB", "1974"), "refine": {"queries": []}}
    model.turns = [f"{FLUENT} [<<40 MB>>]"]
    return model


def test_the_models_prose_is_shown_with_the_sources_quote_and_its_cost(model, notes):
    report = model.ask(QUESTION, within=notes)
    (statement,) = report.answer
    assert (statement.text, statement.verdict) == (FLUENT, "supported") and SIZE in statement.citations[0].quote
    assert model.called == ["plan", "judge", "main"] and not report.problems
    assert (report.llm.mode, report.llm.calls, report.llm.sentences["kept"]) == ("steps", 3, 1)
    assert report.strategy.secondary_angles == ("snapshot disk use",)
    assert report.strategy.quality_filters.time_range is None  # the question does not speak of time
    assert not any(SIZE in system for _, system, _ in model.asked)


def test_pages_are_judged_in_one_call_and_the_writer_gets_what_was_graded_well_in_its_section(model, tmp_path):
    filler = "\n\n".join(f"Remark {at}: " + "the weather was mild and nobody minded it. " * 14 for at in range(3))
    (tmp_path / "a.md").write_text(f"# Snapshots\n\n{SIZE}\n\n{filler}\n\nStop the server first.\n")
    (tmp_path / "b.md").write_text("# Large snapshots\n\nA snapshot is as large as the ledger's journal.\n")
    model.steps["judge"] = grading("40 MB", "journal", "1974")
    model.ask(QUESTION, within=tmp_path, max_rounds=1)
    judged = next(shown for name, _, shown in model.asked if name == "judge")
    assert SIZE in judged and "journal" in judged
    assert "journal" in model.shown() and "Stop the server first." in model.shown()


def test_a_sentence_with_no_mark_is_cited_by_the_checker(model, notes):
    model.turns = [FLUENT]
    assert SIZE in model.ask(QUESTION, within=notes, llm_steps=["write"]).answer[0].citations[0].quote
    assert model.called == ["main"]


def test_a_briefing_is_written_part_by_part(model, notes):
    model.parts = {
        "snapshots": [f"{SIZE} [<<40 MB>>]"],
        "data folder": ["The simplest backup is a copy of the data folder."],
    }
    report = model.ask("Backups", within=notes, aspects=list(model.parts), mode="briefing", llm_steps=["write"])
    assert [(one.aspect, one.statements[0].verdict) for one in report.sections] == [
        (n, "supported") for n in model.parts
    ]


@pytest.mark.parametrize("reply", ["", Response({"error": "out of memory"}, 400)])
def test_a_model_that_fails_leaves_the_excerpts(model, notes, reply):
    model.steps, model.turns = dict.fromkeys(model.steps, reply), [reply]
    report = model.ask(QUESTION, within=notes)
    assert report.statements == ask(QUESTION, within=notes).statements
    assert {f"ollama:tiny ({step})" for step in ("plan", "judge", "write")} <= {
        found.where for found in report.problems
    }


def test_well_formed_nonsense_is_marked_and_the_excerpts_lead(model, notes):
    model.steps["plan"] |= {"primary_terms": ["string"]}
    model.steps["judge"] = {"grades": [{"passage": 40, "aspect": 1, "grade": 4}]}
    model.turns = ["Penguins moult once a year."]
    report = model.ask(QUESTION, within=notes)
    assert (report.confidence, report.answer[-1].verdict, len(report.problems)) == ("low", "unsupported", 2)
    assert SIZE in report.answer[0].text


@pytest.mark.parametrize("mode", ["agent", "steps"])
def test_a_server_that_is_down_does_not_end_the_run(notes, mode):
    with Server() as server:
        url = server.url()
    report = ask(QUESTION, within=notes, llm="openai:tiny", llm_url=url, llm_mode=mode)
    assert report.status == "answered" and "cannot connect" in report.problems[0].cause


@pytest.mark.parametrize("mode", ["agent", "steps"])
def test_a_wrong_name_ends_the_run_at_its_start(model, notes, mode):
    model.turns = [model.steps.setdefault("missing", Response({"error": "model 'tiny' not found"}, 404))]
    model.steps["plan"] = model.turns[0]
    with pytest.raises(InputError, match="ollama pull tiny"):
        model.ask(QUESTION, within=notes, llm_mode=mode)


def test_a_small_budget_is_kept_for_writing(model, notes):
    report = model.ask(QUESTION, within=notes, llm_max_calls=2)
    assert model.called == ["plan", "main"] and report.answer[0].text == FLUENT
    assert "llm_max_calls" in report.problems[0].cause


def test_the_models_judgement_decides_if_it_passes_the_control(model, notes):
    model.steps["judge"] = grading("1974")
    assert model.ask(QUESTION, within=notes, max_rounds=1).status == "not_found"
    model.steps["judge"] = grading()
    report = model.ask(QUESTION, within=notes)
    assert report.answer[0].text == FLUENT and "misjudged" in report.problems[0].cause


def test_sources_that_disagree_are_shown_behind_the_models_prose(model, tmp_path):
    for name, size in (("a", 40), ("b", 65)):
        (tmp_path / f"{name}.md").write_text(f"# Notes {name}\n\nEach snapshot takes {size} MB.\n")
    model.steps["judge"] = grading(" MB", "1974")
    (disagreement,) = model.ask(QUESTION, within=tmp_path).disagreements
    assert len(disagreement.sides) == 2


def test_nothing_from_the_users_files_reaches_a_public_source(model, tmp_path, monkeypatch):
    monkeypatch.setenv("SIFTWELL_REQUESTS_PER_SECOND", "1000")
    (tmp_path / "a.md").write_text(f"# Snapshots\n\n{SIZE} Marta Venn takes them.\n")

    def parrot(shown):
        return {"queries": [{"aspect": 1, "query": f"snapshot tax {'Marta Venn' if 'Venn' in shown else 'history'}"}]}

    model.steps |= {"plan": plan(("size", QUESTION), ("tax", "snapshot tax rate")), "refine": parrot}
    with Server({"/search": {"results": []}}) as engine:
        where = {"within": tmp_path, "sources": [f"searxng={engine.url()}"]}
        report = model.ask(QUESTION, **where, max_rounds=2, target_coverage=100)
    sent = [(request.query | request.form)["q"] for request in engine.requests if request.path == "/search"]
    assert "snapshot tax Marta Venn" in report.rounds[1].queries
    assert "snapshot tax history" in sent and not any("Venn" in query for query in sent)
