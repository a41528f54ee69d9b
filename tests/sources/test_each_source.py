"""Every built-in source against a local server that gives its documented replies."""

import datetime as dt
import html
import json
import time
from dataclasses import dataclass, field

import pytest

from siftwell.errors import InputError
from siftwell.records.results import Query
from siftwell.sources.base import SourceError
from siftwell.sources.registry import BUILT_IN
from siftwell.sources.wikipedia import edition_of, take_turn
from tests.support.searching import run_searches
from tests.support.server import Response, Server
from tests.support.vendors import as_events, exa_result, tool_result

URL = "https://site.example/a%26b/?q=x%2Fy"
TITLE = "Tides & moons"
SNIPPET = "The moon pulls the sea."
MARKED = "The <b>moon</b> pulls the sea."
ESCAPED = html.escape(TITLE)
EXCERPT = "## The **moon** pulls\nthe [sea](https://sea.example/)."
STAMP = "2024-03-05T10:00:00Z"
DAY = dt.date(2024, 3, 5)
SECRET = "s3cr3t-value"
KEYS = dict.fromkeys(("serper_key", "brave_key", "tavily_key", "naver_hub_key_id", "naver_hub_key"), SECRET)
CHALLENGE = '<html><body><form id="challenge-form">Select all squares with a duck</form></body></html>'
NO_HITS = "<html><script>const captcha = 'unused';</script><body>No results.</body></html>"
NAVER_ITEM = {"title": ESCAPED, "link": URL, "description": MARKED}


def feed(*entries):
    return f'<feed xmlns="http://www.w3.org/2005/Atom">{"".join(entries)}</feed>'


@dataclass
class Case:
    path: str
    success: object
    empty: object
    sent: dict  # for the query `What moves the tides?` in the last week
    hit: dict = field(default_factory=dict)  # where it is not the usual one


