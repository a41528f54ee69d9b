import io

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from siftwell.records.documents import split_cells
from tests.support.extracted import blocks, read


def tables(source):
    """Lines of the text, with a slash for each line break and a double one between tables."""
    return read(source.replace(" / ", "\n"), "a.csv").text.replace("\n\n", " // ").replace("\n", " / ")


def workbook(rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "Tonnes,,,In 2025 / ,a,b,c / clay,1,2,3 / Tonnes,,,In 2024 / ,a,b,c / clay,4,5,6",
            "Tonnes: In 2025 / | a | b | c / clay | 1 | 2 | 3 // Tonnes: In 2024 / | a | b | c / clay | 4 | 5 | 6",
        ),
        (
            "Output / May / item,kg / clay,1 /  / June / item,kg / clay,4",
            "Output; May / item | kg / clay | 1 // Output; June / item | kg / clay | 4",
        ),
        (
            "2025,kg,cost / clay,1,2 / Total,,2 / 2024,kg,cost / clay,4,5",
            "2025 | kg | cost / clay | 1 | 2 / Total | | 2 // 2024 | kg | cost / clay | 4 | 5",
        ),
        (
            "item,Q1 2025,Q2 2025 / clay,1,2 / item,Q1 2024,Q2 2024 / clay,4,5",
            "item | Q1 2025 | Q2 2025 / clay | 1 | 2 // item | Q1 2024 | Q2 2024 / clay | 4 | 5",
        ),
        (
            "item,kg / 2025 / clay,1 / sand,2 / 2024 / clay,4",
            "2025 / item | kg / clay | 1 / sand | 2 // 2024 / item | kg / clay | 4",
        ),
        (
            "item,kg / clay,1 / Staff / name,hours / Ann,4",
            "item | kg / clay | 1 // Staff / name | hours / Ann | 4",
        ),
        (
            "Week 1 / day,cook / Mon,Ann /  / Week 2 / day,cook / Mon,Bo",
            "Week 1 / day | cook / Mon | Ann // Week 2 / day | cook / Mon | Bo",
        ),
        (
            "Staff / name,role / Ann,cook /  / Vans / plate,make,hue / AB,Ford,red",
            "Staff / name | role / Ann | cook // Vans / plate | make | hue / AB | Ford | red",
        ),
        ("item,kg / clay,1 / item,kg / sand,2", "item | kg / clay | 1 / sand | 2"),
        (
            "item,a,b / clay,1,2 /  / ash,n/a,n/a / sand,3,4",
            "item | a | b / clay | 1 | 2 / ash | n/a | n/a / sand | 3 | 4",
        ),
        ("item,kg / Raw / clay,1 / Made / pots,2", "item | kg / Raw / clay | 1 / Made / pots | 2"),
    ],
)
def test_stacked_tables_each_have_their_caption(source, expected):
    assert tables(source) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("in,sum,,out,sum / fees,4,,rent,3", "in | sum / fees | 4 // out | sum / rent | 3"),
        (
            "Club / East,,,West / who,job,,name,role / Ann,cook,,Bo,clerk",
            "Club; East / who | job / Ann | cook // Club; West / name | role / Bo | clerk",
        ),
        ("a,b,,c,d,,e,f / x,1,,y,2,,z,3", "a | b / x | 1 // c | d / y | 2 // e | f / z | 3"),
        ("East,,West / who,kg,who,kg / Ann,1,Bo,2", "East / who | kg / Ann | 1 // West / who | kg / Bo | 2"),
        (
            "in,sum,,out,sum / fees,4,,rent,3 /  / a,b,c,d,e / x,1,2,3,4",
            "in | sum / fees | 4 // out | sum / rent | 3 // a | b | c | d | e / x | 1 | 2 | 3 | 4",
        ),
        ("item,plan,cost,,plan,cost / clay,1,2,,3,4", "item | plan | cost | plan | cost / clay | 1 | 2 | 3 | 4"),
        ("who,job,,town,land / Ann,cook,,Oslo,Norway", "who | job | town | land / Ann | cook | Oslo | Norway"),
    ],
)
def test_tables_side_by_side_are_told_from_one_with_a_spacer(source, expected):
    assert tables(source) == expected


def test_tables_side_by_side_under_merged_titles():
    rows = [["Income", None, None, "Costs"], ["Item", "Sum", None, "Item", "Sum"], ["Fees", 4, None, "Rent", 3]]
    assert read(workbook(rows, ["A1:B1", "D1:E1"]), "a.xlsx").text.split("\n\n") == [
        "Income\nItem | Sum\nFees | 4",
        "Costs\nItem | Sum\nRent | 3",
    ]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.lists(st.sampled_from(["", "", "a", "b", "c", "1", "7", "2024"]), max_size=7), max_size=9))
def test_no_layout_loses_a_value_or_a_figure(rows):
    document = read("sep=,\n" + "\n".join(",".join(row) for row in rows), "a.csv")
    kept = [word.strip(":;") for _, text in blocks(document) for cell in split_cells(text) for word in cell.split()]
    given_values = [value for row in rows for value in row if value]
    assert set(kept) == set(given_values)
    assert kept.count("7") >= given_values.count("7")
