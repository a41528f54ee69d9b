import json

import pytest

from siftwell.api.checking import check, check_report
from siftwell.checking.claims import read_claims
from siftwell.errors import InputError, SiftwellError
from tests.support.cli import siftwell
from tests.support.server import Response, Server

FACT = "The Orla Bridge is 450 metres long."
REWORDED, WRONG = "The Orla Bridge has a length of 450 metres.", "The Orla Bridge is 540 metres long."
HISTORY = (
    "The crossing was planned after the flood, when the old ferry could no longer carry the town's growing traffic. "
    "Work went on for four years, and the steel came by barge from the mills further up the river."
)


def page(fact):
    return f"<html><title>The crossing</title><body><article><p>{fact}</p><p>{HISTORY}</p></article></body></html>"


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("SIFTWELL_BROWSER", "off")
    monkeypatch.setenv("SIFTWELL_REQUESTS_PER_SECOND", "1000")
    with Server({"/bridge": page(FACT), "/other": page(WRONG)}) as server:
        yield server


def test_a_file_of_claims_gives_a_json_line_each(tmp_path):
    rows = [
        {"id": 7, "claim": REWORDED, "evidence": [HISTORY, FACT]},
        {"id": "b", "claim": WRONG, "evidence": FACT},
        {"claim": FACT, "evidence": []},
    ]
    (tmp_path / "claims.jsonl").write_text("\n\n".join(map(json.dumps, rows)))
    done = siftwell("check", "--claims", tmp_path / "claims.jsonl")
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(line["id"], line["verdict"], line["quotes"]) for line in lines] == [
        (7, "supported", [FACT]),
        ("b", "contradicted", [FACT]),
        ("3", "unsupported", []),
    ]
    assert 1 >= lines[0]["support"] > 0.5 > lines[1]["support"] > lines[2]["support"] == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no claims"),
        ('{"claim": "a"}\n{"claim": ', "line 2 is not JSON"),
        ('{"text": "a"}', "line 1 has no `claim`"),
        ('{"claim": "a", "evidence": {"1": []}}', "not a list of texts"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, content, message):
    (tmp_path / "claims.jsonl").write_text(content)
    with pytest.raises(InputError, match=message):
        read_claims(tmp_path / "claims.jsonl")


def test_claims_without_evidence_are_not_sent_to_the_web_unasked(tmp_path):
    (tmp_path / "claims.jsonl").write_text(json.dumps({"claim": FACT, "evidense": [FACT]}))
    done = siftwell("check", "--claims", tmp_path / "claims.jsonl")
    assert done.returncode == 2 and "line 1 has no `evidence`" in done.stderr


def test_a_claim_against_a_folder(tmp_path):
    (tmp_path / "bridge.md").write_text(f"# The crossing\n\n{FACT} {HISTORY}")
    checked = check(REWORDED, within=[tmp_path])
    assert (checked.verdict, checked.quotes) == ("supported", (FACT,))
    assert checked.sources[0].url.endswith("bridge.md")


def test_a_search_shows_the_source_that_says_otherwise(site):
    results = [{"url": site.url(path), "title": path, "content": path} for path in ("/other", "/bridge", "/gone")]
    site.routes["/search"] = {"results": results}
    checked = check(REWORDED, sources=[f"searxng={site.url()}"], allow_private=True)
    assert [source.verdict for source in checked.sources] == ["supported", "contradicted"]
    assert checked.reasons == ("another source says otherwise",)
    assert [problem.where for problem in checked.problems] == [site.url("/gone")]


def test_a_failed_search_is_no_verdict(site):
    site.routes["/search"] = Response("", 500)
    with pytest.raises(SiftwellError, match="Every source failed"):
        check(FACT, sources=[f"searxng={site.url()}"])


def test_another_tool_s_report(site, tmp_path):
    secret = tmp_path / "secret.md"
    secret.write_text(FACT)
    sentences = [f"{REWORDED}[1]", f"{WRONG}[1]", f"{FACT}[2]", f"{FACT}[9]", f"{FACT} [1]({secret})", HISTORY[:110]]
    report = tmp_path / "report.md"
    report.write_text("\n\n".join([*sentences, f"[1]: {site.url('/bridge#top')}\n[2]: {site.url('/gone')}"]))
    result = check_report(report, allow_private=True)
    assert [one.verdict for one in result.sentences] == ["supported", "contradicted", *["unchecked"] * 3]
    assert result.counts["uncited"] == 1 and len(result.problems) == 3
    assert site.paths.count("/bridge") == 1

    done = siftwell("check", report, "--allow-private")
    assert "line 3: The Orla Bridge is 540" in done.stdout and f"> {FACT}" in done.stdout
    assert done.stdout.endswith("1 supported, 1 contradicted, 3 unchecked, 1 uncited\n")


def test_a_report_s_links_pass_the_address_guard(site, tmp_path):
    (tmp_path / "report.md").write_text(f"{FACT} [1]({site.url('/bridge')})")
    (sentence,) = check_report(tmp_path / "report.md").sentences
    assert sentence.verdict == "unchecked" and not site.requests