CASES = {
    "duckduckgo": Case(
        "/html/",
        f'<div class="result__body"><h2>Ad</h2><a href="https://duckduckgo.com/y.js?ad=1">Buy</a></div>'
        f'<div class="result__body"><h2>{ESCAPED}</h2><a href="{URL}">{MARKED}</a></div>',
        NO_HITS,
        {"q": "What moves the tides?", "df": "w", "l": "us-en", "kp": "1"},
    ),
    "duckduckgo-news": Case(
        "/news.js",
        {"results": [{"date": 1709640000, "title": ESCAPED, "excerpt": MARKED, "url": URL, "source": "Site"}]},
        {"results": []},
        {"vqd": "4-123", "df": "w", "p": "1"},
        {"published": DAY},
    ),
    "yahoo": Case(
        "/search",
        f'<div class="relsrch"><div class="compTitle"><a href="https://r.search.yahoo.com/_ylt=1/RU='
        f'https%3a%2f%2fsite.example%2fa%2526b%2f%3fq%3dx%252Fy/RK=2/RS=3"><h3>{ESCAPED}</h3></a></div>'
        f'<div class="compText">{MARKED}</div></div>',
        NO_HITS,
        {"p": "What moves the tides?", "btf": "w"},
    ),
    "brave-html": Case(
        "/search",
        f'<div data-type="web"><a href="{URL}"><div class="title">{ESCAPED}</div></a>'
        f'<div class="snippet"><div class="content">{MARKED}</div></div></div>',
        NO_HITS,
        {"tf": "pw"},
    ),
    "searxng": Case(
        "/search",
        {
            "results": [
                None,
                {
                    "url": URL,
                    "title": TITLE,
                    "content": SNIPPET,
                    "publishedDate": "2024-03-05T00:00:00",
                    "engines": ["duckduckgo", "bing", "startpage"],
                },
            ]
        },
        {"results": [], "unresponsive_engines": []},
        {"format": "json", "time_range": "week", "safesearch": "1", "language": "en"},
        {"published": DAY, "families": ("bing", "google")},
    ),
    "keenable": Case(
        "/v1/search/public",
        {"results": [{"title": TITLE, "url": URL, "description": "", "snippet": EXCERPT, "published_at": STAMP}]},
        {"query": "tides", "results": []},
        {"query": "What moves the tides?", "max_results": "10", "published_after": "2", "x-keenable-title": "siftwell"},
        {"published": DAY, "quotable": False},
    ),
    "parallel": Case(
        "/mcp",
        tool_result({"results": [{"url": URL, "title": TITLE, "publish_date": "2024-03-05", "excerpts": [EXCERPT]}]}),
        tool_result({"results": []}),
        {"method": "tools/call", "accept": "application/json, text/event-stream"},
        {"published": DAY, "quotable": False},
    ),
    "exa": Case(
        "/mcp",
        as_events(tool_result(exa_result(TITLE, URL, EXCERPT, STAMP))),
        as_events(tool_result("No search results found. Please try a different query.")),
        {"method": "tools/call"},
        {"published": DAY, "quotable": False},
    ),
    "mwmbl": Case(
        "/api/v2/search/",
        {"results": [{"url": URL, "title": TITLE, "content": SNIPPET, "engine": "wikipedia"}]},
        {"query": "tides", "results": []},
        {"q": "moves tides"},
        {"quotable": False, "families": ("wikipedia",)},
    ),
    "europepmc": Case(
        "/europepmc/webservices/rest/search",
        {
            "resultList": {
                "result": [
                    {"id": "7", "source": "MED", "title": TITLE, "abstractText": MARKED, "firstPublicationDate": STAMP}
                ]
            }
        },
        {"hitCount": 0, "resultList": {"result": []}},
        {"query": "moves AND tides AND FIRST_PDATE:[", "resultType": "core", "format": "json"},
        {"url": "https://europepmc.org/article/MED/7", "text": SNIPPET, "published": DAY, "full_text_urls": ()},
    ),
    "semanticscholar": Case(
        "/graph/v1/paper/search",
        {
            "data": [
                {
                    "url": URL,
                    "title": TITLE,
                    "abstract": SNIPPET,
                    "publicationDate": STAMP,
                    "openAccessPdf": {"url": ""},
                }
            ]
        },
        {"total": 0, "offset": 0},
        {"query": "moves tides", "publicationDateOrYear": "2", "fields": "title,abstract"},
        {"text": SNIPPET, "published": DAY, "full_text_urls": ()},
    ),
    "mediawiki": Case(
        "/api.php",
        {"query": {"search": [{"title": TITLE, "snippet": "The '''[[Luna|moon]]''' pulls the sea."}]}},
        {"query": {"search": []}},
        {"srsearch": "moves tides", "srwhat": "text"},
        {"url": "/index.php?title=Tides_%26_moons"},
    ),
    "wikipedia": Case(
        "/w/api.php",
        {"query": {"search": [{"title": TITLE, "snippet": MARKED, "timestamp": "2026-01-01T00:00:00Z"}]}},
        {"query": {"search": []}},
        {"srsearch": "moves tides", "list": "search", "srlimit": "10"},
        {"url": "/wiki/Tides_%26_moons"},
    ),
    "arxiv": Case(
        "/api/query",
        feed(
            f"<entry><id>http://arxiv.org/abs/2403.1v2</id><title>{ESCAPED}</title>"
            "<summary>The moon\n  pulls the sea.</summary><published>2024-03-05T10:00:00Z</published></entry>"
        ),
        feed(),
        {"search_query": "all:moves AND all:tides AND submittedDate:[", "sortBy": "relevance"},
        {"url": "https://arxiv.org/abs/2403.1v2", "text": SNIPPET, "published": DAY},
    ),
    "crossref": Case(
        "/works",
        {
            "message": {
                "items": [
                    {
                        "URL": URL,
                        "title": [ESCAPED],
                        "abstract": f"<jats:title>Abstract</jats:title><jats:p>{SNIPPET}</jats:p>",
                        "issued": {"date-parts": [[2024, 3]]},
                    }
                ]
            }
        },
        {"message": {"items": []}},
        {"query.bibliographic": "moves tides", "filter": "from-pub-date:"},
        {"text": SNIPPET, "published": dt.date(2024, 3, 1)},
    ),
    "openalex": Case(
        "/works",
        {
            "results": [
                {
                    "doi": None,
                    "primary_location": {"landing_page_url": URL},
                    "title": TITLE,
                    "publication_date": "2024-03-05",
                    "abstract_inverted_index": {"sea.": [4], "The": [0], "moon": [1], "pulls": [2], "the": [3]},
                }
            ]
        },
        {"results": []},
        {"search": "moves tides", "filter": "from_publication_date:"},
        {"text": SNIPPET, "published": DAY},
    ),
    "stackexchange": Case(
        "/2.3/search/excerpts",
        {
            "items": [
                {"question_id": 1, "answer_id": 7, "title": ESCAPED, "excerpt": MARKED, "creation_date": 1709640000}
            ]
        },
        {"items": []},
        {"site": "stackoverflow", "fromdate": "1"},
        {"url": "https://stackoverflow.com/a/7", "published": DAY, "quotable": False},
    ),
    "hackernews": Case(
        "/api/v1/search",
        {"hits": [{"objectID": "9", "title": TITLE, "url": None, "story_text": MARKED, "created_at_i": 1709640000}]},
        {"hits": []},
        {"tags": "story", "numericFilters": "created_at_i>"},
        {"url": "https://news.ycombinator.com/item?id=9", "text": SNIPPET, "published": DAY},
    ),
    "github": Case(
        "/search/repositories",
        {
            "items": [
                {"full_name": TITLE, "html_url": URL, "description": SNIPPET, "updated_at": "2024-03-05T01:00:00Z"}
            ]
        },
        {"items": []},
        {"q": "moves tides in:name,description,topics,readme pushed:>="},
        {"published": DAY},
    ),
    "serper": Case(
        "/search",
        {"organic": [{"title": TITLE, "link": URL, "snippet": SNIPPET, "date": "Mar 5, 2024"}]},
        {"organic": []},
        {"tbs": "qdr:w", "num": "10", "x-api-key": SECRET},
        {"published": DAY},
    ),
    "brave": Case(
        "/res/v1/web/search",
        {"web": {"results": [{"title": TITLE, "url": URL, "description": MARKED, "page_age": "2024-03-05T00:00:00"}]}},
        {"query": {"more_results_available": False}},
        {"freshness": "pw", "safesearch": "strict", "x-subscription-token": SECRET},
        {"published": DAY},
    ),
    "tavily": Case(
        "/search",
        {"results": [{"title": TITLE, "url": URL, "content": SNIPPET, "raw_content": "Its own words.", "score": 0.9}]},
        {"results": []},
        {"time_range": "week", "authorization": f"Bearer {SECRET}"},
        {"text": "Its own words.", "quotable": False},
    ),
    "naver": Case("/search/v1/webkr", {"items": [NAVER_ITEM]}, {"items": []}, {"x-ncp-apigw-api-key": SECRET}),
    "naver-news": Case(
        "/search/v1/news",
        {"items": [NAVER_ITEM | {"link": "x", "originallink": URL, "pubDate": "Tue, 05 Mar 2024 08:00:00 +0900"}]},
        {"items": []},
        {"sort": "date"},
        {"published": DAY},
    ),
    "naver-blog": Case(
        "/search/v1/blog", {"items": [NAVER_ITEM | {"postdate": "20240305"}]}, {"items": []}, {}, {"published": DAY}
    ),
}
FRONT_PAGE = '<form id="search"><input name="sc" value="token"></form><script>vqd="4-123"</script>'
every_source = pytest.mark.parametrize("name", CASES)


