"""Whole runs of the agent. The conversations are model-written, and replayed."""

import asyncio
import json
import re
import signal
import subprocess
import sys
import time

import pytest

from siftwell.api.asking import ask_events, research
from siftwell.api.engine import Engine
from siftwell.cli.commands import run
from siftwell.errors import InputError
from siftwell.records.request import Request
from siftwell.report.formats import FILE_TYPES, render, render_bytes
from siftwell.report.wording import standing
from siftwell.settings.loading import load_settings
from tests.support.llm import CHAT
from tests.support.scripted import confirming, read, records_in, search
from tests.support.server import Response
from tests.web import serving

HOW = "How do I back up the ledger?"
SIZE = "Each snapshot takes 40 MB. [<<40 MB>>]"
PROCEDURE = """The simplest backup is a copy of the data folder. [<<simplest backup>>]

1. Shut the server down before making the copy. [<<must be shut down>>]
2. Run:
   ```sh
   tar -cf ledger.tar /srv/ledger/data
   ```
   [<<tar -cf>>]

## Without downtime

You can take a **snapshot** while the server is running. [<<while the server runs>>]"""


def said(report):
    return [(statement.text, standing(statement)) for statement in report.statements]


def events_of(model, question, **settings):
    async def collect():
        return [event async for event in ask_events(question, **model.settings | settings)]

    return asyncio.run(collect())


@pytest.mark.parametrize("model", CHAT, indirect=True)
def test_a_procedure_is_researched_streamed_checked_and_saved(model, notes, tmp_path):
    model.turns = [[search("copy the data folder"), search("snapshots")], [read("<<tar -cf>>")], PROCEDURE]
    model.steps["review"] = lambda shown: confirming(shown, n2={"quotes": ["The server  must be shut down"]})
    events = events_of(model, HOW, within=notes)
    report = events[-1].report
    assert said(report) == [
        ("The simplest backup is a copy of the data folder.", "confirmed"),
        ("1. Shut the server down before making the copy.", "confirmed"),
        ("2. Run:", None),
        ("tar -cf ledger.tar /srv/ledger/data", "confirmed"),
        ("You can take a snapshot while the server is running.", "confirmed"),
    ]
    assert (report.status, report.confidence, report.stop_reason) == ("answered", "high", "target_reached")
    assert [one.queries for one in report.rounds] == [(HOW,), ("copy the data folder", "snapshots")]
    assert (report.llm.mode, report.llm.calls, report.llm.input_tokens, report.problems) == ("agent", 4, 120, ())
    citation = report.answer[1].citations[0]
    assert citation.section == "Copying the data folder" and citation.quote == "The server must be shut down"
    draft = "".join(event.text for event in events if event.type == "text_written")
    assert draft.startswith("The simplest backup is a copy of the data folder.\n\n1. Shut") and "[P" not in draft
    assert not any("ledger.tar" in system for _, system, _ in model.asked)
    assert all(render_bytes(report, format) for format in FILE_TYPES)
    assert run(["verify", report.run_id]) == 0


def test_a_link_is_followed_and_arithmetic_is_an_inference(model, notes):
    answer = "25 gigabytes cost 75 euros a month: 25 × 3 = 75. [infer <<3 euros>>] "
    answer += "Storage costs 3 euros a month for each gigabyte. [<<3 euros>>]"
    following = [read("<<prices>>"), ("calculate", {"expression": "25 * 3"})]
    model.turns = [[search("snapshot")], [read("<<40 MB>>")], following, answer]
    report = model.ask("What do 25 gigabytes of snapshots cost a month?", within=notes)
    assert [one for _, one in said(report)] == ["inference", "confirmed"]
    assert "\n75" in model.shown() and report.confidence == "high"
    assert run(["verify", report.run_id]) == 0


def test_a_follow_up_sees_the_conversation(model, notes):
    model.turns = [[search("snapshot size")], SIZE]
    first = model.ask("How large is a snapshot?", within=notes)
    model.turns = [[search("take a snapshot")], "Take one with `ledger snapshot --keep 7`. [<<--keep 7>>]"]
    second = model.ask("and how do I take one?", follow=first.run_id)
    task = next(record for record in records_in(model.shown()) if "question" in record)
    assert (task["earlier_questions"], task["last_answer"]) == ([first.question], "Each snapshot takes 40 MB.")
    assert said(second) == [("Take one with ledger snapshot --keep 7.", "confirmed")]


