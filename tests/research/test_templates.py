"""Documents made from one template are no reprints, and each answers for its own party."""

import pytest

import siftwell
from tests.support import town
from tests.support.contracts import CONTRACTS, FEES


@pytest.fixture(scope="module")
def contracts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("templates")
    return {"within": [town.write_notes(folder / "contracts", CONTRACTS)], "home": folder / "home"}


def test_each_is_a_source_of_its_own(contracts):
    report = siftwell.ask("What is the monthly fee?", **contracts)
    assert [source.reprint_of for source in report.sources] == [None] * 8
    assert report.confidence == "low"


@pytest.mark.parametrize("party", FEES)
def test_a_party_gets_its_own_clause_and_no_other(contracts, party):
    report = siftwell.ask(f"What monthly fee does {party} pay?", **contracts)
    assert [name for name, fee in FEES.items() if fee in town.said(report)] == [party]
    assert report.confidence in ("high", "medium") and not report.disagreements


def test_two_parties_are_compared_by_their_own_clauses(contracts):
    report = siftwell.ask("Compare the monthly fee of Birch Dental and Cedar Hotels", **contracts)
    assert [name for name, fee in FEES.items() if fee in town.said(report)] == ["Birch Dental", "Cedar Hotels"]


def test_nothing_is_asserted_of_a_party_that_has_no_contract(contracts):
    assert siftwell.ask("What monthly fee does Alder Foods pay?", **contracts).confidence == "low"
