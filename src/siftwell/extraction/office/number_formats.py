"""Numbers and dates as Excel's format codes show them."""

import datetime as dt
import re

from siftwell.extraction.names import MONTHS

_DATE_PART = re.compile(r'(?i)"[^"]*"|\\.|\[[^]]*\]|[_*].|AM/PM|y+|m+|d+|h+|s+|.')
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_CURRENCY = re.compile(r"\[\$([^]-]*)[^]]*\]")
_LOCAL_DATES = ("m/d/yyyy", "m/d/yy", "mm-dd-yy")  # how programs write the format that follows the reader's locale


def is_date_format(code: str) -> bool:
    return any(part[0] in "yYdD" or part.lower().startswith("mmm") for part in _DATE_PART.findall(code))


def moment_of(serial: float, is_1904: bool) -> dt.datetime | None:
    """None before March 1900, where programs disagree."""
    if not 61 <= serial < 2_900_000:
        return None
    epoch = dt.date(1904, 1, 1) if is_1904 else dt.date(1899, 12, 30)
    return dt.datetime.combine(epoch, dt.time()) + dt.timedelta(seconds=round(serial * 86400))


def shown_number(value: float, code: str, is_1904: bool = False) -> str:
    """With its unit, as a percentage or as a date. It is rounded only if the format gives its decimals."""
    code = code.partition(";")[0].replace("General", "@")
    if is_date_format(code) and (moment := moment_of(value, is_1904)):
        return shown_date(moment, "yyyy-mm-dd" if code in _LOCAL_DATES else code)
    parts = [part for part in _DATE_PART.findall(_CURRENCY.sub(r'"\1"', code)) if part[0] not in "[_*"]
    digits = [at for at, part in enumerate(parts) if part in ("0", "#", "?", "@")]
    if not digits or not {"E", "/", ":"}.isdisjoint(parts):
        return f"{value:.15g}"
    pattern, after = "".join(parts[digits[0] : digits[-1] + 1]), parts[digits[-1] + 1 :]
    value *= 100 if "%" in parts else 1
    while after[:1] == [","]:  # in thousands
        value, after = value / 1000, after[1:]
    style = ".15g" if "@" in pattern else f"{',' if ',' in pattern else ''}.{len(pattern.partition('.')[2])}f"
    return f"{'-' if value < 0 else ''}{_literal(parts[: digits[0]])}{abs(value):{style}}{_literal(after)}".strip()


def shown_date(moment: dt.datetime, code: str) -> str:
    """By an Excel format such as `d mmm yyyy h:mm`. Names are in English."""
    parts = _DATE_PART.findall(code)
    units = [(at, part[0].lower()) for at, part in enumerate(parts) if part[0].lower() in "ymdhs"]
    hour = moment.hour if "AM/PM" not in code.upper() else moment.hour % 12 or 12
    values = {"y": moment.year % 100, "m": moment.month, "d": moment.day, "h": hour, "s": moment.second}
    shown = [
        ("PM" if moment.hour > 11 else "AM") if part.upper() == "AM/PM" else "" if part[0] in "[_*" else part
        for part in parts
    ]
    for place, (at, unit) in enumerate(units):
        width = len(parts[at])
        before, after = (units[near][1] if 0 <= near < len(units) else "" for near in (place - 1, place + 1))
        if unit == "y" and width > 2:
            shown[at] = str(moment.year)
        elif unit in "md" and width > 2:
            name = MONTHS[moment.month - 1] if unit == "m" else _DAYS[moment.weekday()]
            shown[at] = name[:3] if width == 3 else name
        else:
            value = moment.minute if unit == "m" and (before == "h" or after == "s") else values[unit]
            shown[at] = str(value).zfill(2 if width > 1 or unit == "y" else 1)
    return _literal(shown)


def _literal(parts: list[str]) -> str:
    return "".join(part[1:] if part[:1] == "\\" else part.strip('"') for part in parts)