def ask(name, reply, query=Query("What moves the tides?", time_range="week"), suffix="", **settings):  # noqa: B008
    unhurried = {"source_rates": [f"{name}=100/1"]}
    with Server({"/": FRONT_PAGE, "*": reply}) as server:
        (found,) = run_searches([f"{name}={server.url(suffix)}"], query, **unhurried | KEYS | settings)
    return found, server


def test_no_source_is_left_out():
    assert CASES.keys() == BUILT_IN.keys()


@every_source
def test_success(name):
    case = CASES[name]
    found, server = ask(name, case.success)
    assert not found.problems
    (hit,) = found.outcomes[0].reply.hits
    expected = {
        "source": name,
        "url": URL,
        "title": TITLE,
        "snippet": SNIPPET,
        "text": "",
        "published": None,
    } | case.hit
    expected["url"] = server.url(expected["url"]) if expected["url"].startswith("/") else expected["url"]
    assert {key: getattr(hit, key) for key in expected} == expected

    request = server.requests[-1]
    body = request.json() if request.body.startswith(b"{") else request.form
    sent = request.query | body | request.headers
    assert request.path == case.path
    assert {key: str(sent[key])[: len(value)] for key, value in case.sent.items()} == case.sent


@every_source
def test_empty_is_an_answer(name):
    found, _ = ask(name, CASES[name].empty)
    assert (found.outcomes[0].status, found.problems, found.all_failed) == ("empty", (), False)