def test_a_question_with_no_answer_is_declined_in_the_models_words(model, notes):
    gap = "The notes do not say how to encrypt a snapshot."
    model.turns = [[search("encrypt snapshot")], [search("encryption key")], f"{gap} [gap: encryption]"]
    report = model.ask("How do I encrypt a snapshot?", within=notes)
    assert (report.status, report.not_found, said(report)) == ("not_found", ("encryption",), [(gap, "gap")])
    assert len(report.rounds) == 3 and report.see_also and gap in render(report)
    assert run(["verify", report.run_id]) == 0


def test_a_small_collection_is_given_whole_so_that_two_calls_answer_and_check(model, notes):
    model.turns = [SIZE]
    report = model.ask("How large is a snapshot?", within=notes)
    assert model.called == ["main", "review"] and "all 2 documents" in model.shown() and "Marta Venn" in model.shown()
    assert (report.confidence, report.llm.checked_by) == ("high", "ollama:tiny")
    assert "Backups > Snapshots" in model.shown("review") and "Marta Venn" not in model.shown("review")


@pytest.fixture(scope="module")
def pile(tmp_path_factory):
    """Too large to be given whole."""
    folder = tmp_path_factory.mktemp("pile")
    for number in range(12):
        terms = f"Supplier {number} delivers on working days, and takes back its empty crates when it does. " * 45
        fee = f"## Fee\n\nThe annual fee is {100 + number} euros."
        (folder / f"contract-{number}.md").write_text(f"# Contract {number}\n\n{fee}\n\n## Terms\n\n{terms}\n")
    rows = "".join(f"N-{number},{'open' if number % 4 else 'cancelled'},{number}\n" for number in range(400))
    (folder / "orders.csv").write_text(f"Order,Status,Amount\n{rows}")
    return folder


def test_a_large_collection_is_described_and_can_be_listed_grepped_and_read_by_name(model, pile):
    looking = [("documents", {}), ("grep", {"text": "annual FEE"}), read("contract-7.md", section="Fee")]
    looking += [read("contract-3.md", outline=True), search("fee", documents=["contract-9.md"])]
    model.turns = [looking, "Contract 7 costs 107 euros a year. [<<107 euros>>]"]
    report = model.ask("What is the annual fee of the seventh contract?", within=pile)
    first = model.asked[0][2]
    assert "13 documents" in first and "Found for the question" in first and "Amount" in first and len(first) < 9000
    assert "12 lines in 12 of 13 documents" in model.shown() and len(report.rounds) == 1
    assert standing(report.answer[0]) == "confirmed" and run(["verify", report.run_id]) == 0


def test_a_figure_from_a_query_cites_it_and_is_verified_by_running_it_again(model, pile):
    def answer(shown):
        return f"100 orders were cancelled. [{re.findall(r'@ .(P[0-9]+).', shown)[-1]}]"

    model.turns = [[("sql", {"query": "SELECT count(*) FROM orders WHERE Status = 'cancelled'"})], answer]
    report = model.ask("How many orders were cancelled?", within=pile)
    assert (report.confidence, report.short_answer.text, report.short_answer.rows) == ("high", "100", 100)
    assert (report.covered[0].seen, report.covered[0].total) == (400, 400)
    assert run(["verify", report.run_id]) == 0


@pytest.mark.parametrize(
    ("question", "sentence", "over", "doubt"),
    [
        ("Which orders were cancelled?", "Only these were cancelled. [infer <<| cancelled>>]", "rows", "of 400 rows"),
        ("What is the annual fee?", "No contract is free. [infer <<annual fee>>]", "documents", "of 13 documents"),
    ],
)
def test_a_claim_about_the_whole_is_never_confirmed_from_a_part(model, pile, question, sentence, over, doubt):
    model.turns, model.steps["review"] = [sentence], lambda shown: confirming(shown, n1={"over": over})
    report = model.ask(question, within=pile, mode="answer")
    assert report.confidence == "low" and doubt in report.answer[-1].doubt


