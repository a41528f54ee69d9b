"""The web app, in Chromium."""

import re
from dataclasses import replace

from siftwell.extraction.documents import from_text
from siftwell.records.documents import Document
from siftwell.records.report import Section
from siftwell.records.results import Dropped, Problem
from tests.support.reports import DOCUMENTS, EXCERPTED, excerpt_report, quoted, sample_report
from tests.support.server import Response
from tests.web.browsing import MARKUP, choose_only, expect, menu, visit
from tests.web.serving import ANSWER, QUESTION, WEB_ANSWER, WEB_QUESTION, saved, started

TABS = ("Sources", "Coverage", "Left out", "Answer")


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
        expect(page.locator("#reader mark", has_text=ANSWER)).to_be_in_viewport()
        page.keyboard.press("Escape")
        expect(citation).to_be_focused()

        page.keyboard.press("/")
        page.keyboard.type("What does its lamp burn?\n")
        expect(page.locator(".answer").last).to_contain_text("paraffin")
        expect(page.locator(".asked")).to_have_text([QUESTION, "What does its lamp burn?"])
        expect(page.locator("#side [aria-current]")).to_have_text(f"{QUESTION}2")

        page.keyboard.press("Control+k")
        page.keyboard.type("nothing-like-this")
        expect(page.get_by_text("No conversation has those words.")).to_be_visible()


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
            expect(page.locator(".status")).to_contain_text("Stopped")
            expect(page.locator(".missing")).to_have_count(0)
        page.get_by_role("button", name="Try again").click()
        page.locator(".tab-panel .cite").first.click()
        expect(page.locator("#reader mark", has_text=WEB_ANSWER)).to_be_visible()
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
            page.get_by_text("To import and verify").click()
        menu(page, "More", "Delete this question")
        page.get_by_role("button", name="Delete", exact=True).click()
        expect(page.get_by_text("The question was deleted")).to_be_visible()
        page.goto(address)
        expect(page.get_by_text("There is no such run")).to_be_visible()

        page.locator("input[type=file]").set_input_files(download.value.path())
        menu(page, "More", "Verify the quotes")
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
        expect(page.locator(".sides .excerpt")).to_have_text([re.compile("2026-05-04"), re.compile("1998.*180")])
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
        page.context.set_offline(True)
        page.keyboard.type(token + "\n")
        expect(page.get_by_role("alert")).to_contain_text("does not answer")
        page.context.set_offline(False)
        page.keyboard.press("Enter")
        expect(page.get_by_placeholder("Ask a question")).to_be_visible()
        page.goto(f"{server.address}/docs")
        page.goto(f"{server.address}/#token=that-of-an-earlier-start")
        page.get_by_placeholder("Ask a question").fill(QUESTION)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("has no file to search")


def test_a_failed_source_is_named_and_asked_again_at_once(browser, server, web):
    with visit(browser, server) as page:
        page.get_by_placeholder("Ask a question").fill(QUESTION)
        with web.refusing(403):
            page.keyboard.press("Enter")
            expect(page.locator(".tab-panel > .callout")).to_contain_text(
                re.compile("could not be searched.*searxng: .*403")
            )
            expect(page.locator(".answer")).to_contain_text(ANSWER)

            page.get_by_role("link", name="New question").click()
            choose_only(page, "searxng")
            page.get_by_placeholder("Ask a question").fill(WEB_QUESTION)
            page.get_by_role("button", name="Ask", exact=True).click()
            expect(page.get_by_role("alert")).to_contain_text(re.compile("searxng: .*403"))
            expect(page.locator(".status")).to_contain_text("failed")
        page_of_the_ferry, web.routes["/ferry"] = web.routes["/ferry"], Response("Down", 500)
        try:
            page.get_by_role("button", name="Try again").click()
            expect(page.locator(".tab-panel > .callout")).to_contain_text(re.compile("/ferry: .*500"))
        finally:
            web.routes["/ferry"] = page_of_the_ferry
        page.get_by_role("button", name="Try again").click()
        expect(page.locator(".tab-panel .answer")).to_contain_text(WEB_ANSWER)
        expect(page.locator(".summary")).to_contain_text("1 round,")


def test_excerpts_keep_their_steps_tables_and_cuts_and_the_run_keeps_its_own_target(browser, server, server_home):
    path = saved(server_home, excerpt_report(run_id="e8ce", confidence="low"), EXCERPTED, target_coverage=55)
    with visit(browser, server, path) as page:
        expect(page.locator(".status")).to_have_text("Low confidence")
        expect(page.locator(".tab-panel > .callout")).to_contain_text("these are the closest passages")
        expect(page.locator(".short")).to_contain_text("40 minutes")
        expect(page.locator(".answer .step")).to_have_text(["1.", "2.", "4."])
        expect(page.locator(".answer li pre")).to_contain_text("--beams 64")
        expect(page.locator(".answer .origin")).to_contain_text("read by OCR")
        expect(page.locator(".part tr.row").first.locator("td")).to_have_text(["North", "", "212"])
        expect(page.locator(".excerpt mark")).to_have_text(["40 minutes", "212"])
        expect(page.locator(".references")).to_contain_text("Boats for hire › Prices")
        page.get_by_role("tab", name="Coverage").click()
        expect(page.locator(".tab-panel")).to_contain_text("the target of 55")


def test_the_whole_page_opens_in_place_and_keeps_the_focus(browser, server, server_home):
    text = "\n\n".join(f"Line {number} of the log." for number in range(900))
    log = replace(from_text(text, doc_id=DOCUMENTS[0].doc_id, url=DOCUMENTS[0].url), title="Log")
    report = sample_report(run_id="1095", answer=(quoted("Line 400 of the log.", 1),), sections=(), disagreements=())
    with visit(browser, server, saved(server_home, report, [log])) as page:
        page.locator(".cite").click()
        page.get_by_role("button", name="below").focus()
        page.keyboard.press("Enter")
        expect(page.get_by_text("Line 550 of")).to_be_focused()
        expect(page.get_by_text("Line 549 of")).to_be_in_viewport()


def test_a_typed_question_outlasts_back_and_a_history_out_of_reach_says_so(browser, server, server_home):
    saved(server_home, sample_report(run_id="bac4"))
    with visit(browser, server) as page:
        page.get_by_placeholder("Ask a question").fill("Half a thought")
        page.locator("#side .history:not(.collections) a").first.click()
        expect(page.locator(".asked").first).to_be_visible()
        page.go_back()
        expect(page.get_by_placeholder("Ask a question")).to_have_value("Half a thought")
        page.context.set_offline(True)
        page.get_by_placeholder("Search history").fill("lake")
        expect(page.locator("#side").get_by_role("alert")).to_contain_text("does not answer")
        expect(page.locator("#side .history a")).to_have_count(0)


def test_the_api_reference_is_drawn_from_the_spec(browser, server):
    with visit(browser, server, "/docs") as page:
        page.get_by_text("/api/fuse", exact=True).click()
        expect(page.locator("details[open] pre")).to_contain_text(f"curl {server.address}/api/fuse")
