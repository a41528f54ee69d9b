import asyncio
import threading
from dataclasses import dataclass, field

import pytest

from siftwell.api.engine import utc_now
from siftwell.records.results import Hit, Query, Reply
from siftwell.searching import Searcher
from siftwell.settings.search import SearchSettings
from siftwell.sources.base import SourceError
from siftwell.store.database import Store
from tests.support.searching import run_searches, searxng_reply
from tests.support.server import Response, Server

GOOD = searxng_reply("tides", "moons")


def at(server, *paths):
    return [f"searxng={server.url(path)}" for path in paths]


def test_sources_are_asked_at_once():
    everyone = threading.Barrier(8, timeout=30)
    with Server({"*": lambda request: (everyone.wait(), GOOD)[1]}) as server:
        (found,) = run_searches(at(server, *(f"/{number}" for number in range(8))), "tides", search_seconds=60)
    assert [outcome.status for outcome in found.outcomes] == ["ok"] * 8
    assert found.results[0].source_count == 8
    assert found.results[0].families == ("searxng",)


@pytest.mark.parametrize(
    ("reply", "status"), [(Response("", 202), "blocked"), (Response(GOOD, delay=60), "timed_out")], ids=["202", "slow"]
)
def test_the_others_go_on_and_the_failed_source_rests(reply, status):
    with Server({"/bad/search": reply, "/good/search": GOOD}) as server:
        both = run_searches(at(server, "/bad", "/good"), "tides", "moons", search_seconds=2)
    for found in both:
        assert [outcome.status for outcome in found.outcomes] == [status, "ok"]
        assert (len(found.results), len(found.problems), found.all_failed) == (2, 1, False)
    assert server.paths.count("/bad/search") == 1
    assert "resting, and is not asked again until" in both[1].problems[0].cause


def test_one_server_error_does_not_rest_a_source_but_three_do():
    with Server({"/search": Response("", 500)}) as server:
        found = run_searches(at(server, ""), *"abcde", source_rates=["searxng=100/1"])
    assert len(server.requests) == 3
    assert all(one.all_failed and "HTTP 500" in one.problems[0].cause for one in found)


def test_a_rest_lasts_as_long_as_the_service_asks():
    replies = iter([Response("", 429, {"Retry-After": "0"}), GOOD])
    with Server({"/search": lambda request: next(replies)}) as server:
        first, second = run_searches(at(server, ""), "tides", "tides")
    assert (first.outcomes[0].status, second.outcomes[0].status) == ("over_quota", "ok")


def test_replies_are_cached_across_runs_unless_refreshed():
    dated = {"results": [{"url": "https://a.example/", "title": "A", "publishedDate": "2024-03-05", "engine": "bing"}]}
    with Server({"/search": dated}) as server:
        (first,), (second,) = (run_searches(at(server, ""), "tides") for _ in range(2))
        assert (len(server.requests), second.outcomes[0].cached, second.results) == (1, True, first.results)
        run_searches(at(server, ""), "tides", refresh=True)
        run_searches(at(server, ""), Query("tides", time_range="day"))
        run_searches(at(server, ""), "tides", safe_search=False)
        run_searches(at(server, "?engines=bing"), "tides")
    assert len(server.requests) == 5


@pytest.mark.parametrize(
    "reply",
    [Response("", 202), Response("", 429), searxng_reply(), GOOD | {"unresponsive_engines": [["bing", "timeout"]]}],
    ids=["blocked", "over quota", "empty", "incomplete"],
)
def test_nothing_doubtful_is_cached(reply):
    with Server({"/search": reply}) as server:
        run_searches(at(server, ""), "tides")
        server.routes["/search"] = searxng_reply("fresh")
        (found,) = run_searches(at(server, ""), "tides")
    assert [result.title for result in found.results] == ["fresh"]


def test_a_slow_rate_limit_does_not_stall_a_round():
    with Server({"*": GOOD}) as server:
        round_ = run_searches(at(server, "/slow", "/quick"), *"abc", together=True, source_rates=["searxng=1/600"])
    assert [found.outcomes[0].status for found in round_] == ["ok", "over_quota", "over_quota"]
    assert all(found.results for found in round_)
    assert "limit of 1 in 600 s" in round_[1].problems[0].cause