@every_source
@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (Response(CHALLENGE, 202), "blocked"),
        (Response(CHALLENGE, 200), "blocked"),
        (Response("", 429), "over_quota"),
        (Response("", 500), "unreachable"),
        (Response("", 200), "bad_reply"),
    ],
    ids=["202", "challenge", "429", "500", "no body"],
)
def test_failures_are_told_apart(name, reply, status):
    found, _ = ask(name, reply)
    assert (found.outcomes[0].status, found.all_failed) == (status, True)
    assert found.problems[0].where == name


@pytest.mark.parametrize(
    "name", [name for name, case in CASES.items() if isinstance(case.success, dict) and name != "parallel"]
)
def test_entries_without_fields_break_nothing(name):
    def blanked(value):
        if isinstance(value, list):
            return [None, {}, *(dict.fromkeys(entry) for entry in value if entry)]
        return {key: blanked(inner) for key, inner in value.items()} if isinstance(value, dict) else value

    found, _ = ask(name, blanked(CASES[name].success))
    assert (found.problems, found.results) == ((), ())


@pytest.mark.parametrize(
    ("name", "reply", "status", "words"),
    [
        ("searxng", Response("Forbidden", 403), "blocked", "search.formats"),
        ("searxng", {"results": [], "unresponsive_engines": [["google", "CAPTCHA"]]}, "blocked", "google (CAPTCHA)"),
        ("searxng", {"results": [], "unresponsive_engines": [["bing", "timeout"]]}, "unreachable", "bing (timeout)"),
        ("searxng", Response({"error": "No query"}, 400), "bad_reply", "No query"),
        ("searxng", Response("", 302, {"Location": "/elsewhere"}), "bad_reply", "redirects"),
        ("searxng", Response("", 401), "bad_key", "USER:PASSWORD@"),
        ("searxng", {"status": "ok"}, "bad_reply", "no list `results`"),
        ("wikipedia", {"error": {"code": "ratelimited", "info": "Slow down"}}, "over_quota", "Slow down"),
        ("wikipedia", {"error": {"code": "nosrsearch", "info": "Missing"}}, "bad_reply", "Missing"),
        ("wikipedia", Response("", 429), "over_quota", "`contact`"),
        ("wikipedia", Response("Please set a user-agent and respect our robot policy", 403), "blocked", "`contact`"),
        (
            "keenable",
            Response({"error": "Hourly limit", "retry_after_seconds": 900}, 429),
            "over_quota",
            "`keenable_key`",
        ),
        ("keenable", Response({"error": "Unknown parameter(s)"}, 400), "bad_reply", "Unknown parameter"),
        ("parallel", Response({"error": {"message": "Slow down"}}, 429), "over_quota", "`parallel_key`"),
        ("parallel", tool_result("Rate limit exceeded", is_error=True), "over_quota", "`parallel_key`"),
        ("parallel", {"jsonrpc": "2.0", "error": {"code": -32602, "message": "Bad args"}}, "bad_reply", "Bad args"),
        ("parallel", tool_result("Sorry"), "bad_reply", "not a list of results"),
        (
            "exa",
            Response({"error": {"code": -32000, "message": "Free MCP rate limit"}}, 429, {"Retry-After": "40000"}),
            "over_quota",
            "`exa_key`",
        ),
        ("exa", as_events(tool_result("web_search_exa error (402): no funds", is_error=True)), "over_quota", "funds"),
        ("exa", as_events(tool_result("web_search_exa error (500): broke", is_error=True)), "bad_reply", "broke"),
        ("exa", as_events(tool_result("A layout of some later day")), "bad_reply", "not a list of results"),
        ("mwmbl", Response({"detail": "Monthly quota exceeded"}, 429), "over_quota", "`mwmbl_key`"),
        ("europepmc", {"errCode": 404, "errMsg": "Invalid page size provided"}, "bad_reply", "Invalid page size"),
        (
            "semanticscholar",
            Response({"message": "Too Many Requests", "code": "429"}, 429),
            "over_quota",
            "`semanticscholar_key`",
        ),
        ("semanticscholar", Response({"error": "Unrecognized fields"}, 400), "bad_reply", "Unrecognized fields"),
        ("mediawiki", {"error": {"code": "readapidenied", "info": "Log in"}}, "blocked", "without logging in"),
        ("mediawiki", {"error": {"code": "ratelimited", "info": "Slow down"}}, "over_quota", "Slow down"),
        (
            "arxiv",
            feed("<entry><id>http://arxiv.org/api/errors#1</id><summary>bad id</summary></entry>"),
            "bad_reply",
            "bad id",
        ),
        ("arxiv", Response("", 406), "over_quota", "406"),
        ("arxiv", Response("", 503), "over_quota", "503"),
        ("openalex", Response("", 429, {"Retry-After": "7200"}), "over_quota", "`openalex_key`"),
        ("stackexchange", Response({"error_id": 502, "error_name": "throttle_violation"}, 400), "over_quota", "300"),
        (
            "github",
            Response({"message": "API rate limit exceeded"}, 403, {"x-ratelimit-reset": "1"}),
            "over_quota",
            "`github_token`",
        ),
        ("github", Response({"message": "Validation Failed"}, 422), "bad_reply", "Validation Failed"),
        ("serper", Response({"message": "Not enough credits"}, 400), "over_quota", "credit"),
        ("serper", Response({"message": f"Bad key {SECRET}"}, 403), "bad_key", "`serper_key`"),
        (
            "brave",
            Response({"error": {"code": "SUBSCRIPTION_TOKEN_INVALID", "detail": "No"}}, 422),
            "bad_key",
            "`brave_key`",
        ),
        ("brave", Response({"error": {"code": "VALIDATION", "detail": "Bad q"}}, 422), "bad_reply", "Bad q"),
        ("tavily", Response({"detail": {"error": "Plan limit"}}, 432), "over_quota", "Plan limit"),
        ("tavily", Response({"detail": {"error": "Unauthorized"}}, 401), "bad_key", "`tavily_key`"),
        ("naver", Response({"error": {"message": "Authentication Failed"}}, 401), "bad_key", "enabled"),
        ("naver", Response({"errorMessage": "Incorrect query", "errorCode": "SE01"}, 400), "bad_reply", "Incorrect"),
    ],
)
def test_documented_errors(name, reply, status, words):
    found, server = ask(name, reply)
    assert found.outcomes[0].status == status
    assert words in found.problems[0].cause
    assert SECRET not in repr(found)
    assert len(server.requests) == 1


