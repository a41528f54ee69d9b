"""The date that a file states for itself."""

import datetime as dt
from contextlib import suppress
from typing import Any

# To try every language that dateparser knows takes seconds.
_LANGUAGES = ["en", "de", "es", "fr", "it", "ja", "ko", "nl", "pt", "ru", "zh"]


def stated_date(text: str) -> dt.date | None:
    """None unless the text names one whole day: 01/02/2024 could be either of two."""
    if not text.strip():
        return None
    with suppress(ValueError):
        return dt.date.fromisoformat(text[:10])
    import dateparser  # slow to load, and most dates are ISO

    days = set()
    for order in ("YMD",) if text[:4].isdigit() else ("DMY", "MDY"):
        settings: Any = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"], "DATE_ORDER": order}
        if reading := dateparser.parse(text[:60], languages=_LANGUAGES, settings=settings):
            days.add(reading.date())
    return days.pop() if len(days) == 1 else None
