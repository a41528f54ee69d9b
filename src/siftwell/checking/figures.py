"""The figures that a passage gives, read with its title, headings and table head."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache

import regex

from siftwell.checking.values import Value, values_in
from siftwell.records.documents import Passage

_POWERS = {"thousand": 3, "000": 3, "k": 3, "million": 6, "m": 6, "mn": 6, "mm": 6, "billion": 9, "bn": 9}
_SCALE = regex.compile(
    r"(?:\bin |\(|\p{Sc} ?|\b(?:USD|EUR|GBP) )(?:\p{Sc} ?)?(thousand|million|billion)s?\b"
    r"|(?:\p{Sc}|\b(?:USD|EUR|GBP))[ '’]?(k|m[mn]?|bn|000)s?\b|\(['’]?(000)s?\)",
    regex.I,
)


def figures_around(passage: Passage, language: str) -> list[Value]:
    """Those of the title, headings and table head, which hold for all that stands under them."""
    return values_in(frame_of(passage).replace("_", " "), language)


def frame_of(passage: Passage) -> str:
    return "\n".join((*passage.names, passage.title, *passage.headings, passage.table_head))


def readings(text: str, passage: Passage, language: str, is_tabular: bool) -> Iterator[Value]:
    """Each figure of `text`, a part of the passage, also as a sentence would give it: 10,208 as 10.208 billion."""
    stated = _stated_powers(f"{frame_of(passage)}\n{passage.text}")
    for value in values_in(text, language):
        yield value
        if value.amount is None or value.date:
            continue
        # A fall or a loss is told in words, and accounts put it in brackets.
        is_bracketed = regex.search(r"\(\p{Sc}? ?$", text[max(0, value.start - 3) : value.start])
        is_a_fall = value.amount < 0 and (is_tabular or value.unit == "share")
        signs = (1, -1) if is_a_fall or is_bracketed else (1,)
        is_bare = not value.symbol or value.unit in ("dollars", "euros", "sterling")
        is_bare = is_bare and not regex.search(r"\p{L}", text[value.start : value.end])
        # A table's scale may have been given on an earlier page.
        powers = (stated or ({3, 6} if is_tabular else set())) if is_bare else set()
        for power in (0, *sorted(powers)):
            for sign in signs if power else signs[1:]:
                step = min(value.step, Decimal(1)).scaleb(power)
                yield replace(value, amount=sign * value.amount.scaleb(power), step=step, version=None)


@lru_cache(64)
def _stated_powers(text: str) -> set[int]:
    return {_POWERS[found.lower()] for groups in _SCALE.findall(text) for found in groups if found}


def figures_of(passage: Passage, language: str) -> list[Value]:
    is_tabular = any(block.kind == "row" for block in passage.blocks)
    return [*figures_around(passage, language), *readings(passage.text, passage, language, is_tabular)]


def with_whole_dates(values: Iterable[Value]) -> list[Value]:
    """Pages often give the day in one place and the year in another."""
    given = list(values)
    dates = {value.date for value in given if value.date}
    years = [year for year, month, _ in dates if not month]
    return given + [Value(0, 0, date=(other, month, day)) for year, month, day in dates if not year for other in years]
