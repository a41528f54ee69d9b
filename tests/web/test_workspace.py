"""Collections and the choice of a model, in Chromium."""

import re
import threading

from tests.support.pdfs import make_pdf
from tests.support.scripted import ScriptedModel, confirming, search
from tests.support.server import Response, Server
from tests.web.browsing import MARKUP, drop, expect, menu, visit
from tests.web.serving import ANSWER, QUESTION, model_server, started

FUEL = "The lamp of the Skerry lighthouse burns paraffin, which comes by boat once a month."
KEY = "sk-a-key-for-this-test"


def test_from_an_empty_home_through_dropped_files_to_a_marked_page_and_a_follow_up_after_a_restart(browser, home):
    hostile = f"{MARKUP.partition('<script')[0]}.md"
    files = {
        "Lighthouse.pdf": make_pdf(
            [("The Skerry lighthouse", 18), "", "It stands on a rock two miles from the shore."],
            [("Care of the lens", 14), "", ANSWER[:58], ANSWER[59:]],
        ),
        "fuel.md": f"# Fuel\n\n{FUEL}\n".encode(),
        hostile: b"Potatoes and kale grow behind the wall, out of the wind.\n",
        "song.mp3": bytes(100),
    }
    with started(home, "serve") as server, visit(browser, server) as page:
        expect(page.get_by_text("Drop files or a folder here")).to_be_visible()
        drop(page, *files.items())
        expect(page.get_by_role("heading", name="Lighthouse")).to_be_visible()
        expect(page.locator(".summary")).to_have_text("3 documents, 1 skipped")
        expect(page.locator(".documents").first).to_contain_text(hostile)
        expect(page.locator(".documents").last).to_contain_text(re.compile(r"song\.mp3.+"))
        assert page.locator("img[src=x]").count() == 0

        page.get_by_placeholder("Ask about Lighthouse").fill(QUESTION)
        page.keyboard.press("Enter")
        expect(page.locator(".tab-panel .answer")).to_contain_text("every Tuesday")
        page.get_by_role("tab", name="Left out").click()
        expect(page.locator(".left-out .name")).to_have_text(["song.mp3"])
        port = server.address.rpartition(":")[2]

    with started(home, "serve", port=port) as server, visit(browser, server) as page:
        page.get_by_role("link", name=QUESTION).click()
        page.locator(".cite").first.click()
        expect(page.get_by_role("img", name="Page 2 of 2")).to_be_visible()
        sheet, mark = (page.locator(part).last.bounding_box() for part in (".sheet", "mark.box"))
        assert round(612 * (mark["x"] - sheet["x"]) / sheet["width"]) in range(70, 80)  # the line begins at 72
        assert round(792 * (mark["y"] - sheet["y"]) / sheet["height"]) in range(74, 82)  # and stands on 85
        page.get_by_role("button", name="Text", exact=True).click()
        expect(page.locator("#reader mark", has_text="every Tuesday")).to_be_visible()

        page.get_by_placeholder("Ask a follow-up").fill("What does its lamp burn?")
        page.keyboard.press("Enter")
        expect(page.locator(".tab-panel .answer").nth(1)).to_contain_text("paraffin")
        page.reload()
        expect(page.locator(".asked")).to_have_count(2)
        expect(page.locator("#side .history:not(.collections) a")).to_have_count(1)
        conversation = page.url

        page.locator("#side").get_by_role("link", name="Lighthouse", exact=True).click()
        page.get_by_label("Ask within Fuel").check()
        page.get_by_placeholder("Ask about Lighthouse").fill(QUESTION)
        page.keyboard.press("Enter")
        page.get_by_role("tab", name="Sources").click()
        expect(page.locator(".source .name")).to_have_text(["Fuel"])

        page.locator("#side").get_by_role("link", name="Lighthouse", exact=True).click()
        page.locator("button.who", has_text="fuel.md").click()
        expect(page.locator("#reader")).to_contain_text(FUEL)
        page.get_by_label("Summarise Fuel").click()
        expect(page.locator(".tab-panel")).to_contain_text("paraffin")
        expect(page.locator("#side [aria-current]")).to_have_text("fuel.md: Summarise this document")
        page.get_by_role("link", name="New question").click()
        expect(page.locator(".tools summary")).to_have_text("Lighthouse")

        page.locator("#side").get_by_role("link", name="Lighthouse", exact=True).click()
        page.get_by_label("Remove fuel.md").click()
        page.get_by_role("button", name="Remove", exact=True).click()
        expect(page.locator(".summary")).to_have_text("2 documents, 1 skipped")
        page.goto(conversation)
        menu(page, "More", "Verify the quotes")
        page.get_by_role("button", name="Check the originals too").click()
        expect(page.locator(".verdict")).to_contain_text(re.compile(r"Of \d quotes? in .* gone.*no longer exists"))


