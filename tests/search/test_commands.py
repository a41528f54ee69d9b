import csv
import datetime as dt
import io
import json
import subprocess
import sys

import pytest

from siftwell.api.searching import collect, search
from siftwell.cli import main
from siftwell.errors import InputError, SiftwellError
from tests.support.searching import entry, searxng_reply
from tests.support.server import Response, Server

# Eight web results and five papers, with four duplicates and two to filter.
EXAMPLE = [
    entry("https://noaa.gov/tides", "What causes tides?", "The moon's gravity lifts the oceans.", "google"),
    entry("https://a.example/spring", "Spring tides explained for coastal sailors", "Twice a month.", "google"),
    entry("https://b.example/bay", "Fundy", "The bay has the greatest range on Earth, at sixteen metres.", "google"),
    entry("https://spam.example/x", "Tides and your horoscope", "Read your future.", "google"),
    entry("http://www.noaa.gov/tides/?utm_source=x", "Tides", "Gravity.", "naver"),
    entry("https://c.example/1", "Spring tides explained for coastal sailors - C", "When they come.", "naver"),
    entry("https://d.example/2", "A record", "The bay has the greatest range on Earth, at sixteen metres ...", "naver"),
    entry("https://e.example/tables", "Reading a table", "Heights are given above chart datum.", "naver"),
    entry("https://doi.org/10.1/A", "Tidal friction", "Days grow longer.", "crossref", published_date="2026"),
    entry("https://dx.doi.org/10.1/a", "Tidal friction", "", "openalex"),
    entry("https://doi.org/10.1/b", "Internal waves", "They mix the deep sea.", "crossref"),
    entry("https://doi.org/10.1/c", "Turbines", "Power from the current.", "crossref"),
    entry(None, "A paper without a link", "Lost.", "crossref"),
]