@pytest.mark.parametrize("name", ["duckduckgo", "searxng"])
def test_silence_and_a_closed_port(name):
    assert ask(name, Response("late", delay=30), search_seconds=0.3)[0].outcomes[0].status == "timed_out"
    with Server() as gone:
        pass
    assert run_searches([f"{name}={gone.url()}"], "tides")[0].outcomes[0].status == "unreachable"


@pytest.mark.parametrize("name", ["serper", "brave", "tavily", "naver"])
def test_a_missing_key_is_named(name, monkeypatch):
    for variable in ("SERPER_API_KEY", "BRAVE_API_KEY", "TAVILY_API_KEY", "NAVER_CLIENT_ID"):
        monkeypatch.delenv(variable, raising=False)
    with pytest.raises(InputError, match=f"SIFTWELL_{name.upper()}_"):
        ask(name, {}, **dict.fromkeys(KEYS))


@pytest.mark.parametrize(
    ("name", "header", "path", "refusal"),
    [
        ("keenable", "x-api-key", "/v1/search", Response({"error": f"Invalid API key {SECRET}"}, 401)),
        ("parallel", "authorization", "/mcp", Response({"error": "Unauthorized"}, 401)),
        ("exa", "authorization", "/mcp", tool_result("web_search_exa error (401): Invalid API key", is_error=True)),
        ("mwmbl", "x-api-key", "/api/v2/search/", Response({"detail": "Unauthorized"}, 401)),
        ("semanticscholar", "x-api-key", "/graph/v1/paper/search", Response({"message": "Forbidden"}, 403)),
    ],
)
def test_an_optional_key_is_sent_only_if_set_and_is_named_if_refused(name, header, path, refusal):
    assert header not in ask(name, CASES[name].success)[1].requests[0].headers
    found, server = ask(name, refusal, refresh=True, **{f"{name}_key": SECRET})
    assert (server.paths, server.requests[0].headers[header].removeprefix("Bearer ")) == ([path], SECRET)
    assert found.outcomes[0].status == "bad_key"
    assert f"`{name}_key`" in found.problems[0].cause and SECRET not in repr(found)