def test_the_owner_chooses_tries_and_drops_a_model(browser, workspace):
    with model_server(KEY) as model, visit(browser, workspace) as page:
        page.locator("textarea.question").fill(QUESTION)
        page.get_by_role("button", name="Aspects").click()
        page.get_by_label("Aspect", exact=True).fill("the cost")
        page.get_by_label("Language model").click()
        page.get_by_label("Provider").select_option("openai")
        page.get_by_label("Address").fill(model.url(""))
        page.get_by_label("Key", exact=True).fill("wrong")
        page.get_by_role("button", name="List models").click()
        expect(page.get_by_role("alert")).to_have_text(re.compile(r"^The model's server refused the key \(.*\)\.$"))
        page.get_by_label("Key", exact=True).fill(KEY)
        page.get_by_role("button", name="List models").click()
        page.get_by_role("button", name="small").click()
        page.get_by_role("button", name="Try it").click()
        expect(page.locator(".good")).to_contain_text("openai:small answers")
        expect(page.locator(".audience")).to_contain_text("on this machine")
        page.get_by_label("Key", exact=True).fill("another")
        expect(page.locator(".good")).to_have_count(0)
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("button", name="openai:small")).to_be_visible()
        expect(page.locator("textarea.question")).to_have_value(QUESTION)
        expect(page.get_by_label("Aspect", exact=True)).to_have_value("the cost")

        page.get_by_role("button", name="openai:small").click()
        expect(page.get_by_label("Key", exact=True)).to_have_value("")
        page.get_by_label("Provider").select_option("")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("button", name="no language model")).to_be_visible()


def test_a_model_that_failed_is_named_and_can_be_tried_again(browser, workspace):
    workspace.post("/api/collections", json={"name": "Again"})
    workspace.put("/api/collections/Again/files?path=lens.md", content=f"# Lens\n\n{ANSWER}\n".encode())
    with Server({}, "127.0.0.74") as host, visit(browser, workspace, "/collections/Again") as page:
        model = ScriptedModel(host)
        model.turns = [Response({"error": "out of memory"}, 500, {"retry-after": 0})]
        workspace.put("/api/model", json={name: model.settings[name] for name in ("llm", "llm_url")})
        try:
            page.get_by_placeholder("Ask about Again").fill(QUESTION)
            page.keyboard.press("Enter")
            notice = page.locator(".tab-panel > .callout")
            expect(notice).to_contain_text(re.compile("The model ollama:tiny failed: .*out of memory"))
            model.turns = ["The lens gets a weekly cleaning, every Tuesday. [<<Tuesday>>]"]
            notice.get_by_role("button", name="Try again").click()
            expect(page.locator(".tab-panel")).to_contain_text("a weekly cleaning")
        finally:
            workspace.put("/api/model", json={"llm": None})
    workspace.delete("/api/collections/Again")


def test_a_models_text_streams_in_and_then_shows_what_was_not_confirmed(browser, workspace):
    workspace.post("/api/collections", json={"name": "Lens"})
    workspace.put("/api/collections/Lens/files?path=lens.md", content=f"# Lens\n\n{ANSWER}\n".encode())
    seen = threading.Event()
    with Server({}, "127.0.0.74") as host, visit(browser, workspace, "/collections/Lens") as page:
        model = ScriptedModel(host)
        draft = "The lens is cleaned **every Tuesday** [<<Tuesday>>]. Its keeper owns a parrot [<<Tuesday>>]."
        model.turns = [[search("cleaning the lens")], draft]
        model.steps["review"] = lambda shown: seen.wait(60) and confirming(shown, n2={"verdict": "unsupported"})
        choice = {name: model.settings[name] for name in ("llm", "llm_url")}
        workspace.put("/api/model", json=choice, headers=workspace.owner)
        try:
            page.get_by_placeholder("Ask about Lens").fill(QUESTION)
            page.keyboard.press("Enter")
            expect(page.locator(".written")).to_have_text(
                "The lens is cleaned every Tuesday. Its keeper owns a parrot."
            )
        finally:
            seen.set()
            workspace.put("/api/model", json={"llm": None}, headers=workspace.owner)
        expect(page.locator(".tab-panel .unconfirmed")).to_contain_text("parrot")
        page.locator(".tab-panel .cite").first.click()
        expect(page.locator("#reader mark", has_text="every Tuesday")).to_be_visible()
    workspace.delete("/api/collections/Lens")


def test_a_replaced_upload_shows_its_edit_and_its_former_uncited_text_is_not_served(browser, workspace):
    tides = " ".join(f"The tide of day {day} was mild." for day in range(100, 190))
    text = (
        f"# Moorings\n\n{tides} The mooring fee is 45 euros a month.\n\n## Staff\n\n"
        + "Kale grows here. " * 40
        + "Ann earns 91,000."
    )
    workspace.post("/api/collections", json={"name": "Moorings"})
    workspace.put("/api/collections/Moorings/files?path=fees.md", content=text)
    run_id = workspace.post("/api/ask", json={"question": "What is the mooring fee?", "sources": ["@Moorings"]}).json()[
        "run_id"
    ]
    assert "91,000" in workspace.get(f"/api/runs/{run_id}/sources/1").text
    workspace.put("/api/collections/Moorings/files?path=fees.md&if_exists=replace", content=text.replace(" 45", " 450"))
    assert "91,000" not in workspace.get(f"/api/runs/{run_id}/sources/1").text
    with visit(browser, workspace, f"/runs/{run_id}") as page:
        menu(page, "More", "Verify the quotes")
        page.get_by_role("button", name="Check the originals too").click()
        expect(page.locator(".fault mark")).to_have_text("0")
        expect(page.locator(".fault mark")).to_be_in_viewport()
        expect(page.get_by_text("Only the uploaded copy can be checked")).to_be_visible()
    workspace.delete("/api/collections/Moorings")
