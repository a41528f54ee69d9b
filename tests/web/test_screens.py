"""The screens tell the truth, keep what was entered, and can be used by everyone."""

import re
from dataclasses import replace

import pytest

from siftwell.extraction.documents import extract
from siftwell.records.report import Citation, Quality, ShortAnswer, Statement
from siftwell.records.results import Problem
from tests.support.pdfs import make_pdf
from tests.support.reports import EXCERPTED, excerpt_report, sample_report
from tests.support.server import Response, Server
from tests.web.browsing import assert_accessible, choose_only, drop, expect, menu, visit
from tests.web.serving import ANSWER, QUESTION, WEB_QUESTION, indexed, saved


@pytest.fixture
def name(workspace, request):
    name = workspace.post("/api/collections", json={"name": "Shed", "adapt": True}).json()["name"]
    yield name
    workspace.delete(f"/api/collections/{name}")


def add(page, button, place):
    page.get_by_role("button", name=button).click()
    page.locator(".modal input").fill(place)
    page.keyboard.press("Enter")


def ask(page):
    page.locator("textarea.question").fill(QUESTION)
    page.keyboard.press("Enter")
    expect(page.get_by_role("tab", name="Answer")).to_be_visible()


def test_places_fail_and_then_are_well_and_a_front_page_is_asked_alone(browser, workspace, name, tmp_path):
    def page_of(title, links=""):
        return f"<!doctype html><title>{title}</title><h1>{title}</h1><p>{ANSWER} So says the {title}.</p>{links}"

    pages = {"/": page_of("Front", "<a href=a>A</a> <a href=b>B</a>"), "/a": page_of("Keeper"), "/b": page_of("Pilot")}
    with (
        Server({"*": Response("Down", 503)}, "127.0.0.76") as site,
        visit(browser, workspace, f"/collections/{name}") as page,
    ):
        add(page, "Link a folder", str(tmp_path))
        add(page, "Add a site", f"{site.host}:{site.port}/")
        expect(page.locator(".activity .callout")).to_have_text([re.compile("no file to search"), re.compile("503")])
        expect(page.locator("main .spinner")).to_have_count(0)

        site.routes = pages
        (tmp_path / "garden.md").write_text("Kale grows behind the wall.")
        expect(page.locator(".summary")).to_have_text("4 documents")
        expect(page.locator(".activity > *")).to_have_count(0)

        for title in ("Front", "Keeper"):
            page.get_by_label(f"Ask within {title}").check()
        ask(page)
    judged = {source["url"] for source in workspace.get("/api/runs/last").json()["report"]["sources"]}
    assert set() < judged <= {site.url("/"), site.url("/a")}


def test_uploads_of_one_name_lost_documents_and_those_taken_out(browser, workspace, name, tmp_path):
    (tmp_path / "pay.md").write_text("Ann earns 5,000 euros.")
    workspace.post(f"/api/collections/{name}/members", json={"place": str(tmp_path)})
    with visit(browser, workspace, f"/collections/{name}") as page:
        expect(page.get_by_text("Drop files or a folder here")).to_be_visible()
        drop(page, ("a.md", f"# Lens\n\n{ANSWER}".encode()), ("a.md", b"# Fuel\n\nThe lamp burns paraffin."))
        expect(page.locator(".summary")).to_have_text("3 documents")
        drop(page, ("a.md", b"# Garden\n\nKale grows behind the wall."))
        expect(page.locator(".modal")).to_contain_text("already has a.md")
        assert_accessible(page)
        page.get_by_role("button", name="Keep both").click()
        expect(page.locator("button.who small")).to_have_text(["pay.md", "a (2).md", "a (3).md", "a.md"])

        page.get_by_label("Remove pay.md").click()
        page.get_by_role("button", name="Remove", exact=True).click()
        expect(page.get_by_label("Put back pay.md")).to_be_visible()
        assert_accessible(page)
        ask(page)
        page.get_by_role("tab", name="Left out").click()
        expect(page.locator(".left-out")).to_contain_text(re.compile("pay.md.*taken out"))
        page.go_back()
        page.get_by_label("Put back pay.md").click()
        expect(page.locator(".summary")).to_have_text("4 documents")

        page.locator("button.who", has_text="Lens").click()
        for title in ("Lens", "Fuel"):  # which draws the list anew
            page.get_by_label(f"Ask within {title}").check()
        page.locator("#reader").get_by_label("Close").click()
        expect(page.locator("button.who", has_text="Lens")).to_be_focused()
        fuel = next(listed for listed in indexed(workspace, name)["documents"] if listed["title"] == "Fuel")
        workspace.delete(f"/api/collections/{name}/documents", params={"doc_id": fuel["doc_id"]})
        ask(page)
        expect(page.locator(".tab-panel > .callout")).to_contain_text("no longer in the collection: a (2).md.")
        expect(page.locator(".summary")).to_contain_text("In a.md")
        page.get_by_text("About this run").click()
        for tab in ("Answer", "Sources", "Left out"):
            page.get_by_role("tab", name=tab).click()
            expect(page.locator("main")).not_to_contain_text(re.compile(f"{workspace.home}|`|siftwell [a-z]"))
        page.goto(f"{workspace.address}/collections/{name}")
        expect(page.locator(".scope")).to_have_text("Lens")