def test_the_model_decides_on_a_briefing_and_writes_it_in_one_call(model, notes):
    parts = {"Size": SIZE, "Cost": "Storage costs 3 euros a month. [<<3 euros>>]", "Keys": "Nothing is said. [gap]"}
    model.turns = ["\n\n".join([SIZE, *(f"## {heading}\n\n{text}" for heading, text in parts.items())])]
    report = model.ask("snapshots vs copies", within=notes)
    assert (report.mode, report.missing_aspects, model.called) == ("briefing", ("Keys",), ["main", "review"])
    assert [section.aspect for section in report.sections] == list(parts)


@pytest.mark.parametrize(
    ("sentence", "finding", "shown_as", "doubt"),
    [
        ("Each snapshot takes 400 MB.", {}, "unconfirmed", "400 MB"),
        ("Take one with `ledger snapshot --hold 7`.", {}, "unconfirmed", "--hold"),
        ("Snapshots are kept in Iceland.", {"quotes": ["Snapshots are kept in Iceland."]}, "unconfirmed", "no words"),
        ("Seven snapshots take 290 MB.", {"verdict": "follows", "sums": ["7 * 40"]}, "unconfirmed", "290 MB"),
        ("A snapshot needs a stop.", {"verdict": "contradicted", "why": "it runs on"}, "contradicted", "it runs on"),
        ("A snapshot needs a stop.", {"verdict": "contradicted", "quotes": []}, "unconfirmed", "do not say"),
    ],
)
def test_an_opening_that_fails_the_check_follows_the_sources_words(model, notes, sentence, finding, shown_as, doubt):
    model.turns, model.steps["review"] = [f"{sentence} [<<40 MB>>]"], lambda shown: confirming(shown, n1=finding)
    report = model.ask("How large is a snapshot?", within=notes)
    first, *_, last = report.answer
    assert report.confidence == "low" and "takes 40 MB" in first.text and first.verdict is None
    assert standing(last) == shown_as and doubt in last.doubt


def test_a_sum_that_the_review_spells_out_is_done_again(model, notes):
    model.turns = ["A week of them, one a day, takes 0.28 GB. [infer <<40 MB>>]"]
    model.steps["review"] = lambda shown: confirming(shown, n1={"verdict": "follows", "sums": ["7 * 40 / 1000"]})
    report = model.ask("How much room do a week's snapshots take?", within=notes)
    assert (standing(report.answer[0]), report.confidence) == ("inference", "high")


@pytest.mark.parametrize(
    "review", [{"sentences": [{"n": n, "verdict": "stated", "quotes": ["40 MB"]} for n in (0, 1, 2)]}, "I cannot."]
)
def test_the_entailer_takes_over_from_a_review_that_confirms_anything_or_fails(model, notes, review):
    model.turns, model.steps["review"] = [f"{SIZE} Snapshots are kept in Iceland. [<<40 MB>>]"], review
    report = model.ask("How large is a snapshot?", within=notes)
    assert [shown_as for _, shown_as in said(report)] == ["confirmed", "unconfirmed"]
    assert report.problems[0].where == "ollama:tiny (check)" and "tiny" not in report.llm.checked_by


@pytest.mark.parametrize("model", ["openai"], indirect=True)
def test_wrong_calls_are_answered_and_the_run_goes_on(model, notes):
    wrong = [
        ("shell", {}),
        ("search", '{"query": '),
        ("search", {"q": 1}),
        search("?!"),
        read("P77"),
        read("/etc/passwd"),
    ]
    model.turns = [[*wrong, ("calculate", {"expression": "open('x')"}), search("snapshot"), search("ninth")], SIZE]
    report = model.ask("How large is a snapshot?", within=notes)
    for words in ("no such tool", "not a JSON object", "query: Field required", "no words", "is called", "At most 8"):
        assert words in model.shown()
    assert report.rounds[1].queries == ("snapshot",) and report.confidence == "high"