def test_the_tools_get_their_documented_arguments():
    _, server = ask("parallel", CASES["parallel"].empty, Query("What moves the tides?"))
    first, second, *_ = (request.json()["params"] for request in server.requests)
    assert (first["name"], first["arguments"]["objective"]) == ("web_search", "What moves the tides?")
    assert first["arguments"]["search_queries"] == ["moves tides"]
    assert first["arguments"]["session_id"] == second["arguments"]["session_id"]
    assert len({request.json()["id"] for request in server.requests}) == len(server.requests)
    _, server = ask("exa", CASES["exa"].success, Query("tides", limit=7, types=("news",)))
    arguments = {"query": "category:news tides", "objective": "tides", "numResults": 7}
    assert server.requests[0].json()["params"] == {"name": "web_search_exa", "arguments": arguments}


def test_a_rule_or_a_label_in_an_excerpt_of_exa_starts_no_result():
    excerpt = "Above.\n\n---\n\nBelow.\nURL: https://other.example/"
    text = exa_result("N/A", URL, excerpt) + "\n\n---\n\n" + exa_result("Second", "https://b.example/", "More.")
    found, _ = ask("exa", tool_result(text))
    assert [(hit.url, hit.title) for hit in found.outcomes[0].reply.hits] == [
        (URL, ""),
        ("https://b.example/", "Second"),
    ]


def test_a_language_without_a_wikipedia_of_its_code_gets_the_nearest():
    assert [edition_of(code) for code in ("zxx", "uzs", "yue", "hi", "../x")] == ["en", "uz", "zh-yue", "hi", "en"]


def test_an_older_naver_key_has_its_own_path_and_headers():
    keys = {"naver_hub_key": None, "naver_client_id": "id", "naver_client_secret": SECRET}
    found, server = ask("naver-news", CASES["naver-news"].success, **keys)
    assert server.paths == ["/v1/search/news.json"]
    assert server.requests[0].headers["x-naver-client-secret"] == SECRET
    assert found.results[0].url == URL


@pytest.mark.parametrize(
    ("name", "suffix", "path"),
    [
        ("searxng", "/", "/search"),
        ("searxng", "/searx/", "/searx/search"),
        ("searxng", "/searx/search", "/searx/search"),
        ("wikipedia", "/w", "/w/api.php"),
        ("wikipedia", "/api.php", "/api.php"),
        ("brave", "/res/v1", "/res/v1/web/search"),
        ("duckduckgo", "/html", "/html/"),
    ],
)
def test_an_address_may_be_a_host_a_folder_or_the_endpoint(name, suffix, path):
    found, server = ask(name, CASES[name].success, suffix=suffix)
    assert server.paths[-1] == path
    assert found.results


def test_a_wikis_api_is_looked_for_past_a_refusal_and_its_absence_is_explained():
    with Server({"/api.php": Response("", 403), "/w/api.php": CASES["mediawiki"].success}) as server:
        assert run_searches([f"mediawiki={server.url()}"], "tides")[0].results
    found, _ = ask("mediawiki", Response("", 404))
    assert "no MediaWiki API was found there (HTTP 404 Not Found). Give the address" in found.problems[0].cause


def test_parameters_in_the_address_are_sent():
    found, server = ask("stackexchange", CASES["stackexchange"].success, suffix="?site=unix")
    assert server.requests[0].query["site"] == "unix"
    assert found.results[0].url == "https://unix.stackexchange.com/a/7"


def test_searxng_is_sent_no_commands():
    _, server = ask("searxng", {"results": []}, Query("!!g tides :fr <3 a!b", types=("news",)))
    assert server.requests[0].query["q"] == "g tides fr 3 a!b"
    assert server.requests[0].query["categories"] == "general,news"


