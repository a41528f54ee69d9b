import json
from pathlib import Path

import pytest

from siftwell.checking.checker import Checker
from siftwell.checking.evidence import Evidence

PAGE = """The Orla Bridge opened on 3 May 1932. It is 450 metres long and carries four lanes.

Marta Venn designed the bridge for the city of Halden. Ivo Brandt built the town hall in 1910.

Trams do not cross the bridge. In 1988 Norvik acquired Stellan, the firm that maintains it."""


@pytest.fixture(scope="module")
def check(models):
    return lambda claim, *texts: Checker(models).check(claim, Evidence.of_texts(texts or [PAGE]))


@pytest.mark.parametrize(
    ("claim", "quoted"),
    [
        ("The Orla Bridge was opened in May 1932.", "opened on 3 May"),
        ("The Orla Bridge has 4 lanes.", "four lanes"),
        ("The bridge was designed by Marta Venn.", "Marta Venn"),
        ("No trams cross the bridge.", "Trams do not"),
        ("Stellan was bought by Norvik in 1988.", "Norvik acquired"),
    ],
)
def test_a_rewording_is_supported_by_quotes_from_the_page(check, claim, quoted):
    finding = check(claim)
    assert finding.verdict == "supported" and finding.support >= 0.5
    assert any(quoted in quote.text for quote in finding.quotes)
    assert all(quote.text in PAGE for quote in finding.quotes)


@pytest.mark.parametrize(
    "claim",
    [
        "The Orla Bridge opened on 3 May 1923.",
        "The Orla Bridge opened in 1910.",  # a year that the page gives for something else
        "The Orla Bridge is 450 kilometres long.",
        "Ivo Brandt designed the bridge for the city of Halden.",  # and a name
        "Trams cross the bridge.",
        "Marta Venn did not design the bridge.",
        "In 1988 Stellan acquired Norvik.",
        "The Orla Bridge opened on 3 May 1932. The Orla Bridge is 540 metres long.",
    ],
)
def test_one_change_is_a_contradiction_with_its_reason(check, claim):
    finding = check(claim)
    assert (finding.verdict, finding.support < 0.5) == ("contradicted", True)
    assert finding.reasons and finding.quotes


def test_an_addition_makes_a_claim_partial(check):
    assert check("Marta Venn designed the bridge for Halden and won a prize for it.").verdict == "partial"


@pytest.mark.parametrize("texts", [[PAGE], [""], [" ", "..."]])
def test_silence_is_no_support_and_quotes_nothing(check, texts):
    finding = check("Penguins moult once a year.", *texts)
    assert (finding.verdict, finding.quotes) == ("unsupported", ())


def test_a_negation_on_another_point_is_no_contradiction(check):
    other = "Quillon does not support joins of more than 64 tables."
    assert check("The Quillon developers plan to support it until 2050.", other).verdict == "unsupported"


def test_half_a_character_does_no_harm(check):
    assert check("Trams do not cross the bridge.\ud800", f"\udc00 {PAGE}").verdict == "supported"


def test_the_relevant_sentence_of_a_long_page_is_found(check):
    filler = " ".join(f"Ferry number {number} left the harbour on time." for number in range(5000))
    assert check("The bridge was designed by Marta Venn.", filler, PAGE, "x" * 20_000).verdict == "supported"


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("Il ponte di Orla è lungo 1.450 metri.", "supported"),
        ("La lunghezza del ponte di Orla è di 1450 metri.", "unchecked"),
        ("Il ponte di Orla non è lungo 1.450 metri.", "unchecked"),
        ("Il ponte di Orla è lungo 980 metri.", "unsupported"),
        ("I pinguini cambiano le piume una volta all'anno.", "unsupported"),
    ],
)
def test_another_language_is_never_passed_on_trust(claim, verdict):
    evidence = Evidence.of_texts(["Il ponte di Orla è lungo 1.450 metri. Fu aperto al traffico nel 1932."])
    assert Checker(models=None).check(claim, evidence).verdict == verdict


def test_a_sample_of_the_benchmark_keeps_its_rates(models):
    lines = (Path(__file__).parents[2] / "benchmarks/data/paraphrases.jsonl").read_text(encoding="utf-8").splitlines()
    passed = {"paraphrase": 0, "altered": 0}
    for case in map(json.loads, lines[::5]):
        evidence = Evidence.of_texts([case["paragraph"]], case["title"])
        for field in passed:
            passed[field] += Checker(models).check(case[field], evidence).verdict == "supported"
    assert passed["paraphrase"] >= 34 and passed["altered"] <= 2


@pytest.mark.parametrize(("claimed", "written"), [("1,500", "1500"), ("1200", "1,200"), ("25,000", "25000")])
def test_a_thousands_separator_changes_nothing(check, claimed, written):
    assert check(f"The ticket costs {claimed} euros.", f"The ticket costs {written} euros.").verdict == "supported"


@pytest.mark.parametrize("sentence", ["The kernel is written in {}.", "{} has classes and templates."])
@pytest.mark.parametrize(("claimed", "written"), [("C", "C++"), ("C++", "C"), ("C#", "C++")])
def test_names_that_differ_by_a_sign_are_other_names(check, sentence, claimed, written):
    assert check(sentence.format(claimed), sentence.format(written)).verdict != "supported"