@pytest.fixture
def siftwell(capsys, monkeypatch, tmp_path):
    """The command, run in this process and in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["siftwell", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return subprocess.CompletedProcess(arguments, ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def example(tmp_path):
    path = tmp_path / "results.json"
    path.write_text(json.dumps(EXAMPLE))
    return path


def test_the_collection(siftwell, example):
    arguments = ("--type", "paper", "--results", example, "--block-domain", "spam.example", "--format", "json")
    collection = json.loads(siftwell("collect", "tides", *arguments).stdout)
    results = collection["results"]
    scores = [result["trust_score"] for result in results]
    assert collection["summary"] == {
        "total_found": 13,
        "after_dedup": 9,
        "after_filter": 7,
        "trust_score_range": {"min": min(scores), "max": max(scores)},
    }
    assert scores == sorted(scores, reverse=True)
    assert collection["collection_id"] != collection["search_id"]
    assert collection["target_type"] == "paper"
    assert dt.datetime.fromisoformat(collection["collection_timestamp"]).utcoffset() == dt.timedelta(0)
    assert [dropped["reason"] for dropped in collection["dropped"]] == ["blocked domain: spam.example", "no URL"]
    assert len({result["result_id"] for result in results}) == 7

    official = next(result for result in results if "noaa" in result["url"])
    assert official["best_snippet"] == official["snippet"] == "The moon's gravity lifts the oceans."
    assert (official["source_count"], official["published_date"], official["relevance"]) == (2, None, 1.0)
    assert [[hit[name] for name in ("source", "url", "domain", "trust_level")] for hit in official["sources"]] == [
        ["google", "https://noaa.gov/tides", "noaa.gov", "high"],
        ["naver", "http://www.noaa.gov/tides/?utm_source=x", "noaa.gov", "high"],
    ]


def test_explain_and_a_flag_adds_to_the_saved_blocks(siftwell, example, home):
    (home / "siftwell.toml").write_text('block_domains = ["spam.example"]')
    shown = siftwell("collect", "tides", "--results", example, "--explain", "--block-domain", "e.example").stdout
    for words in (
        "google: rank 1, 50% of the fused score",
        "merged (same URL): http://www.noaa.gov/tides/?utm_source=x",
        "merged (title 100% alike): https://c.example/1",
        "trust: source count 0.64, authority 0.90, recency 0.50, consistency",
        "https://spam.example/x: blocked domain",
        "https://e.example/tables: blocked domain",
        "A paper without a link: no URL",
    ):
        assert words in shown


def test_csv_and_the_terminal_keep_text_as_text(siftwell, tmp_path):
    titles = ["=1+1", "+3", " -4", "@SUM(A1)", "\t=5", 'a;"=1', "\x1b[2J[bold]조수"]
    path = tmp_path / "results.json"
    path.write_text(json.dumps([entry(f"https://{at}.example/", title, "=2") for at, title in enumerate(titles)]))
    written = siftwell("collect", "tides", "--results", path, "--format", "csv").stdout
    rows = list(csv.DictReader(io.StringIO(written.removeprefix("\ufeff"))))
    assert {row["title"] for row in rows} == {"'=1+1", "'+3", "'-4", "'@SUM(A1)", "'=5", "a;'\"=1", "[2J[bold]조수"}
    assert {row["best_snippet"] for row in rows} == {"'=2"}
    assert "\x1b" not in siftwell("collect", "tides", "--results", path).stdout


def test_when_every_source_fails(siftwell):
    with Server({"/a/search": Response("", 403), "/b/html/": Response("", 202)}) as server:
        sources = [f"searxng={server.url('/a')}", f"duckduckgo={server.url('/b')}"]
        done = siftwell("search", "tides", "--source", sources[0], "--source", sources[1])
        with pytest.raises(SiftwellError, match="Every source failed"):
            collect("tides", sources=sources)
    assert (done.returncode, done.stdout) == (1, "")
    assert "search.formats" in done.stderr and "duckduckgo: blocked" in done.stderr
    assert len(server.requests) == 4


def test_no_results_is_an_answer(siftwell):
    with Server({"/search": searxng_reply()}) as server:
        done = siftwell("search", "tides", "--source", f"searxng={server.url()}")
    assert done.returncode == 0
    assert "No results." in done.stdout and "searxng: empty" in done.stdout


def test_a_run_for_each_source(siftwell, tmp_path):
    (tmp_path / "questions.jsonl").write_text('{"id": "q 1", "text": "tides"}\n{"id": "q2", "text": "moons"}\n')
    with Server({"/a/search": searxng_reply("x", "y", "x"), "/b/search": searxng_reply("y", "z")}) as server:
        arguments = ["search", "--questions", "questions.jsonl"]
        arguments += ["--source", f"searxng={server.url('/a')}", "--source", f"searxng={server.url('/b')}"]
        fused = siftwell(*arguments, "--format", "trec").stdout
        lines = siftwell(*arguments, "--format", "json").stdout.splitlines()
    assert [json.loads(line)["id"] for line in lines] == ["q 1", "q2"]
    assert fused.splitlines()[:2] == ["q%201 Q0 https://y.example/ 1 3 fused", "q%201 Q0 https://x.example/ 2 2 fused"]
    assert (tmp_path / "siftwell-runs/searxng.run").read_text().splitlines()[2:] == [
        "q2 Q0 https://x.example/ 1 2 searxng",
        "q2 Q0 https://y.example/ 2 1 searxng",
    ]
    assert "https://z.example/ 2 1 searxng.2" in (tmp_path / "siftwell-runs/searxng.2.run").read_text()


@pytest.fixture
def notes(tmp_path):
    folder = tmp_path / "notes"
    folder.mkdir()
    (folder / "tides.md").write_text("# Tides\n\nThe moon pulls the oceans, which rise and fall twice a day.\n")
    (folder / "bread.md").write_text("# Bread\n\nKnead the dough and let it rest for an hour before baking.\n")
    (folder / "photo.xyz").write_bytes(b"\0")
    return folder


def test_a_folder_beside_the_web(notes):
    with Server({"/search": searxng_reply("tides")}) as server:
        listing = search("tides", within=[notes], sources=[f"searxng={server.url()}"])
    assert {result["doc_id"] for result in listing["results"][:2]} == {
        str(notes / "tides.md"),
        "https://tides.example/",
    }
    assert any(".xyz" in note for note in listing["notes"])


def test_searching_loads_nothing_that_only_the_web_needs():
    code = """
import datetime, sys, siftwell.searching
from siftwell.records.results import *
from siftwell.results.pipeline import Pipeline, SearchSettings
reply = Reply((Hit("a", "file:///a", doc_id="a"), Hit("a", "file:///b", doc_id="b")))
assert Pipeline(SearchSettings()).run(Query("a"), [Outcome("a", "a", "ok", reply)], datetime.date.today()).results
print(*{"ddgs", "dateparser", "tldextract", "httpx2"} & sys.modules.keys())
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""