def test_what_was_entered_is_kept_and_no_notice_outlasts_its_cause(browser, server, web):
    with visit(browser, server) as page, web.held():
        page.get_by_placeholder("Ask a question").fill(WEB_QUESTION)
        page.get_by_role("button", name="Briefing").click()
        page.get_by_role("button", name="Aspects").click()
        page.keyboard.type("times\nfares")
        assert_accessible(page)
        page.get_by_role("link", name="API").click()
        page.go_back()
        expect(page.get_by_label("Aspect", exact=True).last).to_have_value("fares")
        expect(page.get_by_role("button", name="Briefing")).to_have_attribute("aria-pressed", "true")

        choose_only(page, "searxng")
        page.get_by_role("button", name="Ask", exact=True).click()
        page.get_by_placeholder("Ask a follow-up").fill("And on Sundays?")
        page.keyboard.press("Enter")
        expect(page.get_by_text("still being answered")).to_be_visible()
        assert_accessible(page)
        page.get_by_role("button", name="Stop").click()
        expect(page.get_by_text("still being answered")).to_have_count(0)
        page.get_by_role("link", name="New question").click()
        expect(page.get_by_placeholder("Ask a question")).to_have_value("")


def test_one_cell_of_a_wide_sheet_is_in_view_under_its_header(browser, server, server_home):
    rows = [["Shop", *(f"Week {week}" for week in range(1, 30))]]
    rows += [[f"Shop {shop}", *(str(1000 * week + shop) for week in range(1, 30))] for shop in range(300)]
    sheet = extract("\n".join(map(",".join, rows)).encode(), url="https://shops.example/sales.csv")
    header, row = (" | ".join(rows[at]) for at in (0, 201))
    cell = row.index("27200"), row.index("27200") + 5
    answer = tuple(
        Statement(text, (Citation(1, text, offset=sheet.text.index(text)),), kind, excerpt=1, marked=marked)
        for kind, text, marked in (("header", header, None), ("row", row, cell))
    )
    source = replace(sample_report().sources[0], doc_id=sheet.doc_id, url=sheet.url)
    value = {"answer": answer, "short_answer": ShortAnswer("value", "27200", answer[1].citations)}
    report = sample_report(run_id="51ee7", sections=(), disagreements=(), sources=(source,), **value)
    with visit(browser, server, saved(server_home, report, [sheet])) as page:
        expect(page.locator(".answer td", has=page.locator("mark"))).to_have_attribute("data-head", "Week 27")
        expect(page.locator(".answer mark")).to_be_in_viewport(ratio=1)
        for citation in (".short .cite", ".origin"):
            page.locator(citation).click()
            expect(page.locator("#reader .answering")).to_have_text("27200")
            expect(page.locator("#reader .answering")).to_be_in_viewport(ratio=0.9)
            expect(page.locator("#reader th", has_text="Week 27").last).to_be_in_viewport(ratio=0.9)

    with browser.new_page(viewport={"width": 700, "height": 900}) as page:
        page.set_content(server.get("/api/runs/51ee7/export?format=html").text)
        page.emulate_media(media="print")
        expect(page.locator("td mark")).to_be_in_viewport(ratio=1)
        assert page.locator("td mark").evaluate("(mark) => mark.getClientRects().length") == 1


def test_a_zoomed_pdf_is_panned_by_keyboard(browser, workspace, name):
    workspace.put(f"/api/collections/{name}/files?path=lens.pdf", content=make_pdf([ANSWER[:58], ANSWER[59:]]))
    with visit(browser, workspace, f"/collections/{name}") as page:
        page.locator("button.who").click()
        page.get_by_role("button", name="Zoom").click()
        assert_accessible(page)
        page.keyboard.press("ArrowRight")
        expect(page.locator(".page")).not_to_have_js_property("scrollLeft", 0)


@pytest.mark.parametrize(("width", "scheme"), [(1440, "light"), (360, "dark")])
def test_every_screen_of_a_run_is_accessible(browser, server, server_home, width, scheme):
    quality = Quality(71.5, "good", {"coverage": 96.5})
    disagreeing = {"disagreements": sample_report().disagreements, "missing_aspects": ("Its age",), "quality": quality}
    path = saved(server_home, excerpt_report(run_id=f"a{width}", confidence="low", **disagreeing), EXCERPTED)
    with visit(browser, server, path, width=width, color_scheme=scheme) as page:
        for tab in ("Sources", "Coverage", "Left out", "Answer"):
            page.get_by_role("tab", name=tab).click()
            page.locator(".tab-panel details").evaluate_all("(all) => all.forEach((one) => (one.open = true))")
            assert_accessible(page)
            if tab in ("Coverage", "Answer"):
                expect(page.locator(".tab-panel")).to_contain_text(re.compile(r"coverage ?96"))
        menu(page, "More", "Verify the quotes")
        expect(page.locator(".verdict .spinner")).to_have_count(0)
        assert_accessible(page)
        page.keyboard.press("Escape")
        page.locator(".origin").first.click()
        expect(page.locator("#reader mark").first).to_be_visible()
        assert_accessible(page)

        failure = (Problem("searxng", "blocked: HTTP 403"),)
        empty = {"status": "not_found", "answer": (), "sections": (), "disagreements": (), "problems": failure}
        page.goto(server.address + saved(server_home, sample_report(run_id=f"b{width}", **empty)))
        expect(page.locator(".status")).to_have_text("Search incomplete")
        expect(page.locator("#side [aria-current] small")).to_have_text("incomplete")
        assert_accessible(page)
        page.goto(f"{server.address}/docs")
        page.get_by_text("/api/ask", exact=True).click()
        assert_accessible(page)
