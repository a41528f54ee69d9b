"""`mediawiki`, `wikipedia` and `searxng` against the real programs."""

import pytest

import siftwell
from siftwell.records.results import Query
from tests.support import wiki as servers
from tests.support.searching import run_searches

pytestmark = [
    pytest.mark.xdist_group("wiki"),
    pytest.mark.skipif(
        not servers.has_mediawiki(), reason="Debian's mediawiki, php-cli and php-sqlite3 are not installed"
    ),
]

PAGES = {
    "Gull Rock Lighthouse": """The '''Gull Rock Lighthouse''' stands at the mouth of [[Port Ellery|the harbour]].
== History ==
It was first lit in 1874, after two colliers were lost on the reef in one winter. Its last keeper left in 1989.
== Light ==
The lamp of the Gull Rock Lighthouse can be seen for 23 nautical miles in clear weather.
{| class="wikitable"
! Part !! Height
|-
| Tower || 31 m
|}""",
    "United States": "The population of the US was 331 million at the census of 2020.",
    "Population": "A population is all the members of one species that live in a place.",
    "Tides & C++/Tables?": "The harbour office computes its tide tables with a program that the pilots wrote.",
    "भारत": "भारत की जनसंख्या एक अरब से अधिक है",
}


@pytest.fixture(scope="module")
def wiki(tmp_path_factory):
    with servers.mediawiki(tmp_path_factory.mktemp("wiki"), PAGES) as address:
        yield address


@pytest.fixture(scope="module")
def searx(tmp_path_factory, wiki):
    if not servers.has_searx():
        pytest.skip("Debian's searx is not installed")
    with servers.searx(tmp_path_factory.mktemp("searx"), wiki) as address:
        yield address


def found_by(source, query):
    (found,) = run_searches([source], query, search_seconds=120)
    assert not found.problems
    return found


@pytest.mark.parametrize("path", ["", "/w/api.php", "/wiki/Main_Page", "/w/index.php?title=Population"])
def test_any_address_of_a_wiki_will_do(wiki, path):
    (result,) = found_by(f"mediawiki={wiki}{path}", "When was the lighthouse first lit?").results
    assert (result.url, result.title) == (f"{wiki}/wiki/Gull_Rock_Lighthouse", "Gull Rock Lighthouse")
    assert result.best_snippet and "<span" not in result.best_snippet and "'''" not in result.best_snippet


@pytest.mark.parametrize("name", ["mediawiki", "wikipedia"])
@pytest.mark.parametrize(
    ("query", "title"),
    [
        (Query("What is the population of the US?"), "United States"),
        (Query("भारत की जनसंख्या कितनी है?", language="hi"), "भारत"),
        (Query("Hi! Could you tell me who painted the Gull Rock Lighthouse?"), "Gull Rock Lighthouse"),
    ],
)
def test_a_question_keeps_its_subject(wiki, name, query, title):
    assert [result.title for result in found_by(f"{name}={wiki}", query).results] == [title]


def test_a_wiki_that_has_nothing_is_empty(wiki):
    assert found_by(f"mediawiki={wiki}", "volcanoes").outcomes[0].status == "empty"


def test_a_private_wikis_pages_are_read_only_by_those_who_name_it(wiki):
    (result,) = found_by(f"mediawiki={wiki}", "tide tables").results
    page = siftwell.read(result.url, sources=[f"mediawiki={wiki}"])
    assert (page.title, page.work.venue, page.work.license) == ("Tides & C++/Tables?", "Harbour Wiki", "CC BY-SA 4.0")
    assert page.text.endswith(PAGES[page.title])
    with pytest.raises(siftwell.SiftwellError, match="private or local"):
        siftwell.read(result.url)
    with pytest.raises(siftwell.SiftwellError, match="the page is gone"):
        siftwell.read(f"{wiki}/wiki/Volcano", sources=[f"mediawiki={wiki}"])


def test_a_question_is_answered_from_a_wiki_under_its_heading(wiki):
    report = siftwell.ask("How far can the lamp of the Gull Rock Lighthouse be seen?", sources=[f"mediawiki={wiki}"])
    citation = next(one for statement in report.answer for one in statement.citations if "23 nautical" in one.quote)
    assert (citation.anchor, report.problems) == ("Light", ())
    assert siftwell.verify(report.run_id, live=True).ok


def test_searx_is_asked_again_with_keywords_when_its_engine_wants_every_word(searx, wiki):
    found = found_by(f"searxng={searx}", "Could you tell me about the colliers, please?")
    assert [result.url for result in found.results] == [f"{wiki}/wiki/Gull_Rock_Lighthouse"]
    assert (found.outcomes[0].reply.query, found.results[0].families) == ("colliers", ("harbour",))


def test_searx_takes_no_command_from_a_query(searx):
    assert found_by(f"searxng={searx}", "!!ddg :fr colliers").outcomes[0].status in ("ok", "empty")
    assert found_by(f"searxng={searx}", Query("volcanoes", language="zxx")).outcomes[0].status == "empty"


def test_a_question_is_answered_through_searx(searx):
    report = siftwell.ask(
        "When was the Gull Rock Lighthouse first lit?", sources=[f"searxng={searx}"], allow_private=True
    )
    assert any("1874" in statement.text for statement in report.answer)
    assert report.sources[0].via == "http"
