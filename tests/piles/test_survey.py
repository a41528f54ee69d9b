import asyncio
import re

import pytest

import siftwell
from siftwell.api.asking import ask_events
from siftwell.errors import InputError
from siftwell.piles.intent import Intent, intent_of, may_be_about_all, named_among
from tests.support.leases import RENTS
from tests.support.scripted import records_in
from tests.support.server import Response

RENT = "What is the monthly rent in each lease?"


def ask(question, folder, **settings):
    return siftwell.ask(question, within=folder, archive="off", **settings)


def column(report, at=0):
    return {re.search(r"(\w+)\.md", row.doc_id)[1].title(): row.cells[at] for row in report.table.rows}


def copying_the_rent(shown):
    sentence = next(record["text"] for record in records_in(shown) if "rent of" in record.get("text", ""))
    return {"cells": [{"n": 1, "quotes": [sentence], "status": "found", "text": re.search("€[\\d,]+", sentence)[0]}]}


@pytest.mark.parametrize(
    ("question", "intent"),
    [
        ("What is the rent in each lease?", Intent("What is the rent?")),
        ("For all of my contracts, who mends the roof?", Intent("who mends the roof?")),
        ("Which leases allow pets?", Intent("allow pets", picks=True)),
        ("how many agreements have a break clause", Intent("break clause", picks=True)),
        ("List the leases without a deposit", Intent("deposit", picks=True, lacking=True)),
        ("Which documents mention asbestos?", Intent("asbestos", picks=True)),
        ("List the end dates of the leases", Intent("the end dates")),
        ("Does any lease allow pets?", Intent("allow pets", picks=True)),
        ("How many leases are there?", Intent("")),
        ("How many furnished leases are there?", Intent("furnished", picks=True)),
        ("Which furnished leases allow pets?", Intent("furnished allow pets", picks=True)),
        ("What is the total rent across all leases?", Intent("What is the rent?", in_all=True)),
        ("Which lease has the highest rent?", Intent("What is the rent?", in_all=True)),
        ("How many years does the lease run?", None),
        ("Is the rent due for each month?", None),
        ("What is the size limit for each file?", None),
        ("Which lease allows pets?", None),
        ("Which pays the higher monthly rent, Ash or Beech?", None),
        ("Which rooms have a radiator?", None),
        ("What is the rent per month?", None),
        ("Which files does the server read at the start?", None),
        ("How do I renew all leases?", None),
    ],
)
def test_only_a_question_that_counts_the_documents_themselves_goes_to_each(question, intent):
    openings = ["Lease of Ash Street\nIt runs for two years, month by month. Each file is kept."] * 5
    assert ((may_be_about_all(question) and intent_of(question, openings, 5)) or None) == intent


def test_named_parties_choose_their_documents():
    labels = ["NORDWIND_2022.pdf", "Sol Verde annual report", "Quarry Ltd", "TALLIS_2022.pdf"]
    intent, places = named_among("What was the net income of Nordwind, Sol Verde and Tallis?", labels)
    assert (intent.asked, places) == ("What was the net income?", [0, 1, 3])
    assert named_among("Compare Nordwind and Tallis on revenue", labels) == (Intent("revenue"), [0, 3])
    assert named_among("What was the net income of Nordwind, Tallis and Ombra?", labels) is None
    assert named_among("How much did Nordwind pay Tallis?", labels) is None


def test_every_document_gets_a_row_with_its_value_and_its_quote(leases):
    report = ask(RENT, leases, aspects=["Is there a swimming pool?"])
    assert (report.mode, report.stop_reason) == ("each", "all_asked")
    assert {street: (cell.status, cell.text) for street, cell in column(report).items()} == {
        street: ("found", rent) for street, rent in RENTS.items()
    }
    assert all(RENTS[street] in cell.citations[0].quote for street, cell in column(report).items())
    assert {cell.status for cell in column(report, 1).values()} == {"not_stated"}
    assert "5 of 5 documents" in siftwell.render(report, "markdown")
    assert ((verified := siftwell.verify(report.run_id)).ok, verified.pages) == (True, 5)


def test_a_denial_is_not_counted_as_a_yes_and_silence_is_told_apart(leases):
    cells = column(report := ask("Which leases allow pets?", leases))
    assert [street for street, cell in cells.items() if cell.status == "found"] == ["Ash", "Elder"]
    assert (cells["Cork"].status, cells["Cork"].text) == ("unsure", "Pets are not allowed.")
    assert (
        report.answer[0].text
        == "It could be confirmed for 2 of 5 documents: Lease of Ash Street, Lease of Elder Street."
    )
    assert report.confidence == "low"
    assert ask("Which leases have no deposit?", leases).answer[0].text.endswith(": Lease of Damson Street.")


