"""A query in the forms that APIs want."""

import datetime as dt
import re

from siftwell.records.results import Query
from siftwell.text.stopwords import STOPWORDS

_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}
_KEYWORD = re.compile(r"\w[\w.+#-]*")
_COUNTRIES = {"en": "us", "ko": "kr", "zh": "cn", "ja": "jp", "pt": "br", "sv": "se", "da": "dk", "cs": "cz"}
_COUNTRIES |= {code: code for code in ("de", "es", "fi", "fr", "hu", "id", "it", "nl", "no", "pl", "ro", "ru", "tr")}


def keywords(query: Query, most: int = 8) -> list[str]:
    """For APIs that want every word to match. Operators and punctuation are left out, but `C++` stays whole."""
    words = list(dict.fromkeys(word.rstrip(".-").lower() for word in _KEYWORD.findall(query.text)))
    stopwords = STOPWORDS.get(query.language, frozenset()) | {"and", "or", "not"}
    return ([word for word in words if word not in stopwords] or words)[:most]


def shortened(text: str, characters: int, words: int | None = None) -> str:
    """Cut at a word's end to fit an API's limit."""
    text = " ".join(text.split()[:words])
    return text if len(text) <= characters else text[: characters + 1].rsplit(" ", 1)[0][:characters]


def since(query: Query) -> dt.datetime | None:
    return dt.datetime.now(dt.UTC) - dt.timedelta(_DAYS[query.time_range]) if query.time_range else None


def period_letter(query: Query, prefix: str = "") -> str | None:
    """`d`, `w`, `m` or `y`."""
    return prefix + query.time_range[0] if query.time_range else None


def country_of(query: Query) -> str | None:
    """Where the query's language is most at home."""
    return _COUNTRIES.get(query.language)
