"""Questions about all rows, without a language model."""

import asyncio
from collections import Counter
from dataclasses import replace

import pytest

import siftwell
from siftwell.api.earlier import saved_runs
from siftwell.saved.verifying import verify_saved
from siftwell.tabular import storing
from siftwell.tabular.answering import answer_from_rows, may_be_about_rows


def outcome(question, place, has_prose=False, follows=False):
    tables = siftwell.tables(within=place)
    return answer_from_rows(question, tables, has_prose, follows) if may_be_about_rows(question) else None


def total(rows):
    return f"{sum(row.Amount for row in rows):,.2f}"


def test_figures(shop):
    def where(test):
        return [row for row in shop.rows if test(row)]

    spent = Counter()
    for row in shop.rows:
        spent[row.Customer] += row.Amount
    paid = where(lambda row: row.Status == "paid")
    expected = {
        "How many orders are there?": 240,
        "HOW MANY ORDERS WERE PAID": len(paid),
        "How many orders were received?": len(where(lambda row: row.Status == "received")),
        "how many orders weren't cancelled": len(where(lambda row: row.Status != "cancelled")),
        "Number of paid or cancelled orders": len(where(lambda row: row.Status in ("paid", "cancelled"))),
        "How many customers are there?": 4,
        "How many orders of at least 500 in 2024?": len(where(lambda r: r.Amount >= 500 and r.Date.year == 2024)),
        "How many orders were placed before 5 January 2024?": len(where(lambda row: str(row.Date) < "2024-01-05")),
        "What is the total amount of O'Hazel's paid orders?": total(row for row in paid if row.Customer == "O'Hazel"),
        "How much did Alder spend in March?": total(where(lambda r: r.Customer == "Alder Ltd" and r.Date.month == 3)),
        "average amount per order": f"{sum(row.Amount for row in shop.rows) / 240:,.2f}",
        "What is the lowest amount?": f"{min(row.Amount for row in shop.rows):.2f}",
        "Which order had the highest amount?": max(shop.rows, key=lambda row: row.Amount).Order,
        "Which customer spent the most?": spent.most_common(1)[0][0],
        "Which spent more, Birch or Rowan?": max(("Birch", "Rowan"), key=spent.get),
        "What is the most common status?": Counter(row.Status for row in shop.rows).most_common(1)[0][0],
        "What percentage of the orders were paid?": f"{round(100 * len(paid) / 240, 1):g}%",
    }
    given = {question: outcome(question, shop.file).short_answer for question in expected}
    assert {question: short and short.text for question, short in given.items()} == {
        question: str(value) for question, value in expected.items()
    }


def test_a_breakdown_and_a_list(shop):
    months = Counter(f"{row.Date:%Y-%m}" for row in shop.rows)
    table = outcome("How many orders per month?", shop.file).table
    assert [[cell.text for cell in row.cells] for row in table.rows] == [[m, str(months[m])] for m in sorted(months)]
    listed = outcome("Which orders from Birch are over 700?", shop.file).table.rows
    assert [row.cells[0].text for row in listed] == [
        r.Order for r in shop.rows if r.Customer == "Birch" and r.Amount > 700
    ]
    assert all(row.cells[4].citations[0].quote.startswith(row.cells[0].text) for row in listed)


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ("How many orders were refunded?", "“refunded”"),
        ("How many orders came from the US?", "“US”"),
        ("What was the total amount last year?", "“last”"),
        ("How many orders were paid or from Birch?", "“or”"),
        ("What is the median amount?", "“median”"),
        ("Wie viele Bestellungen gibt es?", "all 240 rows"),
    ],
)
def test_a_word_that_is_not_accounted_for_gets_the_columns_and_no_rows(shop, question, cause):
    declined = outcome(question, shop.file)
    assert (declined.answer, declined.short_answer) == ((), None)
    assert cause in declined.notes[0]
    assert [row.cells[1].text for row in declined.table.rows] == ['"Order"', "Date", "Customer", "Status", "Amount"]


