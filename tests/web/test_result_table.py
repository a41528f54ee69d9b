"""From dropped files to a sorted table, the query or quote behind a cell, and an exported workbook."""

import openpyxl

from tests.support.leases import RENTS, write_leases
from tests.web.browsing import MARKUP, assert_accessible, drop, expect, menu, visit
from tests.web.serving import started

COSTS = {"Roof": (900.5, 200), "Door": (95, 5), "Lift": (10_000, 1), MARKUP.replace('"', "'"): (3, 4)}


def test_a_breakdown_sorts_opens_and_exports(browser, home, tmp_path):
    rows = [f"R-{kind[:2]}{at},{kind},{cost}" for kind, costs in COSTS.items() for at, cost in enumerate(costs)]
    with started(home, "serve") as server, visit(browser, server) as page:
        expect(page.get_by_text("Drop files or a folder here")).to_be_visible()
        drop(page, ("repairs.csv", "\n".join(["Repair,Kind,Cost", *rows]).encode()))
        expect(page.locator(".summary")).to_contain_text("1 document")
        page.get_by_placeholder("Ask about").fill("total cost by kind")
        page.keyboard.press("Enter")
        figures = page.locator(".result td.figure")
        expect(figures).to_have_text(["10,001.0", "1,100.5", "100.0", "7.0"])
        expect(page.locator(".turn .summary")).to_contain_text("8 of 8 rows")
        bars = [bar.bounding_box()["width"] for bar in page.locator(".chart span").all()]
        assert round(bars[1] / bars[0], 2) == 0.11
        assert page.locator("img[src=x]").count() == 0

        page.get_by_role("button", name="Total of Cost").click()
        expect(figures).to_have_text(["7.0", "100.0", "1,100.5", "10,001.0"])
        page.get_by_role("cell", name="Roof").click()
        expect(page.locator("#reader .query")).to_contain_text("FROM repairs GROUP BY")
        assert_accessible(page)

        with page.expect_download() as download:
            menu(page, "Export", "Excel")
        download.value.save_as(tmp_path / "table.xlsx")
        assert [cell.value for cell in openpyxl.load_workbook(tmp_path / "table.xlsx")["Table"][2][:2]] == [
            "Lift",
            10001,
        ]

        page.get_by_role("textbox").last.fill("List the repairs with a cost over 100")
        page.keyboard.press("Enter")
        page.locator(".result").get_by_role("cell", name="900.5").click()
        expect(page.locator("#reader mark")).to_have_text(["R-Ro0", "Roof", "900.5"])


def test_dropped_contracts_become_a_table_that_opens_on_its_quotes_and_exports(browser, home, tmp_path):
    files = [(file.name, file.read_bytes()) for file in sorted(write_leases(tmp_path / "leases").iterdir())]
    with started(home, "serve") as server, visit(browser, server) as page:
        expect(page.get_by_text("Drop files or a folder here")).to_be_visible()
        drop(page, *files)
        expect(page.locator(".summary")).to_contain_text("5 documents")
        page.get_by_role("button", name="Table").click()
        page.get_by_placeholder("Ask about").fill("What is the monthly rent?")
        page.keyboard.press("Enter")
        expect(page.locator(".turn .summary")).to_contain_text("5 of 5 documents")
        page.locator(".result").get_by_role("cell", name="€1,640").click()
        expect(page.locator("#reader mark").first).to_contain_text("monthly rent of €1,640")
        assert_accessible(page)
        with page.expect_download() as download:
            menu(page, "Export", "Excel")
        download.value.save_as(tmp_path / "table.xlsx")
        rows = list(openpyxl.load_workbook(tmp_path / "table.xlsx")["Table"].values)[1:]
        assert [rent in row for rent, row in zip(RENTS.values(), rows, strict=True)] == [True] * 5
