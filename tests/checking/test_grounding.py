import pytest

from siftwell.checking.grounding import absent_commands, check_figures
from siftwell.records.documents import Block, Passage

ROWS = "Net sales | $ 10,208 | $ 8,631\nOther income | (412) | 96\nMargin | 39.6% | 39.0%\nA share | 24.01 | 17.98"
TABLE = Passage(
    "report",
    "ORLA_2023_10K",
    ROWS,
    blocks=(Block("row", 0, len(ROWS)),),
    headings=("Year ended January 28", "Results", "Consolidated"),
    table_head="(In millions, except per share)\n | FY22 | FY21",
)


@pytest.mark.parametrize(
    "sentence",
    [
        "Net sales were $10.2 billion in fiscal 2022, says the 10-K.",
        "Net sales were $10,208 million in FY2022.",
        "2. In the year to January 28, 2023, sales were about $10 billion, in three regions.",
        "Other income was -412 million, a loss of $412M.",
        "The margin was 40%, and earnings $24.01 a share.",
        "Net sales rose 18.3%, from $8,631 million to $10,208 million.",
        "Run `tally --top 77`.",
    ],
)
def test_a_figure_may_be_rounded_scaled_or_stand_in_a_heading(sentence):
    assert check_figures(sentence, [TABLE]).absent == ()


@pytest.mark.parametrize(
    "figure",
    ["10.3 billion", "10.0 billion", "10.2 million", "10,208 billion", "nine million", "FY2020", "41%", "10,280"],
)
def test_another_figure_is_named(figure):
    assert check_figures(f"It was {figure}, they say.", [TABLE]).absent == (figure,)


def test_a_calculation_counts_only_if_it_starts_from_given_numbers():
    sentence = "Sales rose by $1.58 billion."
    assert check_figures(sentence, [TABLE], calculations=["10208 - 8631"]).workings == ("10208 - 8631 = 1577",)
    assert check_figures(sentence, [TABLE], calculations=["10209 - 8631"]).absent == ("1.58 billion",)
    assert check_figures("So 10,208 - 8,631 = 1,677.", [TABLE]).wrong_sums == ("10,208 - 8,631 is 1577, not 1,677",)


def test_programs_and_flags_must_be_given_and_arguments_may_be_adapted():
    manual = [Passage("", "shelve", "Pass --keep to leave the file.", headings=("attic_size", "save", "Options"))]
    assert absent_commands("Run `shelve save --keep thesis.tex`, within attic_size.", manual) == []
    assert absent_commands("It is `shelve`-only, unlike `-x`.", manual) == ["-x"]
    assert absent_commands("```sh\nshelve save --move a\nrm a\n```", manual, ["Is rm needed?"]) == ["--move"]
