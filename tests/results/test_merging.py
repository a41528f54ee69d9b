import runpy
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.searching import entry, merge

STORY = "The city council voted on Tuesday to rebuild the harbour bridge after engineers found cracks in its piers."
OTHER = "Commuters face long detours next spring while workers replace ageing steel."
KOREAN = "삼성전자가 올해 3분기 반도체 부문에서 시장 예상을 웃도는 실적을 거두었다고 밝혔다"
CHINESE = "国家统计局今天发布的数据显示，今年前三季度国内生产总值同比增长5.2%，经济持续恢复向好"


def count(*pages, query="something", host=None):
    entries = [entry(f"https://{host or f'site{at}.example'}/{at}", *page) for at, page in enumerate(pages)]
    forwards, backwards = (merge(order, query).after_dedup for order in (entries, entries[::-1]))
    assert forwards == backwards
    return forwards


@pytest.mark.parametrize("host", [None, "one.example"])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Council votes to rebuild harbour bridge", "Council Votes To Rebuild Harbour Bridge!"),
        ("Council votes to rebuild harbour bridge", "Council votes to rebuild the harbour bridge | Daily Courier"),
        ("Council votes to rebuild harbour bridge after cracks", "Council votes to rebuild harbour bri..."),
        ("[PDF] Council votes to rebuild harbour bridge", "Council votes to rebuild harbour bridges"),
        (
            "Scientists discover new species of frog in Amazon basin",
            "Scientists find new species of frog in Amazon basin",
        ),
        ("Python 3.12 release notes for extension authors", "Python 3.12 Release Notes for Extension Authors"),
        ("Python Programming Course for Complete Beginners", "Python Programming Course for Beginners"),
        (
            "Learning Rust Ownership and Borrowing Rules: A Guide",
            "Learning Rust Ownership and Borrowing Rules: Tutorial",
        ),
        ("파이썬 웹 프레임워크 비교 가이드", "파이썬 웹프레임워크 비교 가이드 : 네이버 블로그"),
        ("삼성전자, 차세대 반도체 양산 계획 발표", "삼성전자 차세대 반도체 양산 계획 공개"),
        ("国家统计局发布前三季度经济数据", "国家统计局发布前三季度经济数据_新华网"),
        ("国家统计局发布前三季度经济数据", "国家统计局今日发布前三季度的经济数据"),
    ],
)
def test_titles_that_merge(first, second, host):
    assert count((first, STORY), (second, OTHER), host=host) == 1


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (STORY, f"Mar 5, 2024 — {STORY}"),
        (STORY, "... voted on Tuesday to rebuild the harbour bridge after engineers found ..."),
        (STORY, STORY.replace("found", "discovered").replace("rebuild", "replace")),
        (KOREAN, KOREAN.replace("밝혔다", "전했다")),
        (CHINESE, CHINESE.replace("今天", "今日").replace("持续", "继续")),
    ],
)
def test_snippets_that_merge(first, second):
    assert count(("Local decision", first), ("What happened this week", second)) == 1


@pytest.mark.parametrize("snippets", [("", ""), (STORY, STORY), (STORY, OTHER)], ids=["none", "same", "other"])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Python 3.12 release notes", "Python 3.13 release notes"),
        ("Python 3.1 release notes", "Python 3.12 release notes"),
        ("Python release notes - 3.12", "Python release notes - 3.13"),
        ("Learning to sail the open sea, part II", "Learning to sail the open sea, part III"),
        ("Why coffee is good for your heart", "Why coffee is not good for your heart"),
        ("New vaccine does prevent severe illness", "New vaccine doesn't prevent severe illness"),
        ("Tap water in the old town is safe to drink", "Tap water in the old town is unsafe to drink"),
        ("Stocks rise after central bank interest decision", "Stocks fall after central bank interest decision"),
        ("How to install PostgreSQL server on Ubuntu", "How to install PostgreSQL server on Debian"),
        ("Apple reports record quarterly revenue growth", "Google reports record quarterly revenue growth"),
        ("Austria raises its minimum wage for workers", "Australia raises its minimum wage for workers"),
        ("Memory management in C++ for beginners", "Memory management in C# for beginners"),
        ("Health benefits of vitamin A for older adults", "Health benefits of vitamin D for older adults"),
        ("Cheap direct flights from London to Paris", "Cheap direct flights from Paris to London"),
        ("How To Install PostgreSQL Server On Ubuntu", "How To Install PostgreSQL Server On Debian"),
        ("Population Trends In Rural Virginia Counties", "Population Trends In Rural West Virginia Counties"),
        ("파이썬 3.12 릴리스 노트 정리", "파이썬 3.13 릴리스 노트 정리"),
        ("삼성전자 3분기 영업이익 실적 발표", "현대차 3분기 영업이익 실적 발표"),
        ("커피는 심장 건강에 좋다는 연구 결과", "커피는 심장 건강에 안 좋다는 연구 결과"),
        ("국내 주요 제조기업 올해 영업이익 크게 증가", "국내 주요 제조기업 올해 영업이익 크게 감소"),
        ("外交部长率代表团今天正式访问法国", "外交部长率代表团今天正式访问巴西"),
        ("Python 3.12 release notes", "What is new in the interpreter with 3.13"),
        ("Garlic cures seasonal colds overnight", "Garlic cures seasonal colds overnight - Debunked"),
        ("北京今日天气预报及空气质量指数", "上海今日天气预报及空气质量指数"),
        ("研究表明喝咖啡会影响睡眠质量", "研究表明喝咖啡不会影响睡眠质量"),
    ],
)
def test_titles_that_differ_never_merge(first, second, snippets):
    assert count((first, snippets[0]), (second, snippets[1])) == 2


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("Home", STORY), ("Home", OTHER)),
        (("Home", ""), ("Home", "")),
        (("Frequently Asked Questions", STORY), ("Frequently Asked Questions", OTHER)),
        (("홈페이지", STORY), ("홈페이지", OTHER)),
        (("Jaguar", "A large cat of the Americas."), ("Jaguar", "Luxury cars since 1935.")),
        (("Tides", ""), ("Moons", "")),
        (("", ""), ("", "")),
        (("Tides", "No description available."), ("Moons", "No description available.")),
        (("Setup guide - Linux", STORY), ("Setup guide - Windows", OTHER)),
        (("Apple iPhone 15 camera test results", STORY), ("Apple iPhone 15 Pro camera test results", OTHER)),
        (("Apple iPhone 15 camera test results", STORY), ("Apple iPhone 15 Pro camera test results", STORY)),
        (("Harbour plan", STORY), ("Bridge vote", STORY.replace("Tuesday", "Friday"))),
        (("Harbour plan", STORY), ("Bridge vote", STORY.replace("to rebuild", "not to rebuild"))),
        (("Growth", CHINESE), ("Economy", CHINESE.replace("5.2", "4.9"))),
        (("실적", KOREAN), ("소식", KOREAN.replace("삼성전자가", "하이닉스가"))),
        (
            ("Acme announces record quarterly results", "Revenue rose by 5 percent on strong demand in Europe."),
            ("Acme announces record quarterly results", "Revenue rose by 12 percent on strong demand in Europe."),
        ),
    ],
)
def test_results_that_stay_apart(first, second):
    assert count(first, second, query="jaguar") == 2


