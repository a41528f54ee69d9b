"""The numbers, dates and version numbers in a sentence, in a form that does not depend on their spelling."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

import regex

from siftwell.checking.units import unit_named
from siftwell.text.patterns import deferred
from siftwell.text.words import terms

Bound = Literal["exact", "about", "over", "under"]


def _numbered(names: str, first: int = 0, step: int = 1) -> dict[str, int]:
    return {name: first + at * step for at, name in enumerate(names.split())}


_MONTHS = _numbered("jan feb mar apr may jun jul aug sep oct nov dec", 1)
_CARDINALS = _numbered(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
) | _numbered("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
_ORDINALS = _numbered(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth fifteenth "
    "sixteenth seventeenth eighteenth nineteenth twentieth",
    1,
)
_IMPLIED = {"single": 1, "once": 1, "both": 2, "pair": 2, "twice": 2, "double": 2, "triple": 3}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SCALES |= {"bn": 10**9, "万": 10**4, "만": 10**4, "亿": 10**8, "億": 10**8, "억": 10**8}
_MONEY_SCALES = {"k": 10**3, "m": 10**6, "b": 10**9}
_LOAN_SCALES = {"milliard": 10**9, "miliard": 10**9, "miljard": 10**9, "mrd": 10**9, "mio": 10**6}
_LOAN_SCALES |= dict.fromkeys(("million", "milion", "millón", "millon", "milhão", "milhõ", "miljoen"), 10**6)
_DECIMAL_POINT_LANGUAGES = frozenset({"en", "zh", "ja", "ko", "he", "hi", "th", "ar"})
_BOUNDS: dict[Bound, str] = {
    "over": r"(?<!(?:no|not) )(?:more than|greater than|over|above)|at least|(?:no|not) (?:less|fewer) than",
    "under": r"(?<!(?:no|not) )(?:less than|fewer than|under|below)|at most|up to|(?:no|not) more than",
    "about": r"about|around|roughly|approximately|nearly|almost|some|circa|estimated|close to|~",
}
_BOUND = deferred(
    regex.compile,
    r"(?<!\w)(?:" + "|".join(f"(?P<{name}>{words})" for name, words in _BOUNDS.items()) + r") ?(?:an? )?\p{Sc}?$",
    regex.I,
)

_MONTH = (
    r"(?P<name>Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?"
    r"|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b"
)
_DAY = r"(?P<day>3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>1\d{3}|20\d\d)(?!\d)"
_WORD = "|".join(sorted(_CARDINALS | _ORDINALS | _IMPLIED, key=len, reverse=True))
_TENS = "|".join(name for name, amount in _CARDINALS.items() if amount >= 20)
_SCALE = "|".join(name + r"\b" * name.isascii() for name in _SCALES)
_VALUE_PATTERN = rf"""(?<![\p{{Latin}}\d_])(?:
      {_YEAR}[-/](?P<month>0[1-9]|1[0-2])[-/]{_DAY}
    | {_YEAR}\s?[年년]\s?(?P<month>\d\d?)\s?[月월](?:\s?(?P<day>\d\d?)\s?[日일])?
    | FY\s?['’]?(?P<fiscal>\d{{4}}|\d\d)(?!\d)
    | {_DAY}\s(?:of\s)?{_MONTH}(?:\.?,?\s{_YEAR})?
    | {_MONTH}\.?\s{_DAY}(?:\s?,?\s{_YEAR})?
    | {_MONTH}\.?,?\s(?:of\s)?{_YEAR}
    | (?<=\b(?i:in|of|since|until|from|to|by|last|next|early|late)\s){_MONTH}
    | (?!GROUPED(?![.\d]*\d))v?(?P<version>\d{{1,9}}(?:\.\d{{1,9}}){{2,9}})
    | (?:(?<=^|[\s(])(?P<minus>[-−]))?v?
      (?P<digits>(?P<grouped>GROUPED)(?!\d)(?:POINT\d{{1,20}})?|\d{{1,40}}(?:POINT\d{{1,20}})?)
      (?P<nth>(?:st|nd|rd|th)\b)?(?:[\s-]?(?P<scale>(?i:{_SCALE}))){{0,2}}
    | (?i:(?:(?P<word>{_TENS})[\s-])?(?P<word>{_WORD})\b|an?(?=\s(?:{_SCALE})))(?:\s(?P<scale>(?i:{_SCALE}))){{0,2}}
    )"""
_WITH_DECIMAL_POINT, _WITH_DECIMAL_COMMA = (
    deferred(
        regex.compile,
        _VALUE_PATTERN.replace("GROUPED", rf"[1-9]\d{{0,2}}(?:[{gap}\u202f\u00a0]\d{{3}}){{1,8}}").replace(
            "POINT", point
        ),
        regex.X,
    )
    for gap, point in ((",", "[.]"), (". '’", "[.,]"))
)
_THING = deferred(
    regex.compile,
    r"(?:\b(?!(?:The|An?|In|On|At|By|Of|For|With|About|Over|Only|Some|All)\b)\p{Lu}\w*"
    r"|\b(?:version|release|phase|type))[ -]$",
)
_NEXT_WORD = deferred(regex.compile, r"[\s-]?([%€$£]|°[CF]|per cent|\p{Han}|\p{Hangul}|\p{L}+)")


@dataclass(frozen=True)
class Value:
    start: int
    end: int
    amount: Decimal | None = None  # as written; a bare year has an amount and a date
    date: tuple[int | None, int | None, int | None] | None = None
    version: str | None = None  # the digits as written, since 3.10 is not 3.1
    unit: str = ""  # a measure such as "time", or else the stem of the word that follows
    size: Decimal | None = None  # of a measure's unit, in the measure's base unit
    symbol: str = ""  # the unit as written, if it is a measure's or looks like one: "mg", "IU"
    step: Decimal = Decimal(1)  # the place of the last digit that is not a padding zero
    bound: Bound = "exact"
    numbers_a_thing: bool = False  # as in "Python 3.12", "version 2" or "the 4th Earl"
    weak: bool = False  # "one", "first" and "both" are often no count at all

    @property
    def kind(self) -> str:
        return "date" if self.date else "version" if self.amount is None else self.unit

    @property
    def in_base_units(self) -> Decimal:
        return (self.amount or Decimal(0)) * (self.size or 1)

    def follows_from(self, other: "Value") -> bool:
        """Whether a text that gives `other` bears this value out."""
        if self.date and other.date:
            return all(mine in (None, theirs) for mine, theirs in zip(self.date, other.date, strict=True))
        if self.amount is None or other.amount is None:
            return bool(self.version) and f"{other.version}.".startswith(f"{self.version}.")
        if self.date or other.date:
            return self.amount == other.amount
        mine, theirs, step = self.amount, other.amount, self.step
        converted = False
        if self.size and other.size:
            if self.unit != other.unit:
                return False
            converted = self.size != other.size
            mine, theirs, step = mine * self.size, theirs * other.size, step * self.size
        elif self.symbol and other.symbol and self.symbol != other.symbol:
            return False
        if {self.bound, other.bound} == {"over", "under"}:
            return False
        if mine == theirs:
            dotted = self.numbers_a_thing and other.numbers_a_thing and "." in f"{self.version}"
            return not dotted or f"{other.version}.".startswith(f"{self.version}.")
        gap = abs(mine - theirs)
        if self.bound in ("over", "under"):
            # A bound is taken as a rounding of the figure, not as a looser claim that happens to be true.
            return other.bound == "exact" and (theirs > mine) == (self.bound == "over") and gap < min(step, mine / 4)
        rounded = converted or (other.step < self.step and (self.bound == "about" or self.step >= 10**5))
        if self.size and not rounded and other.step < min(self.step, Decimal(1)):  # 18% for 18.3%
            return gap <= min(step / 2, (self.size if other.size else 1) / Decimal(2), abs(theirs) / 20)
        return rounded and gap <= min(step / 2, abs(theirs) / 10)

    def fits_with(self, other: "Value") -> bool:
        """Whether both may be true of one thing, as a figure and its rounding may."""
        if self.follows_from(other) or other.follows_from(self):
            return True
        if self.amount is None or other.amount is None or self.date or other.date or self.unit != other.unit:
            return False
        low, high = sorted((self, other), key=lambda value: value.in_base_units)
        gap, most = high.in_base_units - low.in_base_units, abs(high.in_base_units)
        coarse = max(self.step * (self.size or 1), other.step * (other.size or 1))
        rounded = self.step != other.step and gap <= min(coarse / 2, most / 50)
        vague = "about" in (self.bound, other.bound) and gap <= most / 10
        return low.bound == "over" or high.bound == "under" or rounded or vague

    def is_like(self, other: "Value") -> bool:
        """Whether it could stand in the other's place: two dates, two lengths, two counts of one thing."""
        plain = not (self.date or other.date or self.size or other.size or (self.unit and other.unit))
        return self.kind == other.kind or (self.numbers_a_thing and other.numbers_a_thing) or plain


def values_in(text: str, language: str = "en") -> list[Value]:
    found = []
    for match in (_WITH_DECIMAL_POINT if language in _DECIMAL_POINT_LANGUAGES else _WITH_DECIMAL_COMMA).finditer(text):
        if match["name"] or match["month"]:
            month = _MONTHS[match["name"][:3].lower()] if match["name"] else int(match["month"])
            year, day = (int(match[part]) if match[part] else None for part in ("year", "day"))
            found.append(Value(*match.span(), date=(year, month, day)))
        elif match["fiscal"]:
            year = int(match["fiscal"].rjust(3, "0").rjust(4, "2"))
            found.append(Value(*match.span(), Decimal(year), date=(year, None, None)))
        elif match["version"]:
            found.append(Value(*match.span(), version=match["version"]))
        elif match["digits"] or language == "en":
            found.append(_number(match, text, language))
    return found


def _number(match: regex.Match[str], text: str, language: str) -> Value:
    start, end = match.span()
    digits, spelt = match["digits"], [word.lower() for word in match.captures("word")]
    if digits:
        whole = match["grouped"] or ""
        amount = Decimal(regex.sub(r"\D", "", whole) + digits[len(whole) :].replace(",", "."))
        amount *= -1 if match["minus"] else 1
    else:
        amount = Decimal(sum((_CARDINALS | _ORDINALS | _IMPLIED)[word] for word in spelt) if spelt else 1)
    plain = amount
    for scale in match.captures("scale"):
        amount *= _SCALES[scale.lower()]
    following = _NEXT_WORD.match(text, end)
    if following and language != "en":
        loan = next((size for stem, size in _LOAN_SCALES.items() if following[1].lower().startswith(stem)), None)
        if loan:
            amount, end, following = amount * loan, following.end(), _NEXT_WORD.match(text, following.end())
    written = following[1].replace(" ", "") if following else ""
    word = written.lower()
    counts = not match["nth"] and not (spelt and spelt[-1] in _ORDINALS)
    measure = unit_named(written) if counts else None
    if (sign := text[max(0, start - 1) : start]) in ("$", "€", "£"):
        amount *= _MONEY_SCALES.get(word, 1)
        measure, following = unit_named(sign), following if word in _MONEY_SCALES else None
    elif regex.fullmatch(_YEAR, match[0]) and (not measure or word == "s"):
        return Value(start, end, amount, date=(int(amount), None, None))
    step = Decimal(10) ** int(amount.normalize().as_tuple().exponent)
    if plain and (decimals := int(plain.as_tuple().exponent)):  # the zero of "10.0" is no padding
        step = (amount / plain).scaleb(decimals)
    titled = bool(not counts and following and following[1].istitle())
    bound = _BOUND.search(text, max(0, start - 24), start)
    return Value(
        start,
        following.end() if following and measure else end,
        amount,
        version=digits if digits and not match["scale"] else None,
        unit=measure[0] if measure else "".join(terms(word, language)),
        size=measure[1] if measure else None,
        symbol=written if measure or (len(written) <= 4 and written[1:] != word[1:]) else "",
        step=step,
        bound=next((name for name in _BOUNDS if bound and bound[name]), "exact"),
        numbers_a_thing=titled or bool(digits and not measure and _THING.search(text, max(0, start - 40), start)),
        weak=not measure and not match["scale"] and spelt in [[word] for word in ("one", "first", *_IMPLIED)],
    )
