"""An outside agent's Markdown, checked and saved."""

import asyncio
import json
import shlex
from pathlib import Path

import httpx2
import pytest
import yaml

import siftwell
from siftwell.api.serving.service import open_service
from siftwell.checking.markdown import cited_sentences, with_marks
from siftwell.cli.commands import run
from siftwell.settings.loading import load_settings
from siftwell.web.app import create_app
from tests.support.scripted import ScriptedModel, confirming
from tests.support.server import Server
from tests.support.web import article

PUMP = "# Pump\n\n## Fuses\n\nThe pump takes a fuse of 13 amps.\n\n## Winter\n\nDrain the tank before the frost.\n"
ANSWER = """# Which fuse does the pump take, at 230 volts?

The pump takes a **13 amp** fuse [1](pump.md#fuses).

## Other care

- Drain the tank before the frost ([Pump](pump.md#fuses)).
- The gate is oiled in December [2](Gate Notes.txt).
- The safe opens with 4417 [3](../secret.txt).

That is 13 × 230 = 2,990 watts [infer]. It weighs 71 kg [infer].

The notes do not give the fuse's maker [gap].
"""


@pytest.fixture(autouse=True)
def farm(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "farm").mkdir()
    (tmp_path / "farm/pump.md").write_text(PUMP)
    (tmp_path / "farm/Gate Notes.txt").write_text("The gate is oiled in March, and never in December.")
    (tmp_path / "secret.txt").write_text("The safe opens with 4417.")
    (tmp_path / "answer.md").write_text(ANSWER)


@pytest.mark.parametrize(
    "text",
    [
        "The pump hums at night [1](a b.md#x).",
        "The pump hums at night ([the manual](<a b.md#x>)).",
        "The pump hums at night [a b.md](a b.md#x).",
        "The pump hums at night [1].\n\n## Sources\n\n1. [Pump](a b.md#x)",
        "The pump hums at night [^p].\n\n[^p]: `a b.md#x`",
        "The pump hums at night [2].\n\nSources:\n\n[2] `a b.md#x`, the manual",
    ],
)
def test_each_way_to_cite_a_file_is_understood(text):
    assert with_marks(text, "<{}>".format).strip().replace(" <", "<") == "The pump hums at night<a b.md#x>."
    [sentence] = cited_sentences(text)
    assert [target.replace("%20", " ") for target in sentence.targets] == ["a b.md#x"]


def test_code_is_left_as_it_is():
    text = "Use `rows[1](x)` here.\n\n```\ncurl https://example.org/[1](a.md)\n```\n"
    assert with_marks(text, "<{}>".format) == text


def test_the_command_checks_and_saves_it(capsys):
    assert run(["save", "answer.md", "--in", "farm", "-q"]) == 0
    told, report = capsys.readouterr().out, siftwell.load_report("last")
    assert (report.question, report.sections[0].aspect) == (
        "Which fuse does the pump take, at 230 volts?",
        "Other care",
    )
    fuse, frost, gate, safe, watts, weight, gap = report.statements
    assert (fuse.verdict, fuse.citations[0].quote) == ("supported", "The pump takes a fuse of 13 amps.")
    assert (frost.verdict, frost.citations[0].section) == ("supported", "Winter")
    assert (watts.verdict, watts.basis, weight.verdict) == ("partial", "derived", "unsupported")
    assert gate.verdict != "supported"
    assert (safe.verdict, safe.citations, gap.basis) == ("unchecked", (), "gap")
    assert (report.run_id in told, gate.text in told, fuse.text in told) == (True, True, False)
    assert run(["verify", "last", "--live"]) == 0


def test_a_total_is_held_to_the_query_behind_it(tmp_path):
    (tmp_path / "farm/sales.csv").write_text("crop,tonnes\noats,412\nrye,377\nflax,58\n")
    (tmp_path / "total.md").write_text("# How much?\n\nIn all 847 tonnes were sold.\n\nLast year it was 912 tonnes.")
    assert run(["save", "total.md", "--in", "farm", "--sql", "SELECT sum(tonnes) FROM sales", "-q"]) == 0
    total, invented = siftwell.load_report("last").statements
    assert (total.basis, total.citations[0].computed.rows, invented.verdict) == ("derived", 3, "unsupported")
    assert run(["verify", "last"]) == 0


