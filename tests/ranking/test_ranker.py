import datetime as dt

import pytest

import siftwell
from siftwell.ranking.keywords import TermCounts, bm25
from siftwell.ranking.labels import is_history, timeliness
from siftwell.ranking.ranker import Ranker
from siftwell.records.documents import Passage
from siftwell.records.results import Match, Query
from tests.support import town


def best_first(models, query, *matches):
    ranked = Ranker(models, pytest.fail).rank(Query(query), matches, TermCounts())
    return [found.passage.doc_id for found in ranked]


def test_a_word_that_the_collection_seldom_has_counts_for_more():
    passages = [Passage("a", "", "kiln door"), Passage("b", "", "glaze door")]
    kiln, glaze = bm25("kiln glaze", "en", passages, TermCounts(100, {"kiln": 60, "glaze": 2}))
    assert 0 < kiln < glaze


def test_the_named_partys_document_leads_over_a_better_worded_one(models):
    other = Passage("other", "Birchwood Ltd report", "The effective tax rate was 21% in the year.")
    named = Passage("named", "Alderney Ltd report", "Tax came to 19% of profit, which is the effective rate.")
    assert best_first(models, "What was Alderney's effective tax rate?", Match(other), Match(named))[0] == "named"


def test_an_old_entry_of_a_change_log_does_not_lead_unless_changes_are_asked_for(models):
    entry = Passage("log", "Change log", "By default, uploads are not compressed.", headings=("0.3 (2015-08-29)",))
    manual = Passage("manual", "Uploads", "They are compressed with lz4, unless you choose another method.")
    matches = Match(entry), Match(manual)
    assert best_first(models, "Are uploads compressed by default?", *matches)[0] == "manual"
    assert best_first(models, "Were uploads compressed by default in version 0.3?", *matches)[0] == "log"


def test_a_numbered_chapter_is_no_entry_of_a_log():
    assert not is_history(Passage("a", "Making changes", "Edit it.", headings=("2.1. Files",)), "how do I edit")


def test_a_year_in_the_query_counts_and_otherwise_the_newer_page():
    pages = [Match(Passage(str(year), "Shows", "Ten to see."), date=dt.date(year, 5, 1)) for year in (2020, 2026)]
    older, newer = timeliness("best shows", pages)
    assert older < 0.1 < newer and timeliness("best shows 2020", pages) == [1, 0]


def test_search_and_ask_put_the_same_passage_first_across_folders(tmp_path):
    pages = list(town.PAGES.items())
    folders = [town.write_notes(tmp_path / name, dict(part)) for name, part in (("a", pages[:2]), ("b", pages[2:]))]
    question = "How much is a return ticket?"
    first = siftwell.ask(question, within=folders).sources[0]
    listed = siftwell.search(question, within=folders)["results"]
    assert first.title == listed[0]["title"] == "Esk Valley Railway"


def test_the_entry_of_an_identifier_leads_over_those_of_longer_ones(models):
    longer = Passage("longer", "Settings", "The default is 9, in place of fan_speed.", headings=("night_fan_speed",))
    own = Passage("own", "Settings", "How fast it turns. The default is 4.", headings=("fan_speed (integer)",))
    assert best_first(models, "fan_speed default", Match(longer), Match(own))[0] == "own"
