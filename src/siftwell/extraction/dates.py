"""The date that a file states for itself."""

import datetime as dt
from contextlib import suppress


def stated_date(text: str) -> dt.date | None:
    """None unless the text names one whole day: 01/02/2024 could be either of two."""
    if not text.strip():
        return None
    with suppress(ValueError):
        return dt.date.fromisoformat(text[:10])
    import dateparser  # slow to load, and most dates are ISO

    orders = ("YMD",) if text[:4].isdigit() else ("DMY", "MDY")
    readings = (
        dateparser.parse(
            text[:60], settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"], "DATE_ORDER": order}
        )
        for order in orders
    )
    days = {reading.date() for reading in readings if reading}
    return days.pop() if len(days) == 1 else None