@pytest.mark.parametrize(
    "call",
    [
        {"query": " "},
        {"query": "x" * 10_001},
        {"type": "video"},
        {"search_language": "Korean"},
        {"time_range": "decade"},
        {"trust_weights": [1, 1, 0, 0, 0]},
        {"source_rates": ["arxiv=fast"]},
        {"block_domains": ["not a domain"]},
    ],
)
def test_wrong_calls(call):
    with pytest.raises(InputError):
        collect(**{"query": "tides", "results": []} | call)


def test_doctor_says_what_to_do_about_each_failure(siftwell, notes, monkeypatch):
    monkeypatch.delenv("SERPER_API_KEY", raising=False)
    for name, value in (("ENTAILER", "/no/model"), ("BROWSER", "off"), ("LLM_RETRIES", "0")):
        monkeypatch.setenv(f"SIFTWELL_{name}", value)
    with Server({"/good/search": searxng_reply("python"), "/html/search": Response("", 403)}) as server:
        sources = [f"searxng={server.url('/good')}", f"searxng={server.url('/html')}", f"serper={server.url()}"]
        with Server() as gone:
            arguments = ["--llm", "ollama:small", "--llm-url", gone.url(), "--in", notes, "--in", notes / "missing"]
        done = siftwell("doctor", *arguments, *(f"--source={source}" for source in sources), "--format", "json")
    outcomes = {check["name"]: (check["status"], check["detail"]) for check in json.loads(done.stdout)["checks"]}
    for name, status, words in [
        ("store", "ok", "siftwell.db"),
        ("source searxng", "ok", "1 result in"),
        ("source searxng.2", "failed", "search.formats"),
        ("source serper", "failed", "SIFTWELL_SERPER_KEY"),
        (f"folder {notes}", "ok", ".xyz"),
        (f"folder {notes / 'missing'}", "failed", "Check the path"),
        ("model reranker", "ok", "ms-marco"),
        ("model entailer", "failed", "set `entailer`"),
        ("browser", "warning", "off"),
        ("language model ollama:small", "failed", "--llm-url"),
    ]:
        assert outcomes[name][0] == status and words in outcomes[name][1], outcomes[name]


def test_doctor_passes_over_the_cache_and_exits_with_its_finding(siftwell, monkeypatch):
    monkeypatch.setenv("SIFTWELL_BROWSER", "off")
    with Server({"/search": searxng_reply("python")}) as server:
        arguments = ("doctor", "--no-models", "--source", f"searxng={server.url()}")
        assert siftwell(*arguments).returncode == 0
        server.routes["/search"] = Response("", 429)
        done = siftwell(*arguments)
    assert done.returncode == 1
    assert "failed   source searxng: over quota" in done.stdout


def test_a_language_may_be_given_as_a_locale(siftwell):
    with Server({"/search": searxng_reply()}) as server:
        for language in ("KO", "ko-KR", "ko_KR.UTF-8"):
            siftwell("search", "tides", "--source", f"searxng={server.url()}", "--language", language)
    assert [request.query["language"] for request in server.requests] == ["ko"] * 3


def test_a_wrong_option_is_refused_before_any_source_is_asked(siftwell, example):
    with Server() as server:
        for options, words in (
            (("--format", "trec", "--runs", example), "is a file"),
            (("--limit", "0"), "--limit"),
            (("--source", f"default={server.url()}"), "takes no address"),
        ):
            done = siftwell("search", "tides", "--source", f"searxng={server.url()}", *options)
            assert done.returncode == 2 and words in done.stderr
    assert not server.requests


def test_a_search_in_which_one_source_fails_and_the_other_is_empty_is_called_incomplete(siftwell):
    with Server({"/empty/search": searxng_reply(), "/shut/search": Response("No", 403)}) as server:
        empty, shut = (f"--source=searxng={server.url(path)}" for path in ("/empty", "/shut"))
        assert "Search incomplete" in siftwell("ask", "What causes tides?", empty, shut).stdout
        assert "Not found" in siftwell("ask", "What causes tides?", empty).stdout
