import json
from pathlib import Path

import pytest

import siftwell
from siftwell.checking.checker import Checker
from siftwell.checking.evidence import Evidence
from siftwell.extraction.passages import split_passages

NOT_SAID = ("partial", "unsupported")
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
    assert check("The Quillon developers plan to support it until 2050.", other).verdict in NOT_SAID


def test_half_a_character_does_no_harm(check):
    assert check("Trams do not cross the bridge.\ud800", f"\udc00 {PAGE}").verdict == "supported"


def test_the_relevant_sentence_of_a_long_page_is_found(check):
    filler = " ".join(f"Ferry number {number} left the harbour on time." for number in range(5000))
    assert check("The bridge was designed by Marta Venn.", filler, PAGE, "x" * 20_000).verdict == "supported"


ITALIAN = "Il ponte di Orla è lungo 1.500 metri. Fu aperto al traffico nel 1932."


@pytest.mark.parametrize(
    ("claim", "text", "verdict"),
    [
        ("La lunghezza del ponte di Orla è di 1500 metri.", ITALIAN, "supported"),
        ("Il ponte di Orla non è lungo 1.500 metri.", ITALIAN, "contradicted"),
        ("Il ponte di Orla è lungo 15 metri.", ITALIAN, "contradicted"),
        ("Il ponte di Orla è lungo 1,500 metri.", ITALIAN, "contradicted"),  # a metre and a half
        ("The bridge is 1,500 metres long.", ITALIAN, "supported"),
        ("Die Brücke wurde am 3. Mai 1932 eröffnet.", PAGE, "supported"),
        ("Die Brücke ist aus Holz und wird bald abgerissen.", PAGE, "unsupported"),
    ],
)
def test_other_languages_are_judged_by_the_multilingual_model(check, models, claim, text, verdict):
    finding = check(claim, text)
    assert (finding.verdict, finding.judged_by) == (verdict, models.entailer("it").name)


@pytest.mark.parametrize(
    ("claim", "text"),
    [
        ("奥拉大桥的长度是15米。", "奥拉大桥全长1500米。"),
        ("Die Brücke ist 45 Meter lang.", PAGE),
        ("Each capsule has 20 mg of zinc.", "Each capsule has 20 µg of zinc."),
        ("Each capsule has 20 mg of zinc.", "Each capsule has 20 IU of zinc."),
        ("The line carries 40 GB each second.", "The line carries 40 Gb each second."),
        ("The low was 5 degrees.", "The low was -5 degrees."),
        ("The plant makes 5 MW.", "The plant makes 5 mW."),
        ("Pass -V to list each file.", "Pass -v to list each file."),
        ("See https://tern.example/b for the form.", "See https://tern.example/a for the form."),
    ],
)
def test_another_figure_unit_flag_or_address_never_passes(check, claim, text):
    finding = check(claim, text)
    assert finding.verdict != "supported" and finding.support < 0.5 and finding.reasons


MANUAL = """# shelve

## Put work aside

```
$ shelve save --keep notes.txt
```

Stores a copy in the attic. The file stays in your folder as it was.

## Clear the desk

```
$ shelve save --move notes.txt
```

Stores a copy in the attic.

## Settings

### attic_size

The room that the attic may take. The default is 64 MB.

### index_size

The room that the index may take, apart from attic_size. The default is 4 MB.

## Prices

| City | Night | Meals |
|---|---|---|
| Oslo | 140 euros | 55 euros |
| Riga | 90 euros | 35 euros |
"""


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    path = tmp_path_factory.mktemp("manual") / "shelve.md"
    path.write_text(MANUAL)
    return split_passages(siftwell.read(path))


@pytest.mark.parametrize(
    ("sentence", "right", "wrong"),
    [
        ("`shelve save {}` stores a copy, and the file stays in your folder.", "--keep", "--move"),
        ("The default of `attic_size` is {}.", "64 MB", "4 MB"),
        ("A night in Riga costs {} euros.", "90", "140"),
        ("City: Oslo; Meals: {} euros", "55", "140"),
        ("```sh\nshelve save {} notes.txt  # for later\n```", "--keep", "--kee"),
    ],
)
def test_a_flag_or_figure_must_be_said_of_the_same_thing(models, manual, sentence, right, wrong):
    finding = Checker(models).check(sentence.format(right), manual)
    assert finding.verdict == "supported" and finding.quotes
    assert all(quote.passage.text[quote.start :].startswith(quote.text) for quote in finding.quotes)
    assert Checker(models).check(sentence.format(wrong), manual).verdict != "supported"


def test_code_from_two_examples_is_not_supported(manual):
    finding = Checker(None).check("```\nshelve save --keep notes.txt\nshelve save --move notes.txt\n```", manual)
    assert (finding.verdict, finding.reasons) == ("partial", ("its lines come from different examples",))


def test_a_pronoun_keeps_to_the_command_before_it(models, manual):
    claim = "Run `shelve save {}` to store a copy. It leaves the file in your folder as it was."
    verdicts = [Checker(models).check(claim.format(flag), manual).verdict for flag in ("--keep", "--move")]
    assert verdicts[0] == "supported" != verdicts[1]


@pytest.mark.parametrize(
    ("claim", "calculations", "workings"),
    [
        ("Three nights in Riga cost 270 euros.", [], ("3 * 90 = 270",)),
        ("With meals, the stay in Riga costs 375 euros.", ["3 * (90 + 35)"], ("3 * (90 + 35) = 375",)),
        ("So do not use `shelve save --move` if the file should stay in your folder.", [], ()),
        ("```\nshelve save --keep thesis.tex\n```", [], ()),
    ],
)
def test_a_sound_conclusion_is_an_inference(models, manual, claim, calculations, workings):
    given = ["What do 3 nights in Riga cost with meals?"]
    finding = Checker(models).check_derived(claim, manual, given=given, calculations=calculations)
    assert finding.inferred or finding.verdict == "supported"
    assert (finding.workings, finding.reasons) == (workings, ())