@dataclass
class Listed:
    name: str
    types: tuple = ()
    public: bool = True
    family: str = "one"
    reply: object = None
    asked: list = field(default_factory=list)

    async def search(self, query):
        self.asked.append(query.text)
        if isinstance(self.reply, Exception):
            raise self.reply
        return self.reply or Reply()


def search(home, listed, *queries, patient=False, among=None, **settings):
    async def work():
        searcher = Searcher(listed, SearchSettings(**settings), store, utc_now)
        searcher = searcher.among(among) if among else searcher
        return [await searcher.search(query, patient=patient) for query in queries]

    store = Store(home / "test.db")
    try:
        return asyncio.run(work())
    finally:
        store.close()


def test_a_patient_caller_waits_for_the_rate_limit(home):
    settings = {"source_rates": ["web=1/0.3"], "search_seconds": 0.2}
    found = search(home, [Listed("web")], Query("a"), Query("b"), patient=True, **settings)
    assert [one.outcomes[0].status for one in found] == ["empty", "empty"]


def test_a_patient_caller_does_not_wait_for_tomorrows_quota(home):
    spent = Listed("web", reply=SourceError("over_quota", "spent", retry_after=40_000))
    found = search(home, [spent], Query("a"), Query("b"), patient=True)
    assert ([one.problems[0].cause for one in found], spent.asked) == (["over quota: spent"] * 2, ["a"])


def test_a_private_query_reaches_no_public_source(home):
    public, own = Listed("web"), Listed("notes", public=False)
    search(home, [public, own], Query("salaries", private=True))
    assert (public.asked, own.asked) == ([], ["salaries"])
    assert not search(home, [public], Query("salaries", private=True))[0].all_failed


def test_types_add_sources_and_a_named_source_is_always_asked(home):
    sources = [Listed("web"), Listed("papers", ("paper",)), Listed("news", ("news",))]
    search(home, sources, Query("plain"), Query("typed", types=("paper",)), source_rates=["web=9/1"])
    search(home, sources, Query("named"), sources=["default", "news"])
    assert [source.asked for source in sources] == [["plain", "typed", "named"], ["typed"], ["named"]]


def test_a_searcher_can_be_narrowed(home):
    sources = [Listed("web"), Listed("papers", ("paper",)), Listed("news", ("news",))]
    search(home, sources, Query("beside"), among=["web", "papers"])
    search(home, sources, Query("alone"), among=["papers"])
    assert [source.asked for source in sources] == [["beside"], ["alone"], []]


def test_a_broken_source_is_a_problem_and_warnings_and_corrections_pass_through(home):
    reply = Reply((Hit("fine", "https://a.example/", "Tides", "Twice a day."),), {"tidse": "tides"}, ("partial",))
    (found,) = search(home, [Listed("broken", reply=KeyError("x")), Listed("fine", reply=reply)], Query("tidse"))
    assert [(problem.where, problem.cause) for problem in found.problems] == [
        ("broken", "bad reply: the source broke (KeyError: 'x')"),
        ("fine", "partial"),
    ]
    assert (found.corrections, len(found.results)) == ({"tidse": "tides"}, 1)


def test_library_hits_merge_only_by_their_text_and_are_never_filtered(home):
    def library(name, *documents):
        hits = (
            Hit(name, "", "Same title of four words", "Same snippet.", doc_id=id, digest=of) for id, of in documents
        )
        return Listed(name, public=False, family=name, reply=Reply(tuple(hits)))

    libraries = [library("a", ("1", "x"), ("2", "y"), ("3", "x")), library("b", ("1", "z"), ("9", "y"))]
    (found,) = search(home, libraries, Query("title"), min_trust=0.9, allow_domains=["a.example"])
    groups = {frozenset(hit.source + hit.doc_id for hit in result.hits) for result in found.results}
    assert groups == {frozenset({"a1", "a3"}), frozenset({"a2", "b9"}), frozenset({"b1"})}
    assert {(result.trust.authority, result.trust.source_count) for result in found.results} == {(0.8, 0.4)}
