"""The figure or date in a sentence, or the cell in a row, that a question asks for."""

import re
from dataclasses import dataclass

from siftwell.checking.subjects import stated_values
from siftwell.checking.values import Value, values_in
from siftwell.records.documents import LONE_BAR, split_cells
from siftwell.research import lexicon
from siftwell.research.evidence import Evidence, Need, Unit
from siftwell.research.terms import bag, coverage
from siftwell.research.units import header_over
from siftwell.text.words import terms

_BEFORE = re.compile(
    r"(?:\b(?:up to|at (?:least|most)|(?:no )?(?:more|less) than|about|over|under|minus|(?:loss|deficit) of) )?"
    r"(?:(?<!\S)[-−–])?(?:[$€£¥][-−–]?)?$",
    re.I,
)
_BRACKETED = re.compile(r"[$€£¥] ?\($")  # an accountant's minus
_AFTER = re.compile(r"(?: [^\W\d_]{2,})?(?:(?: (?:per|an?|each) |/)(?:second|minute|hour|day|night|week|month|year))?")
_COUNTED = re.compile(r"\bhow many (\w+(?: \w+)?)", re.IGNORECASE)
_SCALE = re.compile(r"\bin (?:thousands|millions|billions)\b|[$€£]\s?(?:000s?|m|bn)\b", re.IGNORECASE)


@dataclass(frozen=True)
class AskedValue:
    text: str  # with its unit
    start: int  # in the unit's text
    label: str = ""  # its row, its column and their scale


def wants_a_value(question: str) -> bool:
    is_a_quantity = bool(lexicon.QUANTITY.search(question)) and not lexicon.HOW_OR_WHY.search(question)
    is_a_quantity = is_a_quantity and not re.search(r"\b(?:who|where|which)\b", question, re.IGNORECASE)
    return bool(lexicon.MEASURE.search(question) or lexicon.WHEN.match(question) or is_a_quantity)


def asked_values(unit: Unit, need: Need) -> list[Value]:
    """Those of the kind that is asked for, which the question does not give itself."""
    if not wants_a_value(need.text):
        return []
    given, wants_a_date = values_in(need.text, need.language), bool(lexicon.WHEN.match(need.text))
    found = [
        value
        for value in stated_values(unit.text, need.language)
        if not value.weak and bool(value.date) == wants_a_date and not any(own.follows_from(value) for own in given)
        if value.start or unit.kind != "item"  # its number
    ]
    if counted := _COUNTED.search(need.text):
        things = bag(counted[1], need.language)
        return [value for value in found if things & bag(unit.text[value.start : value.end + 30], need.language)]
    return found


def value_in(evidence: Evidence, need: Need) -> AskedValue | None:
    """The one value that answers. None unless there is just one."""
    unit = evidence.unit
    if unit.kind in ("row", "field"):
        return _cell(evidence, need)
    values = asked_values(unit, need) if unit.kind != "code" else []
    if len(values) != 1 or values[0].numbers_a_thing or _BRACKETED.search(unit.text, 0, values[0].start):
        return None
    (value,) = values
    before, after = _BEFORE.search(unit.text, 0, value.start), _AFTER.match(unit.text, value.end)
    has_unit = value.date or value.size or not terms(after[0] if after else "", need.language)
    if has_unit and after and after[0].split()[:1] not in (["per"], ["a"], ["an"], ["each"]):
        after = None
    start = before.start() if before else value.start
    return AskedValue(unit.text[start : after.end() if after else value.end], start)


def _cell(evidence: Evidence, need: Need) -> AskedValue | None:
    """Only if the question names the row, all of it, and singles out one column."""
    unit, language = evidence.unit, need.language
    asked = bag(need.text, language)
    if unit.kind == "field":
        name, _, text = unit.text.partition(": ")
        is_asked = text and bag(name, language) and bag(name, language) <= asked
        return AskedValue(text, len(name) + 2, name) if is_asked else None
    cells = split_cells(unit.text)
    names = [*split_cells(header_over(evidence.passage, unit)), *[""] * len(cells)]
    keys = [at for at, cell in enumerate(cells) if terms(cell, language) and asked.issuperset(terms(cell, language))]
    named = bag(" ".join(f"{names[at]} {cells[at]}" for at in keys), language)
    rest = [term for term in need.terms if not term.is_in(named)]
    shares = {at: coverage(rest, bag(names[at], language)) for at, cell in enumerate(cells) if cell and at not in keys}
    best = [at for at, share in shares.items() if share == max(shares.values()) and (share or len(shares) == 1)]
    if not keys or len(best) != 1:
        return None
    bars = [0, *(bar.end() for bar in LONE_BAR.finditer(unit.text))]
    scale = _SCALE.search(f"{evidence.passage.table_head} {evidence.passage.text}")
    label = ", ".join(filter(None, (*(cells[at] for at in keys), names[best[0]], scale and scale[0])))
    return AskedValue(cells[best[0]], unit.text.find(cells[best[0]][0], bars[best[0]]), label)
