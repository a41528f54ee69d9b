"""The web app, in Chromium."""

import re
import shutil
from contextlib import contextmanager
from dataclasses import replace

import pytest

from siftwell.records.documents import Document
from siftwell.records.report import Section
from siftwell.records.results import Dropped, Problem
from tests.support.reports import quoted, sample_report
from tests.web.serving import ANSWER, QUESTION, WEB_ANSWER, WEB_QUESTION, saved, started

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect
expect.set_options(timeout=60_000)

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>'
TABS = ("Sources", "Coverage", "Left out", "Answer")


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    with sync_api.sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser


@contextmanager
def visit(browser, server, path="/", width=1440, **options):
    """Fails if a script breaks, the content policy is breached, or anything is asked of another origin."""
    faults = []
    with browser.new_page(viewport={"width": width, "height": 800}, reduced_motion="reduce", **options) as page:
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: re.search("Security Policy|Trusted", line.text) and faults.append(line.text))
        page.on("request", lambda request: server.address in request.url or faults.append(request.url))
        page.goto(server.address + path)
        yield page
    assert faults == []


def choose_only(page, name):
    page.get_by_text("All sources").click()
    page.get_by_label(re.compile(f"^Only .*{name}")).click()


def test_from_a_question_to_its_highlighted_quote_by_keyboard(browser, server):
    with visit(browser, server) as page:
        expect(page.get_by_placeholder("Ask a question")).to_be_focused()
        page.keyboard.type(QUESTION + "\n")
        expect(page.locator(".answer")).to_contain_text(ANSWER)
        expect(page.get_by_role("tab", name="Answer")).to_be_visible()
        citation = page.get_by_role("button", name="Citation 1").first
        for _ in range(4):  # past the two menus and the tabs
            page.keyboard.press("Tab")
        expect(citation).to_be_focused()
        page.keyboard.press("Enter")
        expect(page.locator("#reader mark")).to_have_text(ANSWER)
        expect(page.locator("#reader mark")).to_be_in_viewport()
        page.keyboard.press("Escape")
        expect(citation).to_be_focused()

        page.keyboard.press("/")
        page.keyboard.type("What does its lamp burn?\n")
        expect(page.locator(".answer")).to_contain_text("paraffin")
        expect(page.locator(".earlier")).to_have_text(QUESTION)

        page.keyboard.press("Control+k")
        page.keyboard.type("nothing-like-this")
        expect(page.get_by_text("No run has those words.")).to_be_visible()


def test_a_live_run_survives_a_reload_stops_and_goes_on(browser, server, web):
    with visit(browser, server) as page:
        with web.held():
            choose_only(page, "searxng")
            page.get_by_placeholder("Ask a question").fill(WEB_QUESTION)
            page.get_by_role("button", name="Ask", exact=True).click()
            expect(page.locator(".live .queries")).to_contain_text(WEB_QUESTION)
            page.reload()
            expect(page.locator(".live .queries")).to_contain_text(WEB_QUESTION)
            page.get_by_role("button", name="Stop").click()
            expect(page.locator(".callout")).to_contain_text("interrupted")
        page.get_by_role("button", name="Try again").click()
        page.locator(".tab-panel .cite").first.click()
        expect(page.locator("#reader mark").first).to_contain_text(WEB_ANSWER)
        expect(page.locator("#reader a")).to_have_attribute("href", re.compile(r"/ferry#.*:~:text=The%20ferry"))


