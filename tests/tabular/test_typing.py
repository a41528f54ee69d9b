"""A sheet gives the same figures however it was saved."""

import datetime as dt
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftwell.extraction.documents import extract
from siftwell.tabular.grids import grids_of
from siftwell.tabular.values import parse_day, parse_figure, typed_column


def grid(data, name="sheet.csv"):
    (only,) = grids_of(extract(data.encode() if isinstance(data, str) else data, url=name))
    return only


def column(*cells, mark=None):
    return typed_column("Amount", cells, lambda at: f"line {at + 2}", mark)


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("$1,234.50", 1234.5, "$"),
        ("-$5", -5, "$"),
        ("(1,200)", -1200, ""),
        ("$(7.25)", -7.25, "$"),
        ("12.50-", -12.5, ""),
        ("−3", -3, ""),
        ("1 234 567", 1234567, ""),
        ("CHF 1'234.50", 1234.5, "CHF"),
        ("12,34,567", 1234567, ""),
        ("40 EUR", 40, "€"),
        ("12.5 %", 12.5, "%"),
        ("$1.2M", 1200000, "$"),
        ("3 million", 3000000, ""),
        ("1.5E+03", 1500, ""),
        ("5 m", 5, "m"),
        ("2nd", 2, "th"),
        ("17*", 17, ""),
    ],
)
def test_figures(text, value, unit):
    assert parse_figure(text)[:2] == (value, unit)


@pytest.mark.parametrize("text", ["1.2.3", "12,34", "3-1", "0042", "(5", "N-1001", "12:30", "1/2", "9" * 400])
def test_what_is_no_figure(text):
    assert parse_figure(text) is None


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=8),
    st.sampled_from([(",", "."), (".", ","), (" ", ","), ("'", "."), ("", ","), ("", ".")]),
    st.sampled_from(["{}", "{} €", "${}", "EUR {}"]),
)
def test_any_spelling_of_amounts_is_read_back(cents, marks, pattern):
    spelled = [pattern.format(f"{n / 100:,.2f}".translate(dict(zip(b",.", marks, strict=True)))) for n in cents]
    assert column(*spelled)[1] == [n / 100 for n in cents]


@given(st.dates(dt.date(1960, 1, 1), dt.date(2040, 1, 1)))
def test_any_spelling_of_a_day_is_read_back(day):
    for pattern in ("%Y-%m-%d", "%Y/%m/%d 00:00:00", "%d.%m.%Y", "%d/%m/%y", "%d %B %Y", "%b %d, %Y", "%d-%b-%y"):
        assert parse_day(day.strftime(pattern), day_first=True) == day.isoformat()


def test_one_date_settles_the_order_of_day_and_month_and_without_one_the_column_says_so():
    assert column("01/02/2024", "25/12/2024 2:30 PM")[1] == ["2024-02-01", "2024-12-25 14:30:00"]
    assert column("01/02/2024", "12/25/2024")[1] == ["2024-01-02", "2024-12-25"]
    unsettled, values = column("01/02/2024", "03/04/2024")
    assert (unsettled.kind, values[0]) == ("text", "01/02/2024")
    assert "“01/02/2024” could have its day or its month first" in unsettled.warning


def test_a_mark_with_two_readings_follows_the_other_cells_or_is_told():
    assert column("1.234", "5,5")[1] == [1234, 5.5]
    assert column("1.234", "2.500", mark=",")[1] == [1234, 2500]
    unsettled, values = column("1,234", "736")
    assert values == [1234, 736]
    assert "“1,234”" in unsettled.warning


def test_a_cell_that_does_not_fit_is_named_and_a_placeholder_is_empty():
    typed, values = column("5", "n/a", "7", "see note", "8", "–")
    assert values == [5, None, 7, None, 8, None]
    assert typed.warning == "In the column Amount, “see note” (line 5) is not a number."
    assert "“€4” (line 5) is not a number in $" in column("$1", "$2", "$3", "€4")[0].warning
    assert column("00120", "10115")[0].kind == "text"


def test_what_exports_do_to_cells():
    assert column("１２.５", "3")[1] == [12.5, 3]
    assert [*map(type, column("2023.0", "2024.0")[1])] == [int, int]
    assert typed_column("Due date", ["45292", "45323"], str, None)[1] == ["2024-01-01", "2024-02-01"]
    assert column("Müller", "MÜLLER", "Müller", "paid.", "paid", "paid")[1] == ["Müller"] * 3 + ["paid"] * 3


ROWS = [("Ash", "North", 1200.5), ("Beech", "North", 80.25), ("Cedar", "South", -15.0), ("Elm", "South", 34.25)]


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [("Sales, first quarter",), (), ("Tree", "Region", "Amount"), *ROWS, ("Total", None, 1300)]:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "saved",
    [
        "Tree,Region,Amount\nAsh,North,1200.5\nBeech,North,80.25\nCedar,South,-15\nElm,South,34.25\n",
        "Umsatz\n\nTree;Region;Amount\r\nAsh;North;1.200,50 €\r\nBeech;North;80,25 €\r\n;;\r\nCedar;South;-15,00 €\r\n"
        "Elm;South;34,25 €\r\nSumme;;1.300,00 €\r\n",
        'Tree,Region,Amount\nAsh,North,"$1,200.50"\nBeech,North,$80.25\nNorth total,,"$1,280.75"\n'
        "Cedar,South,($15.00)\nElm,South,$34.25\nSouth total,,$19.25\n"
        'Grand Total,,"$1,300.00"\nFigures are before tax and may change.\n',
        "Tree\tRegion\tAmount\nAsh\tNorth\t1200.5\nBeech\tNorth\t80.25\nTree\tRegion\tAmount\nCedar\tSouth\t-15\n"
        "Elm\tSouth\t34.25\n\t\t1300\n",
        "Tree,Region,Amount\nTotal,All,1300\nAsh,North,1200.5\nBeech,North,80.25\nCedar,South,-15\nElm,South,34.25\n",
        workbook,
    ],
)
def test_the_same_rows_however_they_are_saved(saved):
    read = grid(saved) if isinstance(saved, str) else grid(saved(), "sheet.xlsx")
    assert list(zip(*read.values, strict=True)) == ROWS


def test_a_row_that_is_only_called_total_stays():
    firms = grid("Firm,Country,Stations\nShell,UK,40\nTotal,France,15\nBP,UK,20\nEni,Italy,5\n")
    assert (firms.schema.rows, firms.schema.totals) == (4, ())
    eclipses = grid("Year,Kind,Minutes\n2017,Total,3\n2021,Annular,4\n2024,Total,4\n")
    assert eclipses.schema.rows == 3


def test_a_table_within_a_document():
    read = grid("# Fees\n\n## Rooms\n\n| Room | Fee |\n|---|---|\n| Hall | £40 |\n| Loft | £15 |\n", "fees.md")
    assert (read.schema.title, read.values[1], read.schema.columns[1].unit) == ("Rooms", [40, 15], "£")
