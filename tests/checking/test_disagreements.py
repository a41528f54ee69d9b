import datetime as dt

import pytest

from siftwell.checking.disagreements import find_disagreements
from siftwell.records.report import Citation, JudgedSource, Statement


def compare(models, question, *sides, language="en", reprint=False):
    """Each side is a sentence, or (sentence, title), or (sentence, title, section)."""
    statements, sources = [], []
    for number, side in enumerate(sides, 1):
        text, title, section = (*((side,) if isinstance(side, str) else side), None, None)[:3]
        statements.append(Statement(text, (Citation(number, text, section),)))
        sources.append(
            JudgedSource(
                number,
                f"{number}.md",
                f"{number}.md",
                title or ("Council minutes", "Visitor guide", "Field notes")[number - 1],
                80,
                number / 10,
                True,
                date=dt.date(2020 + number, 1, 1),
                reprint_of=1 if reprint and number > 1 else None,
            )
        )
    return find_disagreements(statements, sources, question, language, models)


CONFLICTS = [
    ("How long is the Orla Bridge?", "The Orla Bridge is 450 metres long.", "The Orla Bridge is 480 metres long."),
    (
        "How long is the Orla Bridge?",
        "The Orla Bridge, a steel arch, is 450 metres long.",
        "According to Marta Venn, the Orla Bridge has a length of 1.2 km.",
    ),
    (
        "When did the Orla Bridge open?",
        "The Orla Bridge opened to traffic on 3 May 1932.",
        "After years of delay, the Orla Bridge was opened in 1934.",
    ),
    ("What is the request timeout?", "The request timeout is 30 seconds.", "Our request timeout is two minutes."),
    ("Does Quillon support replication?", "Quillon supports replication.", "Quillon does not support replication."),
    (
        "Does coffee affect the risk of stroke?",
        "Drinking coffee increases the risk of stroke.",
        "A large study found that drinking coffee reduces the risk of stroke.",
    ),
    (
        "Who designed the Orla Bridge?",
        "The Orla Bridge was designed by Marta Venn.",
        "The Orla Bridge was designed by Ivo Brandt.",
    ),
    (
        "When was Marta Venn born?",
        ("She was born on 4 June 1901.", "Marta Venn"),
        ("Marta Venn was born in 1903.", "Marta Venn, engineer"),
    ),
    (
        "What is the default of pool_size?",
        ("The default is 100.", "Settings", "pool_size (integer)"),
        ("The default is 20.", "Tuning", "pool_size"),
    ),
    ("How many people does Quillon employ?", "Quillon employs 1,200 people.", "Quillon employs about 3,000 people."),
]

NO_CONFLICTS = [
    (
        "Who is older, Marta Venn or Ivo Brandt?",
        "Marta Venn (born 4 June 1901) was a Dutch engineer.",
        "Ivo Brandt (born 9 May 1910) was a Dutch engineer.",
    ),
    (
        "Who is older, Marta Venn or Ivo Brandt?",
        ("She was born in 1901.", "Marta Venn"),
        ("She was born in 1910.", "Ivo Brandt"),
    ),
    (
        "What are the connection defaults?",
        ("The default is 100 connections.", "Connections", "max_connections (integer)"),
        ("The default is 3 connections.", "Connections", "reserved_connections (integer)"),
    ),
    ("How big is Orla?", "In 2010 Orla had 3,000 residents.", "In 2020 Orla had 3,500 residents."),
    ("How long is the Orla Bridge?", "The Orla Bridge is 1,200 metres long.", "The Orla Bridge is 1.2 km long."),
    ("How long is the Orla Bridge?", "The Orla Bridge is 1,204 metres long.", "The Orla Bridge is about 1,200 m long."),
    ("How big is the Orla Bridge?", "The Orla Bridge is 450 metres long.", "The Orla Bridge is 30 metres wide."),
    ("When did the Orla Bridge open?", "The Orla Bridge opened on 3 May 1932.", "The Orla Bridge opened in 1932."),
    ("History of the Orla Bridge", "The Orla Bridge opened in 1932.", "The Orla Bridge was rebuilt in 1960."),
    ("When was Quillon released?", "Quillon 3.12 was released in 2023.", "Quillon 3.13 was released in 2024."),
    ("Does Quillon support forking?", "Quillon supports forking.", "Quillon does not support forking on Windows."),
    ("What is the pool size?", "The minimum pool size is 2.", "The maximum pool size is 50."),
    ("How many people does Quillon employ?", "Quillon employs over 1,000 people.", "Quillon employs 1,450 people."),
    ("Is Quillon safe?", "Quillon is safe.", "Quillon is not dangerous."),
    ("C vs C++", ("It has no classes or templates.", "C"), ("C++ has classes and templates.", "C++")),
]


@pytest.mark.parametrize("case", CONFLICTS, ids=lambda case: str(case[2])[:50])
def test_a_conflict_is_shown_with_both_sides(models, case):
    (found,) = compare(models, *case)
    assert [(side.date.year, side.trust_score) for side in found.sides] == [(2021, 0.1), (2022, 0.2)]


@pytest.mark.parametrize("case", NO_CONFLICTS, ids=lambda case: str(case[2])[:50])
def test_other_subjects_and_other_spellings_are_no_conflict(models, case):
    assert compare(models, *case) == ()


def test_no_model_is_needed_where_nothing_looks_like_a_conflict():
    assert compare(None, *NO_CONFLICTS[0]) == ()


def test_three_values_are_one_point(models):
    sides = [f"The Orla Bridge is {length} metres long." for length in (450, 480, 510)]
    (found,) = compare(models, "How long is the Orla Bridge?", *sides)
    assert found.point == "The Orla Bridge is … long"
    assert [side.statement.text for side in found.sides] == sides


def test_a_reprint_does_not_disagree_with_its_original(models):
    assert compare(models, *CONFLICTS[0], reprint=True) == ()


@pytest.mark.parametrize(
    ("language", "question", "sentence"),
    [
        ("it", "Quanto è lungo il ponte di Orla?", "Il ponte di Orla è lungo {} metri."),
        ("zh", "奥拉大桥全长多少米？", "奥拉大桥全长{}米。"),
        ("ko", "오를라 대교의 길이는?", "오를라 대교의 길이는 {}미터이다."),
    ],
)
def test_other_languages_need_no_model(language, question, sentence):
    assert len(compare(None, question, sentence.format(450), sentence.format(480), language=language)) == 1
    assert compare(None, question, sentence.format(450), sentence.format(450), language=language) == ()