def test_a_figure_of_a_neighbouring_row_of_the_result_is_doubted(tmp_path):
    (tmp_path / "farm/sales.csv").write_text("crop,tonnes\noats,400\nrye,300\noats,12\nrye,77\n")
    (tmp_path / "total.md").write_text("# How much?\n\n412 tonnes of oats were sold.\n\n412 tonnes of rye were sold.")
    assert run(["save", "total.md", "--in", "farm", "--sql", "SELECT crop, sum(tonnes) FROM sales GROUP BY 1"]) == 0
    oats, rye = siftwell.load_report("last").statements
    assert not oats.doubt and "412" in rye.doubt


def test_an_answer_that_cites_nothing_is_saved_only_if_it_declines(tmp_path):
    for text, status in ("It is blue.", 2), ("The notes do not give its colour [gap].", 0):
        (tmp_path / "colour.md").write_text(text)
        assert run(["save", "colour.md", "--question", "What colour is it?", "--in", "farm", "-q"]) == status
    assert [summary.status for summary in siftwell.history()] == ["not_found"]


def test_a_reports_links_lead_into_the_named_places_and_no_further(capsys):
    assert run(["check", "--report", "answer.md", "--in", "farm", "--format", "json", "-q"]) == 0
    verdicts = [sentence["verdict"] for sentence in json.loads(capsys.readouterr().out)["sentences"]]
    assert (verdicts[:2], verdicts[3]) == (["supported", "supported"], "unchecked")
    assert run(["check", "--report", "answer.md", "-q"]) == 1
    assert "name its folder with --in" in capsys.readouterr().err


def test_over_rest_it_opens_like_any_run_and_no_address_is_fetched():
    async def session(address):
        async with (
            open_service(load_settings(within="farm", allow_private=True)) as service,
            httpx2.AsyncClient(transport=httpx2.ASGITransport(create_app(service)), base_url="http://app/api") as rest,
        ):
            lines = (await rest.post("/tools/grep", json={"pattern": "13 amps"})).json()["matches"]
            assert [(line["read"], line["line"]) for line in lines] == [("pump.md", 5)]
            assert (await rest.post("/tools/calculate?format=text", json={"expression": "13*230"})).text == "2990\n"
            assert (await rest.post("/tools/documents", json={"since": "spring"})).status_code == 400
            markdown = f"{ANSWER}\nThe keeper trims the lamp [4]({address})."
            saved = (await rest.post("/tools/save", json={"question": "Which fuse?", "markdown": markdown})).json()
            assert (await rest.get("/runs/last")).json()["report"] == saved
            assert (await rest.get("/app/runs/last")).json()["has_answer"]
            assert (await rest.post("/runs/last/verify?live=true")).is_success
            for path, body in ("/read", {"url": address}), ("/check", {"claim": "It is lit.", "against": [address]}):
                assert "unless the web is among the sources" in (await rest.post(path, json=body)).text
            assert "unless the web is among the sources" in (await rest.post(f"/runs/{other}/verify?live=true")).text

    with Server({"/lamp": article("the lamp")}) as site:
        Path("lamp.md").write_text(f"# Who?\n\nThe keeper trims the lamp every evening [1]({site.url('/lamp')}).")
        assert run(["save", "lamp.md", "--allow-private", "-q"]) == 0
        other = siftwell.load_report("last").run_id
        site.requests.clear()
        asyncio.run(session(site.url("/lamp")))
        assert site.requests == []


def test_the_skill_is_installed_and_its_commands_run(tmp_path):
    assert run(["skill", "--to", "skills"]) == 0
    _, head, body = (tmp_path / "skills/siftwell/SKILL.md").read_text().split("---\n", 2)
    fields = yaml.safe_load(head)
    assert (fields["name"], len(fields["description"]) <= 1024) == ("siftwell", True)
    for line in body.replace("PLACE", "farm").replace("NAME", "pump.md").replace("620", "20").splitlines():
        if line.startswith("       siftwell "):
            assert run(shlex.split(line)[1:]) == 0, line


def test_a_connected_model_does_the_checking(tmp_path):
    (tmp_path / "fuse.md").write_text("# Which fuse?\n\nFit the usual 13 A one [1](pump.md). It is red [1](pump.md).")
    with Server() as server:
        model = ScriptedModel(server)
        model.steps["review"] = lambda shown: confirming(shown, n2={"verdict": "unsupported", "why": "no colour"})
        assert run(["save", "fuse.md", "--in", "farm", "--llm", "ollama:tiny", "--llm-url", server.url(), "-q"]) == 0
    fuse, colour = (report := siftwell.load_report("last")).statements
    assert (fuse.verdict, colour.doubt, report.llm.checked_by) == ("supported", "no colour", "ollama:tiny")
