import datetime as dt

import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftwell.checking.values import values_in


def follows(claim, source):
    (mine,), (theirs,) = values_in(claim), values_in(source)
    return mine.follows_from(theirs)


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("twenty-five", "25"),
        ("1.5 million", "1,500,000"),
        ("a dozen", "12"),
        ("two minutes", "120 seconds"),
        ("25 per cent", "25%"),
        ("about 300", "312"),
        ("more than 300", "312"),
        ("in 1932", "on 3 May 1932"),
        ("the third", "the 3rd"),
        ("Python 3.8", "Python 3.8.6"),
        ("$4.5m", "4,500,000 dollars"),
        ("2.50 kg", "2.5 kg"),
    ],
)
def test_another_spelling_or_a_fair_rounding_follows(claim, source):
    assert follows(claim, source)


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("300", "312"),
        ("30 minutes", "30 seconds"),
        ("€20", "$20"),
        ("8MB", "8kB"),
        ("2 million", "2 billion"),
        ("less than 300", "more than 300"),
        ("more than 300", "290"),
        ("on 3 May 1932", "in 1932"),
        ("4 May 1932", "May 3, 1932"),
        ("Python 3.1", "Python 3.10"),
        ("-5 degrees", "5 degrees"),
    ],
)
def test_another_value_does_not(claim, source):
    assert not follows(claim, source)


@given(st.dates(dt.date(1000, 1, 1), dt.date(2099, 12, 31)))
def test_every_spelling_of_a_date_is_that_date(day):
    for text in (day.isoformat(), f"{day.day} {day:%B %Y}", f"{day:%b}. {day.day}, {day.year}"):
        assert [value.date for value in values_in(text)] == [(day.year, day.month, day.day)]


@given(st.text("0123456789,.-% aMymilon万", max_size=60))
def test_a_value_follows_from_itself(text):
    assert all(value.follows_from(value) and text[value.start : value.end] for value in values_in(text))