@pytest.mark.parametrize(
    ("turn", "most_calls"),
    [
        ([search("snapshot")], 6),
        (lambda shown: [search(f"snapshot {len(shown)}")], 8),
        (lambda shown: [("calculate", {"expression": str(len(shown))})], 15),
    ],
    ids=["the same search", "ever new searches", "ever new sums"],
)
def test_a_model_that_never_stops_calling_is_stopped(model, notes, turn, most_calls):
    model.turns = [turn]
    report = model.ask("How large is a snapshot?", within=notes, max_rounds=2)
    assert report.llm.calls <= most_calls and len(report.rounds) <= 2
    assert "went on calling tools" in report.problems[0].cause
    assert any("40 MB" in statement.text for statement in report.answer)


@pytest.mark.parametrize("budget", [{"llm_max_calls": 4}, {"llm_max_tokens": 30_000}, {"llm_context": 3500}])
def test_the_model_is_told_to_write_before_a_budget_is_spent(model, notes, budget):
    def turn(shown):
        return SIZE if "No more calls" in shown else [("grep", {"text": "x" * 900 + str(len(shown))})]

    model.turns = [turn]
    report = model.ask("How large is a snapshot?", within=notes, llm_mode="agent", **budget)
    assert (report.problems, said(report)) == ((), [("Each snapshot takes 40 MB.", "confirmed")])


def test_a_server_that_fails_midway_leaves_the_excerpts(model, notes):
    model.turns = [[search("snapshot")], Response({"error": "out of memory"}, 500)]
    report = model.ask("How large is a snapshot?", within=notes, llm_retries=0)
    assert "out of memory" in report.problems[0].cause and report.answer[0].excerpt


def test_a_model_without_tools_works_in_steps_unless_an_agent_was_asked_for(model, notes):
    refusal = Response({"error": "tiny does not support tools"}, 400)
    model.turns = [lambda shown: refusal if "all 2 documents" in shown else SIZE]
    report = model.ask("How large is a snapshot?", within=notes)
    assert (report.llm.mode, standing(report.answer[0])) == ("steps", "confirmed")
    assert any("does not support tools" in note for note in report.notes)
    with pytest.raises(InputError, match="--llm-mode steps"):
        model.ask("How large is a snapshot?", within=notes, llm_mode="agent")


def test_a_stopped_run_keeps_its_excerpts_and_can_be_resumed(model, notes, capfd):
    async def stopped():
        stop = asyncio.Event()
        async with Engine(load_settings(within=notes, **model.settings)) as engine:
            async for event in research(engine, Request("How large is a snapshot?"), stop):
                if event.type == "round_finished":
                    asyncio.get_running_loop().call_later(0.2, stop.set)
        return event.report

    model.turns = [Response("", delay=120)]
    report = asyncio.run(stopped())
    assert report.stop_reason == "interrupted" and any("40 MB" in one.text for one in report.answer)
    model.turns = [SIZE]
    assert run(["resume", report.run_id, "--format", "json"]) == 0
    resumed = json.loads(capfd.readouterr().out)
    assert (resumed["run_id"], len(resumed["rounds"]), resumed["answer"][0]["verdict"]) == (
        report.run_id,
        2,
        "supported",
    )


def flags_of(model, notes):
    return ["--in", str(notes), "--llm", model.settings["llm"], "--llm-url", model.server.url(), "--archive", "off"]


