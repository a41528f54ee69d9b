"""A column's type, from amounts, percentages and dates as people write them."""

import datetime as dt
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from siftwell.extraction.names import MONTHS
from siftwell.tabular.schema import Column, Stray, Value, shown
from siftwell.text.dates import day_comes_first, is_ambiguous, parse_date, stated_date
from siftwell.text.patterns import deferred

_TYPED_SHARE = 0.7  # of the filled cells
_SAMPLES = 8
_FULL_WIDTH = deferred(re.compile, "[０-９]")
_HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_DAY_NUMBER = deferred(re.compile, r"[3-5]\d{4}(?:\.\d+)?")  # as a spreadsheet counts them
_BLANK = deferred(re.compile, r"(?i)[$€£]? ?[-–—−?.…]* ?€?|#?n[/.]?a\.?|null|nan|none|nil|unknown|tb[acd]|\\N")
_CURRENCY = r"[A-Z]{0,2}\$|[€£¥₹₩₽₺]|USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|INR|KRW|SEK|NOK|DKK|PLN|BRL|MXN|kr\.?|Rs\.?"
_SYMBOLS = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "st": "th", "nd": "th", "rd": "th"}
_PLAIN = deferred(re.compile, r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?", re.ASCII)
_FIGURE = deferred(
    re.compile,
    rf"""'?(?P<open>\(?)(?P<sign>[-+−–]?)\ ?(?:(?P<currency>{_CURRENCY})\ ?)?(?P<inner>[-−(]?)
    (?P<digits>\d{{1,3}}(?:[ '’]\d{{3}})+(?:[.,]\d+)?|\d[\d.,]*(?<![.,])|[.,]\d+)(?P<power>[eE][-+]?\d\d?)?(?:[.,]-|\.)?
    (?:\ ?(?P<scale>thousand|million|billion|bn)\b)?(?P<shut>\)?)
    \ ?(?P<unit>%|{_CURRENCY}|°?[^\W\d_]{{1,8}}(?:/[^\W\d_]{{1,3}})?)?(?P<close>[-)]?)
    (?:\ ?(?:[*†‡]+|\[\w{{1,3}}\]))?""",
    re.VERBOSE,
)
_SCALES = {"thousand": 3, "million": 6, "billion": 9, "bn": 9}
_SCALES_OF_MONEY = {"k": 3, "m": 6, "b": 9}
_SPELLINGS = {
    ".": deferred(re.compile, r"(?:\d*|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?"),
    ",": deferred(re.compile, r"(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?"),
}
_EITHER_WAY = deferred(re.compile, r"[1-9]\d{0,2}[.,]\d{3}")
_CODE = deferred(re.compile, r"0\d\d+|\d{19,}")
_LABEL_NAME = deferred(
    re.compile, r"(?i)#$|(?:\b|_)(?:id|nr|no|num|number|code|zip|pos|place)\.?$|\b(?:rank|position|standing)s?\b"
)

MONTH_NUMBERS = {name[:end].lower(): at for at, name in enumerate(MONTHS, 1) for end in (3, None)} | {"sept": 9}
_TIME = deferred(re.compile, r"(?i),?[T ](\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?([ap]m)?(?:Z| UTC|[-+]\d\d:?\d\d)?$")
_IN_FIGURES = deferred(re.compile, r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d\d){1,2}|\d{4} ?[年년].+[日일]")
_IN_WORDS = deferred(
    re.compile,
    r"(?:\w+day,? )?(?:(\d\d?)(?:st|nd|rd|th|\.)?[ -])?([^\W\d]{3,})\.?[ -](?:(\d\d?)(?:st|nd|rd|th)?,? )?(\d{4}|\d\d)",
)
_MONTH = deferred(re.compile, r"(?:19|20)\d\d-(?:0[1-9]|1[0-2])")


class Figure(NamedTuple):
    value: int | float
    unit: str
    decimals: int


def parse_figure(text: str, point: str = ".") -> Figure | None:
    """`point` is the decimal mark."""
    if point == "." and _PLAIN.fullmatch(text):
        decimals = len(text.partition(".")[2])
        return Figure(float(text) if decimals else int(text), "", decimals)
    found = _FIGURE.fullmatch(text)
    digits = re.sub("[ '’]", "", found["digits"]) if found else ""
    if not found or not _SPELLINGS[point].fullmatch(digits) or _CODE.fullmatch(digits):
        return None
    if text.count("(") != text.count(")"):
        return None
    unit, power = found["unit"] or "", _SCALES.get(found["scale"], 0) + int((found["power"] or "e0")[1:])
    if found["currency"] and unit.lower() in _SCALES_OF_MONEY:
        unit, power = "", _SCALES_OF_MONEY[unit.lower()]
    whole, _, fraction = digits.replace("," if point == "." else ".", "").partition(point)
    value = float(f"{whole}.{fraction}e{power}")
    if found["open"] or found["inner"] or found["close"] or found["sign"].strip("+"):
        value = -value
    decimals, unit = max(0, len(fraction) - power), found["currency"] or unit
    return Figure(value if decimals or abs(value) > 2**53 else int(value), _SYMBOLS.get(unit, unit), decimals)


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The one that most of these figures show, if any does: 1,234 could have either."""
    votes: Counter[str] = Counter()
    for text in texts:
        if ("," in text or "." in text) and (found := _FIGURE.fullmatch(text)):
            digits = found["digits"]
            if not _EITHER_WAY.fullmatch(digits):
                digits = re.sub("[ '’]", "", digits)
                fitting = [point for point, spelling in _SPELLINGS.items() if spelling.fullmatch(digits)]
                votes.update(fitting if len(fitting) == 1 else ())
        if votes.total() >= 200:
            break
    return votes.most_common(1)[0][0] if votes else None


def parse_day(text: str, day_first: bool | None = None) -> str | None:
    """In ISO form, as precise as it was written: 2024-03, 2024-03-09 or 2024-03-09 14:30:00."""
    time = _TIME.search(text)
    day = _day(text[: time.start()] if time else text, day_first)
    if not (day and time):
        return day
    hour = int(time[1]) % 12 + 12 * (time[4].lower() == "pm") if time[4] else int(time[1])
    return f"{day} {hour:02}:{time[2]}:{time[3] or '00'}".removesuffix(" 00:00:00")


def _day(text: str, day_first: bool | None) -> str | None:
    if _IN_FIGURES.fullmatch(text):
        date = parse_date(text, dt.date(2048, 1, 1), day_first)  # so years of two digits run from 1950 to 2049
        return date.isoformat() if date else None
    if not (found := _IN_WORDS.fullmatch(text)):
        return text if _MONTH.fullmatch(text) else None
    day, month, year = found[1] or found[3], MONTH_NUMBERS.get(found[2].lower()), int(found[4])
    if not month:
        date = stated_date(text) if found[1] and year > 99 else None  # in another language
        return date.isoformat() if date else None
    if not day:
        return f"{year}-{month:02}" if year > 99 else None
    with suppress(ValueError):
        return dt.date(year if year > 99 else year + (2000 if year < 50 else 1900), month, int(day)).isoformat()
    return None


def typed_column(
    name: str, cells: Sequence[str], place_of: Callable[[int], str], usual_mark: str | None
) -> tuple[Column, list[Value]]:
    """`usual_mark` is the decimal mark that the table's other columns show."""
    counts = Counter(cells)
    if not "".join(counts).isascii() and _FULL_WIDTH.search("".join(counts)):
        cells = [cell.translate(_HALF_WIDTH) for cell in cells]
        counts = Counter(cells)
    filled = {text: count for text, count in counts.items() if len(text) > 7 or not _BLANK.fullmatch(text)}
    sample = list(filled)[:: len(filled) // 100 + 1]
    figures = sum(filled[text] for text in sample if _FIGURE.fullmatch(text))
    days = sum(filled[text] for text in sample if _could_be_a_day(text))
    column, values = Column(name, "text"), dict[str, Value]()
    if re.search(r"(?i)(?:\b|_)dat(?:e|um)\b", name) and filled and all(map(_DAY_NUMBER.fullmatch, filled)):
        column, values = Column(name, "date"), {text: str(parse_date(text, dt.date.min)) for text in filled}
    elif max(figures, days) > 0.3 * sum(filled[text] for text in sample):
        column, values = _as_dates(name, filled) if days >= figures else _as_numbers(name, filled, usual_mark)
    fitting, strays = sum(filled[text] for text in values), [text for text in filled if text not in values]
    if strays and fitting > 0.3 * sum(filled.values()):
        has_figures = any(character.isdigit() for text in strays for character in text)
        count = sum(filled.values()) - fitting
        column = replace(column, stray=Stray(place_of(cells.index(strays[0])), strays[0][:80], count, has_figures))
    if not values or fitting < _TYPED_SHARE * sum(filled.values()):
        empty, usual = counts.pop("", 0), _usual_spellings(counts)
        for text, meant in usual.items():
            counts[meant] += counts.pop(text)
        samples = tuple(text[:80] for text, _ in counts.most_common(_SAMPLES))
        column = replace(column, kind="text", empty=empty, distinct=len(counts), samples=samples)
        is_mixed = bool(column.stray) and days < figures
        return replace(column, stray=column.stray if is_mixed else None), [
            usual.get(cell, cell) or None for cell in cells
        ]
    ordered = sorted(set(values.values()))  # type: ignore[type-var]  # all are numbers, or all are dates
    column = replace(
        column,
        empty=len(cells) - sum(filled.values()),
        distinct=len(ordered),
        samples=(shown(ordered[0]), shown(ordered[-1])),
        is_label=column.kind == "number" and _is_label(column, ordered, fitting),
    )
    return column, list(map(values.get, cells))


def _usual_spellings(counts: Counter[str]) -> dict[str, str]:
    """In a column of categories, MÜLLER and "paid." are Müller and paid."""
    if len(counts) > min(5000, 0.7 * counts.total()):
        return {}
    usual: dict[str, str] = {}
    keys = {text: unicodedata.normalize("NFKC", text).casefold().rstrip(".") for text, _ in counts.most_common()}
    return {text: usual[key] for text, key in keys.items() if usual.setdefault(key, text) != text}


def _could_be_a_day(text: str) -> bool:
    text = _TIME.sub("", text)
    return bool(_IN_FIGURES.fullmatch(text) or _IN_WORDS.fullmatch(text) or _MONTH.fullmatch(text))


def _as_numbers(name: str, filled: Mapping[str, int], usual_mark: str | None) -> tuple[Column, dict[str, Value]]:
    if any(map(_CODE.fullmatch, filled)):
        return Column(name, "text"), {}
    mark = decimal_mark(filled) or usual_mark
    figures = {text: figure for text in filled if (figure := parse_figure(text, mark or "."))}
    units = Counter(figure.unit for figure in figures.values())
    unit = next((unit for unit, _ in units.most_common() if unit), "")
    # A bare figure takes the others' unit. But 0.5 among percentages could be either, and "12b" among bare ones is odd.
    if units[""] > units[unit] and not re.fullmatch(_CURRENCY, unit):
        unit = ""
    figures = {
        text: figure
        for text, figure in figures.items()
        if figure.unit == unit or (not figure.unit and (unit != "%" or not figure.value))
    }
    doubt = ""
    if not mark and (text := next((text for text in figures if _EITHER_WAY.search(text)), None)):
        meant = "sets off thousands" if "," in text else "marks decimals"
        doubt = f"In the column {name}, the mark in “{text}” is taken as one that {meant}; no cell settles it."
    decimals = max((figure.decimals for figure in figures.values()), default=0)
    values: dict[str, Value] = {text: figure.value for text, figure in figures.items()}
    if decimals == 1 and all(figure.value % 1 == 0 and abs(figure.value) < 2**53 for figure in figures.values()):
        # A program writes whole numbers so, if their column has gaps.
        decimals, values = 0, {text: int(figure.value) for text, figure in figures.items()}
    return Column(name, "number", unit, decimals, doubt=doubt), values


def _as_dates(name: str, filled: Mapping[str, int]) -> tuple[Column, dict[str, Value]]:
    orders = {day_comes_first(text) for text in filled} - {None}
    if len(orders) != 1 and (text := next(filter(is_ambiguous, filled), None)):
        doubt = f"The column {name} is kept as text: “{text}” could have its day or its month first."
        return Column(name, "text", doubt=doubt), {}
    day_first = next(iter(orders), None)
    if not any(parse_day(text, day_first) for text in list(filled)[:5]):
        return Column(name, "text"), {}
    return Column(name, "date"), {text: day for text in filled if (day := parse_day(text, day_first))}


def _is_label(column: Column, ordered: Sequence[Value], count: int) -> bool:
    least, most = ordered[0], ordered[-1]
    if column.unit == "th":
        return True
    if column.decimals or column.unit or not (isinstance(least, int) and isinstance(most, int)):
        return False
    is_serial = count == len(ordered) == most - least + 1 and count > 5
    is_years = (
        least >= 1900 and most <= 2100 and bool(re.search(r"(?i)year|season|date|since|jahr|an[nñ]", column.name))
    )
    return is_serial or is_years or bool(_LABEL_NAME.search(column.name))
