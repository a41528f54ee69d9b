import random

import pytest

from siftwell.results.reprints import group_alike, group_reprints
from tests.support.contracts import CONTRACTS

LATIN = [f"{a}{b}{c}" for a in ("ta", "ke", "mo", "ri", "su") for b in "bdglmnprst" for c in ("a", "en", "ion", "us")]
HAN = [chr(code) for code in range(0x4E00, 0x5200)]


def prose(seed, words, vocabulary=LATIN):
    return " ".join(random.Random(seed).choices(vocabulary, k=words))


@pytest.mark.parametrize("vocabulary", [LATIN, HAN], ids=["latin", "han"])
@pytest.mark.parametrize("words", [60, 110, 400, 30_000])
def test_a_reprint_may_have_its_own_frame_or_be_cut(vocabulary, words):
    story = prose(1, words, vocabulary)
    framed = f"{prose(2, words // 10, vocabulary)}\n\n{story.upper()}\n\n{prose(3, words // 10, vocabulary)}"
    texts = [story, prose(4, words, vocabulary), framed, story[: len(story) * 2 // 3]]
    assert group_reprints(texts) == [[0, 2, 3], [1]]


def test_markup_signs_do_not_count():
    words = prose(1, 600).split()
    source = "Title\n=====\n\n" + "\n   ".join(
        f"``{word}``" if at % 5 else f"*{word}*," for at, word in enumerate(words)
    )
    assert group_reprints([" ".join(words), source]) == [[0, 1]]


def test_a_quotation_or_a_shared_footer_makes_no_reprint():
    book, footer = prose(1, 5000), prose(2, 100)
    texts = [book, book[:1500], prose(3, 300) + footer, prose(4, 300) + footer, "", " "]
    assert group_reprints(texts) == [[at] for at in range(6)]


def test_overlaps_form_no_chain():
    text = prose(1, 3000)
    windows = [text[start : start + 6000 - start // 100] for start in (0, 1800, 3600, 5400)]
    assert group_reprints(windows) == [[0, 1], [2, 3]]


@pytest.mark.parametrize("private", [range(9), ()], ids=["own files", "web"])
def test_texts_made_from_one_template_are_no_reprints(private):
    texts = list(CONTRACTS.values())
    texts.append(f"A copy for the file.\n\n{texts[6]}")
    assert group_alike(texts) == [list(range(9))]
    assert group_reprints(texts, private=private) == [[0], [1], [2], [3], [4], [5], [6, 8], [7]]


def test_a_syndicated_story_may_have_its_own_dateline_units_and_footer():
    def story(paper, day, length, year):
        body = f"{prose(1, 150)} it is {length} long and {prose(2, 150)}"
        head = f"Sea wall opens at last. Published by the {paper} on {day} March 2024 at {day}:15."
        return f"{head} {body} Copyright {year} {paper}. All rights reserved."

    texts = [story("Courier", 3, "10 miles", 2024), story("Herald", 4, "16 km", 2025)]
    assert group_reprints(texts) == [[0, 1]]
