"""What a passage's title, headings and date say of it: whose it is, and of what time."""

import datetime as dt
import re
from collections.abc import Sequence

from siftwell.ranking.keywords import stems_of
from siftwell.records.documents import Passage
from siftwell.records.results import Match
from siftwell.text.rarity import rarity
from siftwell.text.words import content_words

_LOG = re.compile(r"(?i)\bchange.?log|\bchanges\b|release.?notes|\breleases?\b|what.s new|\bhistory\b|\bnews\b")
_ENTRY = re.compile(r"(?i)(?:^|\b(?:version|release|in) |\bv|\[)\d+\.\d+(?![.\d]*\. )|\d{4}-\d\d-\d\d")
_ABOUT_CHANGES = re.compile(
    r"(?i)\b(?:version|release[sd]?|changed|change.?log|new|latest|added|introduced|removed|deprecated|fixed|since)\b"
    r"|\d\.\d|\b(?:19|20)\d\d\b"
)
_REFERENCE = re.compile(r"([^\W\d_]+) (\d+(?:\.\d+)+)")
_IDENTIFIER = re.compile(r"\b[^\W_]+(?:_[^\W_]+)+|(?<![\w-])--\w[\w-]*")
_RARE = 0.5
_CAPITALISED = re.compile(r"(?<=\w )[A-Z]\w+")
_YEAR = re.compile(r"(?<![\d.])(?:19|20)\d\d(?!\d|\.\d)")
_NEWEST = re.compile(r"(?i)\b(?:latest|newest|recent(?:ly)?|current(?:ly)?|now)\b|최신|最新")
_HALF_LIFE = 365  # days


def is_history(passage: Passage, query: str) -> bool:
    """A mail's quoted part, or an entry of a change log that the query does not ask for, may no longer hold."""
    if passage.quoted:
        return True
    names = (*passage.names, passage.title, *passage.headings)
    is_an_entry = any(map(_LOG.search, names[:-1] or names)) and any(map(_ENTRY.search, names))
    return is_an_entry and not _ABOUT_CHANGES.search(query)


def subject_shares(query: str, language: str, passages: Sequence[Passage]) -> list[float]:
    """Of the query's names that some file or folder is called by, such as a company's, the share in each one's own.

    An entry that is headed by the query's very identifier is of its subject too: to the models, `work_mem` and
    `maintenance_work_mem` are much alike.
    """
    labels = [" ".join((*passage.names, passage.title)) for passage in passages]
    held = {label: set(stems_of(label, language)) for label in set(labels)}
    rare = (word for word in content_words(query, language) if word.isalpha() and rarity(word, language) >= _RARE)
    names = rare if query.islower() else _CAPITALISED.findall(query)  # people who type no capitals name things too
    named = set(stems_of(" ".join(names), language)) & set().union(*held.values())
    identifiers = set(_IDENTIFIER.findall(query))
    return [
        len(named & held[label]) / (len(named) or 1)
        + any(not identifiers.isdisjoint(_IDENTIFIER.findall(heading)) for heading in passage.headings[-1:])
        for label, passage in zip(labels, passages, strict=True)
    ]


def as_referred_to(query: str, text: str) -> str:
    """An item numbered "2.2" is what "clause 2.2" refers to, so for the reranker it is given that name."""
    for word, number in _REFERENCE.findall(query):
        text = re.sub(rf"(?m)(^|: ){re.escape(number)}\.? ", rf"\g<1>{word} {number} says: ", text)
    return text


def date_of(date: dt.date | None, title: str, names: Sequence[str]) -> dt.date | None:
    """A document's own date, or else the start of the one year that its title or name gives."""
    years = set(_YEAR.findall(" ".join((title, *names))))
    return date or (dt.date(int(years.pop()), 1, 1) if len(years) == 1 else None)


def timeliness(query: str, matches: Sequence[Match]) -> list[float]:
    """From 0 to 1: whether each is of the year that the query gives, or else how new. "Latest" doubles it."""
    dates = [date_of(match.date, match.passage.title, match.passage.names) for match in matches]
    if years := set(_YEAR.findall(query)):
        return [
            1.0 if years & set(_YEAR.findall(f"{date} {match.passage.labelled_text}")) else 0.0 if date else 0.5
            for date, match in zip(dates, matches, strict=True)
        ]
    newest, stress = max(filter(None, dates), default=dt.date.min), 2 if _NEWEST.search(query) else 1
    return [stress * (0.5 ** ((newest - date).days / _HALF_LIFE) if date else 0.5) for date in dates]