@pytest.mark.parametrize(
    ("question", "has_prose"),
    [
        ("What is the status of K-705?", False),
        ("How much was order K-705?", False),
        ("Which customer placed K-705?", False),
        ("How many days does a refund take?", True),
        ("What is the maximum amount of an order?", True),
    ],
)
def test_look_ups_and_prose_are_left_to_the_loop(shop, question, has_prose):
    assert outcome(question, shop.file, has_prose) is None


def test_a_follow_up_is_not_taken_for_a_question_on_the_whole_table(shop):
    assert "ask it in full" in outcome("How many of those orders were paid?", shop.file, follows=True).notes[0]


def test_what_a_sheet_states_itself_is_a_look_up(tmp_path):
    (books := tmp_path / "books.csv").write_text("Item,Amount\nFees,5\nGifts,7\nTotal income,12\nRent,3\nHeat,1\n")
    assert outcome("What is the total income?", books) is None
    (faq := tmp_path / "faq.csv").write_text(
        "Topic,Answer\nA,We pay a refund to your card in five days or so at most.\nB,A refund of days is rare.\n"
    )
    assert outcome("How many days does a refund take?", faq) is None


def test_what_must_not_be_added_up(tmp_path):
    (sheet := tmp_path / "stock.csv").write_text(
        "Item,Qty,Cost,Currency,Weight\nBolt,5,1,USD,2\nBolt,7,2,EUR,heavy\nNut,1,4,USD,3\nPin,2,8,EUR,1\n"
    )
    assert "the total of Qty" in outcome("How many bolts are there?", sheet).notes[0]
    assert "“heavy” (line 3)" in outcome("total weight", sheet).notes[0]
    by_currency = outcome("total cost", sheet).table.rows
    assert [[cell.text for cell in row.cells] for row in by_currency] == [["EUR", "10"], ["USD", "5"]]
    (tmp_path / "store.csv").write_bytes(sheet.read_bytes())
    assert "fits 2 tables" in outcome("total qty", tmp_path).notes[0]
    assert outcome("total qty in store", tmp_path).short_answer.text == "15"


def test_a_run_is_streamed_saved_verified_and_handed_on(shop, tmp_path, monkeypatch):
    async def streamed():
        return [event async for event in siftwell.ask_events("How many orders were cancelled?", within=shop.folder)]

    events, count = asyncio.run(streamed()), sum(row.Status == "cancelled" for row in shop.rows)
    assert [event.type for event in events] == ["planned", "page_read", "finished"]
    report = siftwell.load_report("last")
    assert report == events[-1].report
    assert (report.short_answer.text, report.short_answer.rows, report.confidence) == (str(count), count, "high")
    assert "It covers 240 of 240 rows." in siftwell.render(report)
    assert report.short_answer.query in siftwell.render(report)
    checked = siftwell.verify("last", live=True)
    assert (checked.ok, checked.queries) == (True, 1)

    with saved_runs() as runs:
        saved = runs.earlier("last")
    (doc_id, page), short = *saved.documents.items(), report.short_answer
    other_page = replace(saved, documents={doc_id: replace(page, text=page.text.replace("cancelled", "cancelxed", 1))})
    assert "another result" in verify_saved(other_page).faults[0].cause
    assert not verify_saved(replace(saved, report=replace(report, short_answer=replace(short, text="999")))).ok

    siftwell.export_run("last", tmp_path / "run.siftwell")
    with shop.file.open("a") as file:
        file.write("K-1,2024-01-01,Birch,cancelled,5\n")
    (fault,) = siftwell.verify("last", live=True).faults
    assert (fault.kind, fault.text, fault.now) == ("changed", str(count), str(count + 1))
    monkeypatch.setenv("SIFTWELL_HOME", str(tmp_path / "theirs"))
    siftwell.import_run(tmp_path / "run.siftwell")
    assert siftwell.load_report("last").short_answer.text == str(count)


def test_a_watch_tells_when_a_figure_changes(shop):
    siftwell.ask("How many orders are there?", within=shop.folder)
    assert siftwell.watch("last").quiet
    with shop.file.open("a") as file:
        file.write("K-1,2024-01-01,Birch,cancelled,5\n")
    (revision,) = siftwell.watch("last").changed
    assert (revision.was.citation.quote[:3], revision.now.citation.quote[:3]) == ("240", "241")


