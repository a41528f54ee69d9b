"""The figure or date in a sentence, or the cell in a row, that a question asks for."""

import re

from siftwell.checking.values import Value, values_in
from siftwell.research import lexicon
from siftwell.research.evidence import Evidence, Need, Unit
from siftwell.research.terms import bag, coverage
from siftwell.research.units import header_over, named_cells
from siftwell.text.words import terms

_BEFORE = re.compile(r"(?:\b(?:up to|at (?:least|most)|(?:no )?(?:more|less) than|about|over|under) )?[$€£¥]?$", re.I)
_AFTER = re.compile(r"(?: [^\W\d_]{2,})?(?:(?: (?:per|an?|each) |/)(?:second|minute|hour|day|night|week|month|year))?")
_COUNTED = re.compile(r"\bhow many (\w+(?: \w+)?)", re.IGNORECASE)
_SCALE = re.compile(r"\bin (?:thousands|millions|billions)\b|[$€£]\s?(?:000s?|m|bn)\b", re.IGNORECASE)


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
        for value in values_in(unit.text, need.language)
        if not value.weak and bool(value.date) == wants_a_date and not any(own.follows_from(value) for own in given)
        if value.start or unit.kind != "item"  # its number
    ]
    if counted := _COUNTED.search(need.text):
        things = bag(counted[1], need.language)
        return [value for value in found if things & bag(unit.text[value.start : value.end + 30], need.language)]
    return found


def value_in(evidence: Evidence, need: Need) -> tuple[str, str] | None:
    """The one value that answers, with its unit, and what it is of. None unless there is just one."""
    unit = evidence.unit
    if unit.kind in ("row", "field"):
        return _cell(evidence, need)
    values = asked_values(unit, need) if unit.kind != "code" else []
    if len(values) != 1 or values[0].numbers_a_thing:
        return None
    (value,) = values
    before, after = _BEFORE.search(unit.text, 0, value.start), _AFTER.match(unit.text, value.end)
    has_unit = value.date or value.size or not terms(after[0] if after else "", need.language)
    if has_unit and after and after[0].split()[:1] not in (["per"], ["a"], ["an"], ["each"]):
        after = None
    text = unit.text[before.start() if before else value.start : after.end() if after else value.end]
    return text, ""


def _cell(evidence: Evidence, need: Need) -> tuple[str, str] | None:
    """Only if the question names the row, all of it, and singles out one column."""
    unit, language = evidence.unit, need.language
    asked = bag(need.text, language)
    if unit.kind == "field":
        name, _, text = unit.text.partition(": ")
        return (text, name) if text and bag(name, language) and bag(name, language) <= asked else None
    cells = named_cells(header_over(evidence.passage, unit), unit.text)
    keys = [cell for _, cell in cells if asked.issuperset(terms(cell, language)) and terms(cell, language)]
    rest = [term for term in need.terms if not term.is_in(bag(" ".join(keys), language))]
    shares = {(name, cell): coverage(rest, bag(name, language)) for name, cell in cells if cell not in keys}
    best = [pair for pair, share in shares.items() if share == max(shares.values()) and (share or len(shares) == 1)]
    if not keys or len(best) != 1:
        return None
    ((name, cell),) = best
    scale = _SCALE.search(f"{evidence.passage.table_head} {evidence.passage.text}")
    return cell, ", ".join(filter(None, (*keys, name, scale and scale[0])))
