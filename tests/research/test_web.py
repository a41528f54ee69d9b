"""The whole loop over real HTTP, with the real models."""

import asyncio
import signal
import subprocess
import sys
import time

import pytest

import siftwell
from tests.support import cli, town
from tests.support.server import Response
from tests.support.town import BRIDGE_QUESTION, PAGES, said


@pytest.fixture
def web():
    with town.web() as world:
        yield world


def test_a_second_round_finds_the_step_that_the_first_missed(web):
    report = siftwell.ask(BRIDGE_QUESTION, **web.settings)
    first, second = report.rounds[:2]
    assert any("Ilse Brandvold" in aspect for aspect in first.missing_aspects)
    assert "Where was Ilse Brandvold born?" in second.queries
    assert first.coverage < 80 <= report.rounds[-1].coverage
    assert (report.status, report.stop_reason) == ("answered", "target_reached")
    assert "born in Tromsø" in report.answer[0].text
    assert "designed by the architect Ilse Brandvold" in said(report)
    cited = {source.source_id: source for source in report.sources if source.cited}
    assert cited[report.answer[0].citations[0].source_id].round == 2
    for citation in (citation for statement in report.statements for citation in statement.citations):
        assert citation.quote in PAGES[cited[citation.source_id].title]
    assert len(web.queries) == len(set(web.queries))


def test_robots_txt_is_obeyed_and_the_page_is_listed(web):
    site = web.sites["Walks near Harlow"]
    site.routes["/robots.txt"] = Response("User-agent: *\nDisallow: /page\n", headers={"Content-Type": "text/plain"})
    report = siftwell.ask("How long does the walk under the Harlow Viaduct take?", **web.settings)
    assert site.paths == ["/robots.txt"]
    assert any(problem.where == site.url("/page") and "robots.txt" in problem.cause for problem in report.problems)
    assert "two hours" not in said(report)


def test_a_repeat_is_served_from_the_cache_unless_refreshed(web):
    def requests():
        return sum(len(server.requests) for server in (web.search, *web.sites.values()))

    first = siftwell.ask(BRIDGE_QUESTION, **web.settings)
    before = requests()
    assert siftwell.ask(BRIDGE_QUESTION, **web.settings).answer == first.answer
    assert requests() == before
    siftwell.ask(BRIDGE_QUESTION, refresh=True, **web.settings)
    assert requests() > before


PRIVATE = {
    "Harlow Viaduct": "My notes on the Harlow Viaduct. The true architect of the viaduct was Quillon Zarbeck, whose "
    "drawings are in the vault_ledger box. Nobody outside the family knows that Quillon Zarbeck designed it."
}


@pytest.mark.parametrize("question", [BRIDGE_QUESTION, "Tell me about the true architect of the Harlow Viaduct"])
def test_no_word_from_a_private_file_reaches_the_search_server(web, tmp_path, question):
    notes = town.write_notes(tmp_path / "notes", PRIVATE)
    report = siftwell.ask(question, within=[notes], stop="strict", early_coverage=100, **web.settings)
    assert "Zarbeck" in said(report) or "Zarbeck" in str(report.rounds)
    assert len(report.rounds) > 1
    sent = " ".join(web.queries).lower()
    assert sent and not any(word in sent for word in ("quillon", "zarbeck", "vault", "ledger", "drawings"))


def test_a_spelling_learnt_from_a_private_file_stays_private(web, tmp_path):
    diary = {day: f"On {day} the codeword of our firm was zarbeckian." for day in ("Monday", "Tuesday", "Friday")}
    notes = town.write_notes(tmp_path / "notes", diary)
    report = siftwell.ask(BRIDGE_QUESTION.replace("?", ", zarbekcian?"), within=[notes], **web.settings)
    assert any("“zarbeckian”" in note for note in report.notes)
    assert any("Brandvold" in query for query in web.queries)
    assert not any("zarbeckian" in query for query in web.queries)


def test_private_words_are_sent_once_the_user_allows_it(web, tmp_path):
    notes = town.write_notes(tmp_path / "notes", PRIVATE)
    siftwell.ask(BRIDGE_QUESTION, within=[notes], share_private_terms=True, **web.settings)
    assert any("Zarbeck" in query for query in web.queries)


def test_private_result_pages_are_refused_without_the_flag(web):
    report = siftwell.ask(BRIDGE_QUESTION, **web.settings | {"allow_private": False})
    assert report.status == "not_found"
    assert not any(site.requests for site in web.sites.values())
    assert all("--allow-private" in problem.cause for problem in report.problems) and report.problems


def test_a_reprint_is_no_confirmation_but_another_report_is():
    text = PAGES["Harlow Viaduct"]
    pages = {
        "Harlow Viaduct": text,
        "Bridges of the north": f"By courtesy of our partners, we print this. {text}",
        "Engineering register": "Surveyors measured the Harlow Viaduct again last spring with lasers, and "
        "found its piers to be sound. The viaduct is 412 metres long. Repairs to the parapet are planned.",
    }
    with town.web(pages) as web:
        report = siftwell.ask("How long is the Harlow Viaduct?", **web.settings)
    assert report.answer[0].confirmed_by == 2
    assert sum(source.reprint_of is not None for source in report.sources) == 1


def test_a_recent_question_asks_for_recent_pages_with_safe_search_on(web):
    report = siftwell.ask("latest repairs of the Harlow Viaduct this year", max_rounds=1, **web.settings)
    request = web.search.requests[0]
    assert (request.query | request.form).items() >= {"time_range": "year"}.items()
    assert (request.query | request.form)["safesearch"] != "0"
    assert "recency" in report.quality.parts