def test_aspects_are_given_then_edited_and_the_run_is_exported_deleted_and_imported(browser, server):
    with visit(browser, server) as page:
        choose_only(page, "notes")
        page.get_by_placeholder("Ask a question").fill("How is the Skerry lighthouse kept?")
        page.get_by_role("button", name="Aspects").click()
        page.keyboard.type("cleaning the lens\nticket prices\n\n")
        expect(page.locator(".missing")).to_contain_text("ticket prices")
        page.get_by_role("tab", name="Coverage").click()
        expect(page.locator(".key li")).to_have_text([re.compile("lens1 source"), re.compile("pricesnot found")])

        page.locator(".heading").get_by_text("Edit aspects").click()
        page.locator(".modal").get_by_label("Aspect", exact=True).last.fill("fuel of the lamp")
        page.locator(".modal").get_by_role("button", name="Ask", exact=True).click()
        expect(page.locator(".tab-panel")).to_contain_text("paraffin")

        address = page.url
        page.get_by_text("Export").click()
        with page.expect_download() as download:
            page.get_by_text("Whole run").click()
        page.get_by_text("More", exact=True).click()
        page.get_by_text("Delete this run").click()
        page.get_by_role("button", name="Delete", exact=True).click()
        expect(page.get_by_text("The run was deleted")).to_be_visible()
        page.goto(address)
        expect(page.get_by_text("There is no such run")).to_be_visible()

        page.locator("input[type=file]").set_input_files(download.value.path())
        page.get_by_text("More", exact=True).click()
        page.get_by_text("Verify the quotes").click()
        expect(page.locator(".verdict")).to_contain_text("Every quote stands")


def test_markup_and_script_links_stay_text_on_every_screen_of_a_phone(browser, server, server_home):
    link, text = "javascript:document.title=1", f"{MARKUP} {'long' * 80}"
    base = sample_report()
    source = replace(base.sources[0], doc_id=link, url=link, title=text, reason=text, author=text, covers=(text,))
    report = replace(
        base,
        run_id="0badc0de0001",
        question=text,
        answer=(quoted(text, 1, section=text, anchor=text),),
        sections=(Section(text, (quoted(text, 1, "code"),)),),
        disagreements=(),
        missing_aspects=(text,),
        sources=(source,),
        strategy=replace(base.strategy, aspects=(text,)),
        rounds=(replace(base.rounds[0], queries=(text,)),),
        dropped=(Dropped(link, text, text),),
        problems=(Problem(text, text),),
    )
    path = saved(server_home, report, [Document(link, link, text, text, notes=(text,))])
    with visit(browser, server, path, width=360, has_touch=True, color_scheme="dark") as page:

        def assert_inert(part):
            expect(page.locator(part)).to_contain_text(MARKUP)
            assert page.locator("img[src=x], body script, a[href^=javascript]").count() == 0
            assert page.evaluate("() => document.documentElement.scrollWidth") == 360

        for name in TABS:
            page.get_by_role("tab", name=name).tap()
            assert_inert(".tab-panel")
        page.locator(".cite").first.tap()
        assert_inert("#reader mark")
        page.go_back()
        expect(page.locator("#reader")).to_be_hidden()
        page.get_by_role("button", name="History").tap()
        assert_inert("#side [aria-current]")
        assert MARKUP in page.title()


def test_disagreements_trust_and_both_themes(browser, server, server_home):
    with visit(browser, server, saved(server_home, sample_report()), color_scheme="dark") as page:
        expect(page.locator(".sides .line")).to_have_text(
            [re.compile("212.*trust 0.81"), re.compile("180.*trust 0.52")]
        )
        page.locator(".cite").first.click()
        page.keyboard.press("ArrowRight")
        expect(page.locator("#reader mark")).to_contain_text("multi-beam sonar")
        page.get_by_role("tab", name="Sources").click()
        expect(page.locator(".source summary").first).to_contain_text("Trust0.70")
        expect(page.locator("body")).to_have_css("background-color", "rgb(23, 26, 25)")
        page.get_by_label("Change the theme").click()
        page.reload()
        expect(page.locator("body")).to_have_css("background-color", "rgb(252, 251, 248)")
        expect(page.get_by_role("tab", name="Sources")).to_have_attribute("aria-selected", "true")


def test_a_token_is_asked_for_and_a_failed_run_says_why(browser, home, tmp_path):
    token = "a-token-for-this-test"
    with started(home, "serve", "--in", tmp_path, token=token) as server, visit(browser, server, "/#token=no") as page:
        expect(page.get_by_role("alert")).to_contain_text("not this server's token")
        assert "token" not in page.url
        page.keyboard.type(token + "\n")
        page.get_by_placeholder("Ask a question").fill(QUESTION)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("has no file to search")


def test_the_api_reference_is_drawn_from_the_spec(browser, server):
    with visit(browser, server, "/docs") as page:
        page.get_by_text("/api/fuse", exact=True).click()
        expect(page.locator("details[open] pre")).to_contain_text(f"curl {server.address}/api/fuse")