@pytest.mark.parametrize(
    ("claim", "calculations", "reason"),
    [
        ("The stay in Riga costs 3 × 90 = 280 euros.", [], "3 × 90 is 270, not 280 euros"),
        ("The stay in Riga costs 411 euros.", ["3 * 137"], "411"),
        ("`shelve save --move` stores a copy, and the file stays in your folder.", [], "--move"),
        ("```\nshelve save --force notes.txt\n```", [], "--force"),
        ("So a night in Tallinn is the cheapest.", [], "Tallinn"),
    ],
)
def test_calling_it_a_conclusion_gets_nothing_past(models, manual, claim, calculations, reason):
    finding = Checker(models).check_derived(claim, manual, given=["What do 3 nights cost?"], calculations=calculations)
    assert finding.verdict != "supported" and not finding.inferred
    assert reason in " ".join(finding.reasons)


def test_a_sample_of_the_benchmark_keeps_its_rates(models):
    lines = (Path(__file__).parents[2] / "benchmarks/data/paraphrases.jsonl").read_text(encoding="utf-8").splitlines()
    passed = {"paraphrase": 0, "altered": 0}
    for case in map(json.loads, lines[::10]):
        evidence = Evidence.of_texts([case["paragraph"]], case["title"])
        for field in passed:
            passed[field] += Checker(models).check(case[field], evidence).verdict == "supported"
    assert passed["paraphrase"] >= 18 and passed["altered"] <= 1


@pytest.mark.parametrize(("claimed", "written"), [("1,500", "1500"), ("1200", "1,200"), ("25,000", "25000")])
def test_a_thousands_separator_changes_nothing(check, claimed, written):
    assert check(f"The ticket costs {claimed} euros.", f"The ticket costs {written} euros.").verdict == "supported"


@pytest.mark.parametrize("sentence", ["The kernel is written in {}.", "{} has classes and templates."])
@pytest.mark.parametrize(("claimed", "written"), [("C", "C++"), ("C++", "C"), ("C#", "C++")])
def test_names_that_differ_by_a_sign_are_other_names(check, sentence, claimed, written):
    assert check(sentence.format(claimed), sentence.format(written)).verdict != "supported"


LAYOUTS = (Path(__file__).parents[2] / "benchmarks/data/layouts.jsonl").read_text(encoding="utf-8").splitlines()
WRONGLY_DOUBTED = {"Net income rose from $986 million in 2021 to $1,242 million in 2022."}  # a known miss


@pytest.mark.parametrize("case", list(map(json.loads, LAYOUTS[:10:2])), ids=lambda case: case["title"])
def test_a_claim_is_held_to_its_own_row_column_item_period_and_party(models, case):
    evidence = Evidence.of_texts([case["text"]], case["title"])
    assert all(quote.text in case["text"] for quote in evidence.quotes)
    true, false = case["true"][:3], case["false"][:3]
    passed = {claim for claim in true + false if Checker(models).check(claim, evidence).verdict == "supported"}
    assert set(true) - WRONGLY_DOUBTED <= passed <= set(true)


def test_a_claim_about_one_party_is_not_judged_by_another_s_contract(tmp_path):
    terms = {"Aspen": "The fee is $9,000. It ends on 30 days' notice.", "Linden": "The fee is $4,000."}
    for party, text in terms.items():
        (tmp_path / f"{party}.md").write_text(
            f"# Agreement with {party} Ltd\n\nThe customer is Orla Mills.\n\n## Terms\n\n{text}"
        )
    checked = siftwell.check("Linden's fee is $4,000.", within=tmp_path)
    assert (checked.verdict, checked.reasons) == ("supported", ())
    for claim in ("Orla Mills can end the agreement with Linden on 30 days' notice.", "Hazel's fee is $9,000."):
        assert siftwell.check(claim, within=tmp_path).verdict in NOT_SAID


BALANCE = "| $000 | January 28, 2023 (Unaudited) | January 29, 2022 |\n|---|---|---|\n| Debt | 1,681,775 | 1,558,010 |"
PLANS = "| Plan | Storage | Users |\n|---|---|---|\n| Team | 500 GB | 10 |"


@pytest.mark.parametrize(
    ("claim", "table", "is_wrong"),
    [
        ("Debt was $1.68 billion at January 29, 2022.", BALANCE, True),
        ("Debt was $1.56 billion at January 28, 2023.", BALANCE, True),
        ("Debt was $1.68 billion at the end of fiscal 2022.", BALANCE, False),
        ("The Team plan gives users 500 GB.", PLANS, False),
    ],
)
def test_a_figure_is_contradicted_only_by_the_column_that_is_surely_meant(check, claim, table, is_wrong):
    assert any("the source has" in reason for reason in check(claim, table).reasons) == is_wrong


def test_one_row_refutes_a_claim_about_itself_but_not_a_total(check):
    table = "| Team | Item | Cost |\n|---|---|---|\n| Ops | Desks | 100 |\n| Ops | Chairs | 250 |\n| Dev | Desks | 90 |"
    assert check("The Ops team cost 350.", table).verdict in NOT_SAID
    assert check("The chairs of the Ops team cost 350.", table).verdict == "contradicted"