def test_a_field_is_found_and_a_rule_is_not_taken_for_a_fact(tmp_path):
    (bills := tmp_path / "bills").mkdir()
    for name, total, status in (("ash", 90, "Paid"), ("elm", 75, "Open"), ("oak", 20, "Open")):
        text = f"INVOICE\n\nTotal: £{total}\n\nStatus: {status}\n\nInvoices must be paid within 30 days.\n"
        (bills / f"{name}.md").write_text(text, "utf-8")
    assert [cell.status for cell in column(ask("Which invoices are paid?", bills)).values()] == [
        "found",
        "unsure",
        "unsure",
    ]
    report = ask("What is the total of all invoices?", bills)
    assert [cell.text for cell in column(report).values()] == ["£90", "£75", "£20"]
    assert report.status == "partial" and "not added up" in report.answer[-1].text
    assert "there are 3 documents" in ask("How many invoices are there?", bills).answer[0].text


def test_people_stand_for_their_cvs_but_a_manuals_subject_not_for_its_pages():
    cvs, manual = ["Ana Silva\nFive years of experience."] * 5, ["Acme Server manual\nA server has 4 GB."] * 5
    assert intent_of("How many years has each candidate worked?", cvs, 5) == Intent("How many years has worked?")
    assert intent_of("How much memory does each server need?", manual, 5) is None
    mails, on_mail = ["van.eml Re: Van\nIt costs 95."] * 5, ["Queues\nThe server holds mail until it is sent."] * 5
    assert intent_of("Who sent each message?", mails, 5) and not intent_of("Delete every message", on_mail, 5)


def test_the_opening_counts_and_names_a_file_that_cannot_be_read(leases):
    (leases / "fir.pdf").write_bytes(b"%PDF-1.4 cut short")
    found, unread = (statement.text for statement in ask(RENT, leases).answer)
    assert found.startswith("An answer was found in 5 of 6 documents") and unread.endswith(": fir.pdf.")


def test_words_that_no_document_has_give_no_confidence(leases):
    report = ask("What is the tonnage?", leases, mode="each")
    assert {cell.status for cell in column(report).values()} == {"not_stated"} and report.confidence == "low"


def test_a_figure_does_not_pass_for_being_over_itself(leases):
    assert {cell.status for cell in column(ask("Which leases have a rent over €950?", leases)).values()} == {"unsure"}


def test_the_mode_needs_documents_of_ones_own(model):
    with pytest.raises(InputError, match="documents of your own"):
        siftwell.ask("Who signed?", mode="each", sources=[f"searxng={model.server.url()}"], archive="off")


def test_a_model_reads_each_document_once_and_again_only_when_it_changes(leases, model):
    model.steps["each"] = copying_the_rent
    assert model.ask(RENT, within=leases).confidence == "high"
    assert model.called == ["each"] * 5
    (leases / "cork.md").write_text((leases / "cork.md").read_text("utf-8").replace("780", "815"), "utf-8")
    report = model.ask(RENT, within=leases)
    assert len(model.called) == 6
    assert {street: cell.text for street, cell in column(report).items()} == RENTS | {"Cork": "€815"}


@pytest.mark.parametrize("fault", [{"text": "€9,999"}, {"quotes": ["The rent is whatever you like."]}])
def test_a_cell_that_its_quote_does_not_bear_out_is_unsure_and_not_in_the_models_words(leases, model, fault):
    model.steps["each"] = lambda shown: {"cells": [copying_the_rent(shown)["cells"][0] | fault]}
    report = model.ask(RENT, within=leases)
    assert {cell.status for cell in column(report).values()} == {"unsure"}
    assert not re.search("9,999|whatever", siftwell.render(report, "json"))


def test_a_document_whose_call_fails_is_unread_and_the_cause_is_given(leases, model):
    model.steps["each"] = lambda shown: Response("no room", 422) if "Beech" in shown else copying_the_rent(shown)
    report = model.ask(RENT, within=leases)
    assert [street for street, cell in column(report).items() if cell.status == "unread"] == ["Beech"]
    assert (report.status, report.covered[0].seen) == ("partial", 4)
    assert "422" in report.problems[0].cause


def test_a_run_that_is_stopped_resumes_with_the_rest(leases, model):
    model.steps["each"] = copying_the_rent
    stopped = model.ask(RENT, within=leases, llm_max_calls=3)
    assert stopped.stop_reason == "interrupted"
    assert sorted(cell.status for cell in column(stopped).values()) == ["found"] * 3 + ["unread"] * 2
    report = siftwell.resume(stopped.run_id, llm_max_calls=9, **model.settings)
    assert ({cell.status for cell in column(report).values()}, len(model.called)) == ({"found"}, 5)


def test_the_cost_is_shown_before_the_first_call(leases, model):
    async def tasks():
        return [
            event.task async for event in ask_events(RENT, within=leases, **model.settings) if event.type == "progress"
        ]

    model.steps["each"] = copying_the_rent
    assert re.search(r"This takes about 5 calls and \d+ tokens; Asking each", "; ".join(asyncio.run(tasks())))