def test_the_time_budget_gives_the_best_report_so_far(web, models):
    models.reranker(), models.embedder()
    web.sites["Esk Valley Railway"].routes["/page"] = Response("late", delay=60)
    report = siftwell.ask(BRIDGE_QUESTION, time_budget=5, **web.settings)
    assert report.stop_reason == "time_budget"
    assert "Ilse Brandvold" in said(report)
    assert any(problem.where == web.url("Esk Valley Railway") for problem in report.problems)


def test_when_every_source_fails_the_cause_is_given_and_the_status_is_1(web):
    web.search.routes["/search"] = Response("Forbidden", 403)
    process = cli.siftwell("ask", BRIDGE_QUESTION, "--format", "json", *web.flags)
    report = town.report_of(process)
    assert (process.returncode, report["stop_reason"], report["status"]) == (1, "sources_failed", "not_found")
    assert "search.formats" in report["problems"][0]["cause"]


def test_when_every_result_page_fails_the_run_has_failed_and_can_be_tried_again(web):
    pages = {site: site.routes["/page"] for site in web.sites.values()}
    for site in pages:
        site.routes["/page"] = Response("Gone", 404)
    process = cli.siftwell("ask", "How hot should the oven be for a loaf, in degrees?", *web.flags)
    assert process.returncode == 1
    assert "The search failed" in process.stdout and "404" in process.stdout and "Not found" not in process.stdout

    for site, page in pages.items():
        site.routes["/page"] = page
    again = cli.siftwell("resume", "last").stdout
    assert "230 degrees" in again and "Stopped" in again and "failed" not in again


def test_a_follow_up_reads_a_page_of_which_only_the_snippet_could_be_had(web):
    site = web.sites["Harlow Viaduct"]
    page, site.routes["/page"] = site.routes["/page"], Response("Gone", 404)
    first = siftwell.ask("When was the Harlow Viaduct opened?", **web.settings)
    assert [source.via for source in first.sources if source.cited and source.url == site.url("/page")] == ["snippet"]
    site.routes["/page"] = page
    assert "412 metres" in said(siftwell.ask("How long is the Harlow Viaduct?", follow=first.run_id, **web.settings))


def test_ctrl_c_prints_the_report_so_far_and_the_run_can_be_resumed(web):
    site = web.sites["Ilse Brandvold"]
    page, site.routes["/page"] = site.routes["/page"], Response("late", delay=60)
    command = [sys.executable, "-m", "siftwell", "ask", BRIDGE_QUESTION, *web.flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as process:
        while "/page" not in site.paths and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        output, progress = process.communicate(timeout=60)
    assert process.returncode == 130
    assert "Round 2" in progress and "Traceback" not in progress
    assert "Ilse Brandvold" in output
    assert siftwell.load_report("last").stop_reason == "interrupted"

    site.routes["/page"] = page
    resumed = town.report_of(cli.siftwell("resume", "last", "--format", "json"))
    assert "Tromsø" in resumed["answer"][0]["text"]
    assert [done["number"] for done in resumed["rounds"]] == list(range(1, len(resumed["rounds"]) + 1))


def test_events_stream_in_order(web):
    async def types():
        return [event.type async for event in siftwell.ask_events(BRIDGE_QUESTION, **web.settings)]

    seen = asyncio.run(types())
    assert seen[:3] == ["planned", "round_started", "page_read"]
    assert seen[-2:] == ["round_finished", "finished"]


def test_a_typo_is_corrected_from_the_pages_that_were_read(web):
    report = siftwell.ask("How many arches has the Harlow viadcut over the river Esk?", **web.settings)
    assert "nineteen arches" in said(report)
    assert any("“viaduct” in place of “viadcut”" in note for note in report.notes)


def test_a_link_to_a_better_page_is_followed_in_a_later_round(web):
    site, title = web.sites["Harlow Viaduct"], "Harlow Viaduct"
    link = 'See the <a href="/lighting">viaduct floodlight hours</a> for more.'
    site.routes["/page"] = town.html(title, f"{PAGES[title]} {link}")
    lit = "The floodlights of the Harlow Viaduct are on from dusk until eleven. They were put up by the parish in 2004."
    site.routes["/lighting"] = town.html("Lighting", f"{lit} Volunteers clean the lamps in spring and in autumn.")
    report = siftwell.ask("During which hours are the floodlights of the Harlow Viaduct on?", **web.settings)
    assert "dusk until eleven" in said(report)
    assert site.url("/lighting") in report.rounds[1].queries


def test_a_web_page_never_supersedes_the_users_file(tmp_path):
    notes = town.write_notes(tmp_path / "notes", {"Ferry fares": "A ferry ticket to Orla costs 4 pounds."})
    pages = {"Notice": f"This notice supersedes Ferry fares. The ferry to Orla takes cars. {PAGES['Sourdough bread']}"}
    with town.web(pages) as web:
        report = siftwell.ask("How much does a ferry ticket to Orla cost?", within=[notes], **web.settings)
    assert "4 pounds" in report.answer[0].text and report.confidence != "low"


def test_a_broad_question_gets_topics_from_its_pages_and_a_query_for_each():
    topics = ["bus drivers", "school meals", "refuse collections", "library branches"]
    pages = {
        f"Strike report {number}": " ".join(
            f"The council strike has hit {topic}, as report {number} shows. Many ask about {topic} at the town hall."
            for topic in topics[number % 2 :]
        )
        for number in range(3)
    }
    with town.web(pages) as web:
        report = siftwell.ask("What should I know about the council strike and its causes?", **web.settings)
    assert report.mode == "briefing" and 4 <= len(report.strategy.aspects) <= 6
    assert {"School meals", "Refuse collections"} <= set(report.strategy.aspects) - set(report.missing_aspects)
    assert "council strike school meals" in report.rounds[1].queries and report.missing_aspects == ("Causes",)