def test_ctrl_c_does_not_wait_for_the_model(model, notes):
    model.turns = [[search("snapshot")], Response("", delay=600)]
    command = [sys.executable, "-m", "siftwell", "ask", "How large is a snapshot?", *flags_of(model, notes)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as process:
        while len(model.asked) < len(model.turns) and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        output, progress = process.communicate(timeout=120)
    assert process.returncode == 130
    assert "40 MB" in output and "Traceback" not in progress


def test_a_server_streams_the_models_text_and_saves_its_checked_report(model, notes, tmp_path):
    model.turns = [[search("snapshot")], SIZE]
    with serving.started(tmp_path, "serve", *flags_of(model, notes)) as server:
        run_id = server.post("/api/runs", json={"question": "How large is a snapshot?"}).json()["run_id"]
        events = list(serving.events(server, run_id))
        report = server.get(f"/api/runs/{run_id}").json()["report"]
    assert "Each snapshot takes 40 MB." in "".join(one["text"] for one in events if one["type"] == "text_written")
    assert [(one["text"], one["verdict"]) for one in report["answer"]] == [("Each snapshot takes 40 MB.", "supported")]


def test_a_terminal_shows_the_draft_and_then_the_checked_report(model, notes, capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    model.turns = [[search("snapshot")], f"\x1b[2J{SIZE}"]
    flags = ["--llm", "ollama:tiny", "--llm-url", model.server.url(), "--llm-mode", "agent", "--archive", "off"]
    assert run(["ask", "How large is a snapshot?", "--in", str(notes), *flags]) == 0
    report, progress = capsys.readouterr()
    assert "Each snapshot takes 40 MB." in progress and "\x1b[2J" not in progress + report
    assert "Each snapshot takes 40 MB. [1]" in report and "as an agent" in report


def test_what_a_confirmed_opening_sets_apart_is_the_short_answer(model, notes):
    model.turns = ["Each **snapshot** takes ***40 MB***. [<<40 MB>>]"]
    assert model.ask("How large is a snapshot?", within=notes).short_answer.text == "40 MB"
    model.turns = ["Each snapshot takes ***90 MB***. [<<40 MB>>]"]
    assert model.ask("How large is a snapshot?", within=notes).short_answer is None
    model.turns = ["Yes, each snapshot takes 40 MB. [<<40 MB>>]"]
    assert model.ask("Does a snapshot take 40 MB?", within=notes).short_answer.kind == "yes"


def test_a_pages_own_year_and_a_commands_keywords_need_no_source(model, tmp_path):
    text = "---\ndate: 2031-05-02\n---\n# Lock\n\nThe lock closed on April 9. The view lock_log has each passage.\n"
    (tmp_path / "canal").mkdir()
    (tmp_path / "canal/lock.md").write_text(text)
    said = ["It closed on April 9, 2031.", "It closed on April 9, 2029."]
    said += ["Run `SELECT * FROM lock_log`.", "Run `lock_log --purge`."]
    model.turns = ["\n\n".join(f"{sentence} [<<closed on>>]" for sentence in said)]
    model.steps["review"] = lambda shown: confirming(shown, n3={"verdict": "follows"}, n4={"verdict": "follows"})
    report = model.ask("When did the lock close?", within=tmp_path / "canal")
    assert [bool(statement.doubt) for statement in report.statements] == [False, True, False, True]


def test_a_count_of_rows_that_were_all_read_is_an_inference(model, tmp_path):
    (tmp_path / "yard").mkdir()
    rows = "".join(
        f"| {name} | {'sunk' if 'a' in name else 'afloat'} |\n" for name in ["Ada", "Bea", "Cora", "Dot", "Edna"]
    )
    (tmp_path / "yard/boats.md").write_text(f"# Boats\n\n| Boat | State |\n|---|---|\n{rows}")
    model.turns = ["***Four*** are sunk. [infer <<Cora>>]\n\nAnother 40 are lost. [infer <<Cora>>]"]
    model.steps["review"] = lambda shown: confirming(shown, n1={"verdict": "follows"}, n2={"verdict": "follows"})
    report = model.ask("How many boats are sunk?", within=tmp_path / "yard")
    assert (report.short_answer.text, [bool(said.doubt) for said in report.statements]) == ("4", [False, True])


def test_a_quoted_row_is_cited_with_its_header(model, tmp_path):
    (tmp_path / "yard").mkdir()
    (tmp_path / "yard/sales.md").write_text("# Sales\n\n| Ware | 2024 | 2025 |\n|---|---|---|\n| Oars | 31 | 47 |\n")
    model.turns = ["It sold 47 oars in 2025. [<<Oars>>]"]
    model.steps["review"] = lambda shown: confirming(shown, n1={"quotes": ["Oars | 31 | 47"]})
    [said] = model.ask("How many oars were sold in 2025?", within=tmp_path / "yard").statements
    assert [citation.quote for citation in said.citations] == ["Oars | 31 | 47", "Ware | 2024 | 2025"]