def test_a_sites_own_description_merges_nothing():
    assert count(("Opening hours", STORY), ("Jobs", STORY), host="one.example") == 2


def test_no_chain_of_near_matches():
    words = [letter * 6 for letter in "abcdefghijklmno"]
    pages = [entry(f"https://{start}.example/", "", " ".join(words[start : start + 9])) for start in (0, 2, 4, 6)]
    groups = [{hit.url[8] for hit in result.hits} for result in merge(pages).results]
    assert groups == [{"0", "2"}, {"4", "6"}]


def test_a_vague_result_does_not_join_two_that_differ():
    titles = ("Upgrading the database server", "Upgrading the database server 15", "Upgrading the database server 16")
    found = merge([entry(f"https://{at}.example/", title, STORY) for at, title in enumerate(titles)])
    assert not any({"1", "2"} <= {hit.url[8] for hit in result.hits} for result in found.results)


def test_the_merged_result_keeps_everything():
    (result,) = merge(
        [
            entry("https://blog.example/a%26b/", "Council votes to rebuild harbour bridge", "Short.", "google"),
            entry(
                "https://city.gov/news/", "Council votes to rebuild harbour bridge", STORY, "naver", date="2026-02-01"
            ),
            entry("http://blog.example/a%26b", "", "", "mojeek", date="2025-12-30"),
        ]
    ).results
    assert [hit.url for hit in result.hits] == [
        "https://city.gov/news/",
        "https://blog.example/a%26b/",
        "http://blog.example/a%26b",
    ]
    assert [placement.merged_by for placement in result.placements] == ["", "title 100% alike", "same URL"]
    assert (result.best_snippet, result.source_count, str(result.published)) == (STORY, 3, "2025-12-30")


def test_many_reprints_are_one_result():
    pages = [
        entry(f"https://{at}.example/", f"Council votes to rebuild harbour bridge - Post {chr(65 + at % 26)}", STORY)
        for at in range(300)
    ]
    assert merge(pages).after_dedup == 1


texts = st.text() | st.lists(st.sampled_from(["a", "Not", "3.1", " - ", "...", "|", "海", "<b>", "bridge "])).map(
    "".join
)


@given(
    st.lists(st.tuples(texts | st.sampled_from(["https://a.example/", "http://b.example"]), texts, texts), max_size=8)
)
def test_every_result_is_kept_or_dropped_with_a_reason(pages):
    found = merge([entry(*page) for page in pages], min_trust=0)
    accounted = {hit.url for result in found.results for hit in result.hits} | {gone.url for gone in found.dropped}
    assert accounted == {hit.url for outcome in found.outcomes for hit in outcome.reply.hits}
    assert all(0 <= part <= 1 for result in found.results for part in (result.relevance, *result.trust.parts.values()))


def test_real_results(shared_data):
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "merging.py"))
    right, rejoined = benchmark["measure"](shared_data / "ambient", benchmark["merged_by_siftwell"], planted_in=3)
    planted = sum(rejoined.values(), Counter())
    assert right.total() > 50 and right[True] / right.total() >= 0.95
    assert planted[True] / planted.total() >= 0.90
