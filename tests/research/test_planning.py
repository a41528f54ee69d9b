import asyncio
import datetime as dt

import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftwell.records.documents import Passage
from siftwell.research.embedded.names import identifiers, proper_names
from siftwell.research.embedded.parsing import shape_of
from siftwell.research.embedded.planner import EmbeddedPlanner
from siftwell.research.embedded.topics import heading_of


def plan(question, aspects=()):
    return asyncio.run(EmbeddedPlanner(lambda: dt.datetime(2026, 6, 1, tzinfo=dt.UTC)).plan(question, aspects))


def test_best_python_web_frameworks_2026():
    made = plan("best Python web frameworks 2026")
    strategy, parsed = made.strategy, made.strategy.parsed
    assert parsed.concepts == ("Python", "web frameworks", "2026", "best")
    assert vars(parsed.modifiers) == {
        "temporal": ("2026",), "spatial": (), "qualitative": ("best",), "domain": ("web frameworks",),
    }  # fmt: skip
    assert parsed.intentions == ("compare", "rank", "choose")
    assert 3 <= len(strategy.primary_terms) <= 5 and 2 <= len(strategy.secondary_angles) <= 3
    assert (strategy.quality_filters.time_range, strategy.quality_filters.timeless) == ("year", False)
    assert "code" in strategy.expected_types
    assert {probe.query.text for probe in made.probes} & set(strategy.secondary_angles)


def test_a_past_year_is_a_subject_and_sets_no_time_range():
    filters = plan("Who won the 1998 World Cup in France?").strategy.quality_filters
    assert (filters.time_range, filters.timeless) == (None, True)


@pytest.mark.parametrize(
    "question",
    [
        "Is a 2048-bit key enough?",
        "What listens on port 2049?",
        "What is the square root of 12026?",
        "How do I get today's date?",
        "How to select the latest row",
    ],
)
def test_a_number_or_a_task_that_only_looks_recent_sets_no_time_range(question):
    filters = plan(question).strategy.quality_filters
    assert (filters.time_range, filters.timeless) == (None, True)


@pytest.mark.parametrize(
    "question",
    [
        "How do I debug Python in VS Code?",
        "install vs code",
        "What did Brown vs. Board of Education decide?",
        "Who won Ali vs Frazier?",
    ],
)
def test_a_name_with_vs_in_it_is_no_comparison(question):
    assert plan(question).strategy.aspects == (question,)


def test_aspects_past_the_limit_are_named_as_left_out():
    made = plan(" vs ".join(f"tool{number}" for number in range(1, 23)))
    assert len(made.aspects) == 20
    assert made.problems[0].cause.endswith("tool21, tool22")


@pytest.mark.parametrize(
    ("question", "aspects"),
    [
        ("When should I use Redis vs Memcached?", ["Redis", "Memcached"]),
        ("tests vs code", ["tests", "code"]),
        ("Why was Postgres vs MySQL slower?", ["Postgres", "MySQL"]),
        ("VS Code vs Vim", ["VS Code", "Vim"]),
        ("How tall is Ben Nevis?", ["How tall is Ben Nevis?"]),
        ("tea vs coffee vs cocoa for breakfast", ["tea", "coffee", "cocoa"]),
        ("What is the difference between a lease and a licence?", ["a lease", "a licence"]),
        ("Which is older, Tower Bridge or the Forth Bridge?", ["Tower Bridge", "the Forth Bridge"]),
        ("Are Oslo and Bergen both capitals?", ["Oslo", "Bergen"]),
        ("Qual è la differenza tra apt e aptitude?", ["apt", "aptitude"]),
        ("apt和aptitude有什么区别？", ["apt", "aptitude"]),
        ("apt와 aptitude의 차이는 무엇인가요?", ["apt", "aptitude"]),
        ("Who built Tower Bridge, and when was it opened?", ["Who built Tower Bridge?", "When was it opened?"]),
        ("How do I start a kiln and read its log?", ["How do I start a kiln?", "How do I read its log?"]),
    ],
)
def test_aspects_are_the_questions_own_parts(question, aspects):
    assert list(plan(question).strategy.aspects) == aspects


def test_a_clause_is_searched_for_with_the_subject_that_it_points_to():
    assert "Tower Bridge" in plan("Who built Tower Bridge, and when was it opened?").aspects[1].query


def test_the_users_aspects_replace_the_planned_ones():
    made = plan("tea vs coffee", ("caffeine", "price"))
    assert made.strategy.aspects == ("caffeine", "price")
    assert [probe.aspect for probe in made.probes] == [None, "caffeine", "price"]


def test_names_and_identifiers():
    text = 'The Duke of Alba met J. R. Hartley in May at "the old mill". Then os.path.join() set max_depth and --force.'
    assert [name.text for name in proper_names(text)] == ["The Duke of Alba", "J. R. Hartley", "the old mill"]
    assert [name.text for name in identifiers(text)] == ["os.path.join", "max_depth", "--force"]


@pytest.mark.parametrize(
    ("title", "headings", "heading"),
    [
        ("Manual", ("14.4. Loading Data", "14.4.2. Use COPY"), "Use COPY"),
        ("Manual", ("3. Backups", "Overview"), "Backups"),
        ("Heat pumps | The Energy Blog", (), "Heat pumps"),
    ],
)
def test_a_topic_is_named_by_the_nearest_heading_that_says_something(title, headings, heading):
    assert heading_of(Passage("doc", title, "text", headings=headings)) == heading


WORDS = [
    "vs",
    "or",
    "and",
    "Which",
    "How do I",
    "both",
    "A",
    "Bee",
    ",",
    "?",
    ":",
    "(",
    '"',
    "'s",
    "区别",
    "difference between",
]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=12))
def test_any_question_gets_a_plan_with_named_aspects(words):
    question = " ".join(["x", *words][::-1])
    made = plan(question)
    assert made.probes[0].query.text == question
    assert made.aspects and all(aspect.name.strip() and aspect.query.strip() for aspect in made.aspects)
    assert len(shape_of(question).sides) != 1