def test_a_long_sheet_is_saved_in_part_and_its_query_is_checked_live(shop, monkeypatch):
    monkeypatch.setattr(storing, "MOST_ROWS_SAVED", 220)
    report = siftwell.ask("List the orders from Birch", within=shop.folder)
    assert len(report.table.rows) == sum(row.Customer == "Birch" for row in shop.rows)
    offline, live = siftwell.verify("last"), siftwell.verify("last", live=True)
    assert (offline.ok, offline.queries, offline.queries_left) == (True, 0, 1)
    assert (live.ok, live.queries) == (True, 1)


def test_a_year_is_a_period_and_never_an_amount(tmp_path):
    for year in (2023, 2024):
        (tmp_path / f"dairy {year}.csv").write_text(f"Product,Sales\nButter,{year - 2000}\nCheese,100\nMilk,300\n")
    assert outcome("What were the total sales in 2024?", tmp_path).short_answer.text == "424"
    assert outcome("What were the total sales in 2022?", tmp_path).answer == ()
    assert outcome("What were the sales of butter in 2024?", tmp_path) is None


_BANK = "Payee,Amount,Balance\nShop,-40,960\nWork,500,1460\nRent,-700,760\nShop,-25,735\nCafe,-5,730\n"
_LINES = "Invoice,Client,Item,Amount\nA1,Ash,Nut,10\nA1,Ash,Pin,35\nA2,Elm,Nut,20\nA3,Oak,Pin,70\nA3,Oak,Pin,5\n"
_SALES = "Day,Item,Qty,Unit Price\n2024-01-05,Nut,3,2.5\n2024-02-05,Nut,4,2.5\n2024-03-05,Pin,9,1.5\n"
_WORLD = "Country,People\nWorld,990\nAland,500\nBland,300\nCland,190\n"


@pytest.mark.parametrize(
    ("sheet", "question", "expected"),
    [
        (_BANK, "How much did I spend?", "under 0, over 0"),
        (_BANK, "total amount under 0", "-770"),
        (_BANK, "How much did I spend at Shop?", "-65"),
        (_BANK, "What is the total balance?", "a running figure"),
        (_LINES, "average invoice amount", "has several rows"),
        (_LINES, "How many clients have no Nut?", "all the rows of a Client"),
        (_LINES, "How many clients have Nut and Pin?", "all the rows of a Client"),
        (_LINES, "How many invoices are not from Ash?", "2"),
        (_LINES, "Which clients bought Nut?", "“bought”"),
        (_LINES, "total amount where Item != Nut", "110"),
        (_LINES, "how many rows have amount ≥ 20", "3"),
        (_LINES, "how many rows have amount 20+", "“20+”"),
        (_SALES, "How many units of Nut?", "7"),
        (_SALES, "total qty by February 2024", "7"),
        (_SALES, "total qty after 2023", "16"),
        (_SALES, "total qty from 2024 to 2025", "16"),
        (_SALES, "How many rows in January and March?", "one Day at a time"),
        (_LINES, "Which client has the fewest Pin rows?", "no such row at all"),
        ("Item,Price,Amount\nNut,2,90\nNut,2,4\nPin,7,7\n", "Which item is the most expensive?", "Pin"),
        (_WORLD, "total people", "“World” (line 2)"),
        (_WORLD, "total people excluding World", "990"),
        ("Team,Item,Cost\nOps,Desk,10\n,Lamp,25\nDev,Mouse,7\n,Cable,1\n", "total cost for Ops", "35"),
    ],
)
def test_a_sheet_that_invites_a_wrong_figure_gets_the_right_one_or_the_cause(tmp_path, sheet, question, expected):
    (file := tmp_path / "invoices.csv").write_text(sheet)
    given = outcome(question, file)
    assert given.short_answer.text == expected if given.answer else expected in given.notes[0] and len(expected) > 4
