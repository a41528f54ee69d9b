import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftwell.research import formulas
from siftwell.settings.research import ResearchSettings

TARGET, STRICT = ResearchSettings(), ResearchSettings(stop="strict")
shares = st.floats(0, 1)


def held(coverages, covered_share=1.0, mean_relevance=80, seconds=10, domains=5):
    return formulas.criteria(
        coverages=coverages,
        covered_share=covered_share,
        mean_relevance=mean_relevance,
        seconds=seconds,
        domains=domains,
        settings=TARGET,
    )


def test_four_of_six_aspects_with_a_mean_of_78_cover_72_3():
    assert round(formulas.coverage(6, [70, 86, 78, 78]), 1) == 72.3


def test_nothing_covered_is_no_coverage():
    assert formulas.coverage(3, []) == 0


def test_target_goes_on_at_72_and_stops_at_85():
    assert formulas.rule_met([72], held([72]), True, TARGET) is None
    assert formulas.rule_met([72, 85], held([72, 85]), True, TARGET) == "target_reached"


def test_target_waits_until_each_missing_aspect_was_searched_for():
    assert formulas.rule_met([85], held([85]), False, TARGET) is None


def test_strict_stops_early_only_above_90_in_round_one():
    assert formulas.rule_met([90], held([90]), True, STRICT) is None
    assert formulas.rule_met([91], held([91]), True, STRICT) == "target_reached"
    assert formulas.rule_met([70, 95], held([70, 95]), True, STRICT) is None
    assert formulas.rule_met([83, 85], held([83, 85]), True, STRICT) == "criteria_met"


@pytest.mark.parametrize(
    ("criterion", "change"),
    [
        ("coverage", {"coverages": [78, 79.9]}),
        ("coverage", {"covered_share": 0.75}),
        ("relevance", {"mean_relevance": 74.9}),
        ("stability", {"coverages": [80, 85]}),
        ("time", {"seconds": 180}),
        ("diversity", {"domains": 4}),
    ],
)
def test_each_criterion_fails_alone(criterion, change):
    arguments = {"coverages": [83, 85]} | change
    criteria = held(**arguments)
    assert [name for name, holds in vars(criteria).items() if not holds] == [criterion]
    assert formulas.rule_met(arguments["coverages"], criteria, True, STRICT) is None


def test_84_95_is_shown_as_85_and_high():
    quality = formulas.quality({"coverage": 85, "relevance": 82, "diversity": 88, "recency": 90, "authority": 80})
    assert (quality.score, quality.band) == (85.0, "high")


def test_a_part_that_does_not_apply_scales_the_others_up():
    quality = formulas.quality({"coverage": 90, "relevance": 80, "authority": 50})
    assert quality.score == round((35 * 90 + 25 * 80 + 10 * 50) / 70, 1)
    assert list(quality.parts) == ["coverage", "relevance", "authority"]


@pytest.mark.parametrize(
    ("score", "band"), [(49.9, "low"), (50, "medium"), (70, "good"), (84.9, "good"), (94.9, "high"), (95, "excellent")]
)
def test_bands(score, band):
    assert formulas.quality({"coverage": score}).band == band


def test_diversity_counts_domains_and_is_lowered_by_repeats():
    assert formulas.diversity(list("abcde"), 5) == 100
    assert formulas.diversity(list("ab"), 5) == 40
    assert formulas.diversity(list("aaaaabcde"), 5) < formulas.diversity(list("aabcde"), 5) < 100


@given(st.floats(0, 0.39), st.floats(0, 0.39), shares)
def test_standing_never_lifts_an_off_topic_page_to_40(addresses, covers, standing):
    assert sum(vars(formulas.relevance_parts(addresses, covers, standing)).values()) < formulas.RELEVANT


@given(shares, shares, shares)
def test_the_parts_of_relevance_keep_their_ranges(addresses, covers, standing):
    parts = formulas.relevance_parts(addresses, covers, standing)
    assert 0 <= parts.addresses <= 30 and 0 <= parts.covers <= 40 and 0 <= parts.standing <= 30 + 1e-9
