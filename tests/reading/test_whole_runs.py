"""Research from end to end, with the real models, over sites that misbehave."""

import time
from contextlib import ExitStack

from siftwell.api.asking import ask
from tests.support.faults import faults
from tests.support.server import Server
from tests.support.web import application, archive_server, article, search_server, show, story

QUESTION = "How often do supplies come by boat?"


def test_a_run_over_every_fault_ends_in_its_budget_and_lists_each_lost_page(models):
    models.reranker("en"), models.embedder("en")  # a first download is not part of the budget
    ways = faults()
    with ExitStack() as stack:
        hosts = (f"127.0.1.{number}" for number in range(1, 255))
        causes = {
            stack.enter_context(Server(routes, next(hosts))).url("/page"): cause for routes, cause in ways.values()
        }
        site = stack.enter_context(Server({"/good": article("Skerry"), "/app": application(show(story("Fastnet")))}))
        causes[site.url("/app")] = "browser: needed for this page"
        archive = stack.enter_context(archive_server({site.url("/gone"): article("Bell Rock")}))
        search = stack.enter_context(search_server([site.url("/good"), site.url("/gone"), *causes]))
        started = time.monotonic()
        report = ask(
            QUESTION,
            sources=[f"searxng={search.url()}"],
            archive=archive.url(),
            allow_private=True,
            browser="off",
            results_per_query=50,
            pages_per_round=50,
            requests_per_second=500,
            page_megabytes=2,
            url_seconds=6,
            time_budget=60,
        )
        assert time.monotonic() - started < 60
    listed = {problem.where: problem.cause for problem in report.problems}
    assert {url: listed.get(url) for url, cause in causes.items() if cause not in listed.get(url, "")} == {}
    assert any("first Monday" in statement.text for statement in report.answer)
    assert {source.url for source in report.sources if source.cited} <= {site.url("/good"), site.url("/gone")}


def test_the_time_budget_cuts_short_pages_that_hang(models):
    models.reranker("en"), models.embedder("en")
    routes, _ = faults()["drips its body"]
    with Server(routes) as slow, search_server([slow.url("/page")]) as search:
        started = time.monotonic()
        report = ask(QUESTION, sources=[f"searxng={search.url()}"], allow_private=True, time_budget=4)
        assert time.monotonic() - started < 20  # the page alone would take 30
    assert [problem.where for problem in report.problems if "/page" in problem.where] == [slow.url("/page")]