def test_language_and_safe_search_reach_the_engine():
    _, server = ask("duckduckgo", NO_HITS, Query("조수 간만", language="ko"), safe_search=False)
    assert server.requests[0].form == {"q": "조수 간만", "b": "", "l": "kr-kr", "kp": "-2"}


def test_a_search_for_captcha_is_not_taken_for_one():
    found, _ = ask("yahoo", "<html><body>No pages match captcha solvers</body></html>", Query("captcha solvers"))
    assert found.outcomes[0].status == "empty"


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("openalex", {"results": [{"doi": URL, "title": TITLE, "is_retracted": True}]}),
        ("crossref", {"message": {"items": [{"URL": URL, "title": [TITLE], "updated-by": [{"type": "retraction"}]}]}}),
        ("crossref", {"message": {"items": [{"URL": URL, "title": [f"RETRACTED: {TITLE}"]}]}}),
        ("arxiv", feed(f"<entry><id>{URL}</id><summary>This paper has been withdrawn.</summary></entry>")),
    ],
)
def test_retracted_papers_are_dropped(name, reply):
    found, _ = ask(name, reply)
    assert not found.results
    assert "retracted" in found.dropped[0].reason


def test_serper_pages_by_ten_and_keeps_what_it_has():
    def page(request):
        number = request.json()["page"]
        organic = [{"link": f"https://site.example/{number}/{at}"} for at in range(10)]
        return {"organic": organic} if number < 3 else Response({"message": "Not enough credits"}, 400)

    found, server = ask("serper", page, Query("tides", limit=30))
    assert [json.loads(request.body)["num"] for request in server.requests] == [10, 10, 10]
    assert len(found.outcomes[0].reply.hits) == 20
    assert "page 3 failed" in found.problems[0].cause


def test_stack_exchange_backoff_is_obeyed():
    with Server({"*": {"items": [], "backoff": 600}}) as server:
        started = time.monotonic()
        _, second = run_searches([f"stackexchange={server.url()}"], "tides", "moons")
    assert len(server.requests) == 1
    assert second.outcomes[0].status == "over_quota"
    assert time.monotonic() - started < 60


@pytest.mark.parametrize("name", ["openalex", "stackexchange", "wikipedia"])
def test_a_service_that_quotes_the_request_gives_no_key_away(name):
    def quoting(request):
        said = f"{request.target[-90:]} {request.headers['authorization']}"
        return {"error": {"code": "bad", "info": said}} if name == "wikipedia" else Response({"error": said}, 400)

    with Server({"*": quoting}) as server:
        address = server.url("?token=hidden-1").replace("//", "//ann:hidden-2@")
        (found,) = run_searches([f"{name}={address}"], "tides", openalex_key="hidden+/=", stackexchange_key="hidden 3")
    (problem,) = found.problems
    assert "token=[key]" in problem.cause and "Basic [key]" in problem.cause and "hidden" not in problem.cause


def test_searxng_keeps_its_results_whatever_it_says_of_failed_engines():
    found, _ = ask("searxng", {"results": [{"url": URL, "title": "A", "content": "B"}], "unresponsive_engines": 5})
    assert found.results


def test_keenable_falls_back_on_a_description_and_github_lists_no_private_repository():
    found, _ = ask("keenable", {"results": [{"url": URL, "title": "Tides", "description": "The moon pulls."}]})
    assert found.outcomes[0].reply.hits[0].snippet == "The moon pulls."
    found, _ = ask("github", {"items": [{"html_url": URL, "full_name": "us/plans", "private": True}]})
    assert found.outcomes[0].status == "empty"


def test_a_wiki_that_is_too_busy_has_not_replied_badly():
    found, _ = ask("wikipedia", {"error": {"code": "cirrussearch-too-busy-error", "info": "Try again later."}})
    assert found.outcomes[0].status == "unreachable"


def test_processes_share_wikipedias_limit(tmp_path):
    for second in range(10):
        take_turn(tmp_path / "log", 1000 + second)
    with pytest.raises(SourceError) as refused:
        take_turn(tmp_path / "log", 1020)
    assert (refused.value.failure, refused.value.retry_after) == ("over_quota", 40)
    take_turn(tmp_path / "log", 1060)
