"""The words of a question, each accounted for by an operation, a column, a value or a figure of one table, or not."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from siftwell.tabular import storing
from siftwell.tabular.database import Table
from siftwell.tabular.values import MONTH_NUMBERS, parse_day, parse_figure
from siftwell.text.folding import fold_name, without_accents
from siftwell.text.stopwords import STOPWORDS
from siftwell.text.words import terms

Operation = Literal[
    "count", "sum", "mean", "share", "most", "least", "highest", "lowest", "latest", "earliest", "dearest", "cheapest",
    "top", "bottom", "often", "distinct", "which", "who", "when", "list", "per", "not", "or", "and", "to", "between",
    ">", ">=", "<", "<=", "rows", "month", "year", "money", "people", "verb", "filler",
]  # fmt: skip
Role = Operation | Literal["column", "value", "figure", "day", "subject", "unknown"]

_PHRASES: dict[Operation, str] = {
    "count": "how many, number of, total number of, count, count of, total count of, how many total, how often",
    "sum": "total, total of, total for, sum, how much, combined, add up, summed",
    "mean": "average, mean, avg",
    "share": "percentage of, percent of, share of, proportion of, fraction of",
    "most": "most, more",
    "least": "least, fewest, fewer, less",
    "highest": "highest, largest, biggest, greatest, higher, larger, bigger, greater, maximum, max",
    "lowest": "lowest, smallest, lower, smaller, minimum, min",
    "latest": "latest, most recent, newest",
    "earliest": "earliest",
    "dearest": "most expensive, dearest, costliest",
    "cheapest": "cheapest, least expensive",
    "top": "top",
    "bottom": "bottom",
    "often": "common, frequent, frequently, often",
    "distinct": "different, distinct, unique",
    "which": "which, what",
    "who": "who",
    "when": "when",
    "list": "list, show, find",
    "per": "per, by, each, every, grouped by, broken down by, split by",
    "not": "not, no, non, excluding, except, other than, apart from, isn t, aren t, wasn t, weren t, haven t, hasn t",
    "or": "or",
    "and": "and",
    "to": "to, through",
    "between": "between",
    ">": "more than, greater than, higher than, larger than, bigger than, over, above, exceeding, exceed, exceeds, "
    "after, later than, >",
    ">=": "at least, no less than, or more, or higher, or above, and above, or over, or later, since, >=",
    "<": "less than, fewer than, lower than, smaller than, under, below, before, earlier than, <",
    "<=": "at most, no more than, up to, or less, or fewer, or lower, or below, or under, or earlier, <=",
    "rows": "row, rows, record, records, entry, entries, lines, times, ones, instances, transactions",
    "month": "month, months",
    "year": "year, years",
    "money": "value, worth, spend, spent, spending, money, cost, costs, earn, earns",
    "people": "people, persons, individuals, employees, staff, workers, members, participants, players, students",
    "verb": "listed, shown, recorded, given, made, make, placed, received, receive, obtained, earned, achieved, "
    "place, participate, participated, take part, took part, compete, competed, "
    "scored, came, come, comes, belong, belongs, work, works, marked, appear, appears, appeared, occur, occurs, exist, "
    "contain, contains, table, sheet, spreadsheet, file, chart, data, column, breakdown",
    "filler": "a, an, the, of, in, on, at, for, from, with, is, are, was, were, be, been, being, has, have, had, "
    "having, do, does, did, there, that, whose, where, as, s, all, any, we, our, i, my, me, us, it, its, his, her, he, "
    "she, their, they, this, these, those, please, tell, give, get, got, in total, in all, overall, altogether, "
    "across, among, during, out of, equal to, equals, exactly, still, currently, this list, the list, break down, "
    "calculate, =",
}
_OPERATIONS = {tuple(phrase.split()): role for role, phrases in _PHRASES.items() for phrase in phrases.split(", ")}
_TOKEN = re.compile(r"[<>]=?|=|(?:(?<!\w)-)?[$€£¥]?\d+(?:[-.,/:]\d+)*[^\W_]*(?: ?[%€]|\+)?|[^\W_]+[+#]*")
_SIGNS = {"!=": " not ", "<>": " not ", "≠": " not ", "≥": ">=", "≤": "<=", "=>": ">=", "=<": "<="}
_ALSO_VALUES = (None, "money", "people", "verb", "top", "bottom")
_NEGATIONS = {"not", "no", "non", "un", "never", "without", "partly", "partially", "ex", "former"}
_OF_A_KEY = {"id", "no", "nr", "number", "name", "ref", "code", "title"}
_NUMBERS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_LONGEST_SPAN = 12
_MOST_VALUES = 50
_LONGEST_NAME = 8  # words; what is longer is prose, and only matches as a whole


@dataclass(frozen=True)
class Term:
    role: Role
    text: str  # as the question has it
    column: int = -1
    values: tuple[tuple[int, tuple[str, ...]], ...] = ()  # each column that has the value, with its spellings there
    rows: int = 0  # that have the value
    is_partial: bool = False  # the words are only some of the name's or the value's
    near: tuple[str, ...] = ()  # other values that hold its words, as Senior Engineer does for Engineer


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(without_accents(text).replace("&", " and "))


@lru_cache(100_000)
def stem(token: str) -> str:
    return " ".join(terms(token)) or token.lower() if token.isalpha() else token.lower()


def stems(text: str) -> tuple[str, ...]:
    return tuple(map(stem, tokens(text)))


def _spelled_out(question: str) -> str:
    """A sign that is no token would be passed over, and the query would say something else."""
    return re.sub("|".join(_SIGNS), lambda sign: _SIGNS[sign[0]], re.sub(r"(?i)(?<=what )%", "share", question))


def operations_in(question: str) -> set[Operation]:
    """Before any table is opened."""
    words = [token.lower() for token in tokens(_spelled_out(question))]
    spans = (tuple(words[at : at + size]) for at in range(len(words)) for size in (1, 2, 3))
    return {_OPERATIONS[span] for span in spans if span in _OPERATIONS}


def terms_of(question: str, table: Table) -> list[Term]:
    """From left to right, the longest match wins. Among equals, the first that `_readings` gives."""
    question = _spelled_out(question.lower() if question.isupper() else question)
    found = list(_TOKEN.finditer(text := without_accents(question).replace("&", " and ")))
    vocabulary, at, matched = _Vocabulary(table, [token[0] for token in found]), 0, list[Term]()
    while at < len(found):
        for end in range(min(len(found), at + _LONGEST_SPAN), at, -1):
            words = [token[0] for token in found[at:end]]
            if term := next(vocabulary.readings(words, text[found[at].start() : found[end - 1].end()]), None):
                break
        matched.append(term or Term("unknown", found[at][0]))
        at = end
    return matched


def _is_content(word: str) -> bool:
    """IT, US and A are values, though they are spelled like small words."""
    return word.isupper() or not (word.lower() in STOPWORDS["en"] or _OPERATIONS.get((word.lower(),)) == "filler")


class _Vocabulary:
    def __init__(self, table: Table, words: Sequence[str]) -> None:
        columns = table.schema.columns
        self._whole_names = [stems(column.name.replace("_", " ")) for column in columns]
        self._names = [
            stems(re.sub(r"[(\[].*?[)\]]", "", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", c.name))) for c in columns
        ]
        self._subjects = {*stems(f"{table.name} {table.schema.title} {table.schema.caption[:80]}")}
        self._quantities = [at for at, c in enumerate(columns) if re.fullmatch("(?i)qty|quantity|units|pcs", c.name)]
        has_dates = any(column.kind == "date" or re.search("(?i)year", column.name) for column in columns)
        self._periods = {word for word in self._subjects if re.fullmatch(r"(?:19|20)\d\d", word) and not has_dates}
        self._values = [(field, text, stems(text), count) for field, text, count in _texts_with(table, words)]

    def readings(self, words: list[str], text: str) -> Iterator[Term]:
        span, operation = tuple(map(stem, words)), _OPERATIONS.get(tuple(word.lower() for word in words))
        has_content = any(map(_is_content, words)) and text != "I"
        named = [at for at, name in enumerate(self._whole_names) if name == span]
        named = named or [at for at, name in enumerate(self._names) if name == span]
        named = named or (self._quantities if text.lower() in ("units", "pieces", "quantity") else [])
        if len(named) == 1 and has_content:
            yield Term("column", text, named[0])
        if has_content and (operation in _ALSO_VALUES or text.isupper()):
            yield from self._value(text, span, is_partial=False)
        if operation in ("people", "money") and span[0] in self._subjects:
            yield Term("subject", text)
        if operation and operation != "verb" and not (operation == "filler" and text.isupper() and len(text) > 1):
            yield Term(operation, text)
        if span[0] in self._periods and len(words) == 1:
            yield Term("subject", text)
        if len(words) < 5 and (parse_day(text) or text.lower() in MONTH_NUMBERS):
            yield Term("day", text)
        if (len(words) == 1 or words[1:] in (["thousand"], ["million"], ["billion"])) and parse_figure(text):
            yield Term("figure", text)
        if text.lower() in _NUMBERS:
            yield Term("figure", str(_NUMBERS.index(text.lower()) + 2))
        if re.fullmatch(r"(?i)\d+(?:st|nd|rd|th) (?:place|position)s?", text):
            yield Term("figure", words[0])
        if not (_is_content(words[0]) and _is_content(words[-1])) or text == "I":
            return
        holders = [at for at, name in enumerate(self._names) if _holds(name, span)]
        keys = [at for at in holders if set(self._names[at]).difference(span) <= {*map(stem, _OF_A_KEY)}]
        if keys and (len(keys) == 1 or self._subjects.issuperset(span)):
            yield Term("column", text, keys[0])
        if len(words) == 1 and span[0] in self._subjects:
            yield Term("subject", text)
        if len(holders) == 1 and not _NEGATIONS.intersection(self._names[holders[0]]):
            yield Term("column", text, holders[0], is_partial=True)
        if not holders:
            yield from self._value(text, span, is_partial=True)
        if operation == "verb" and not holders and not any(_holds(words, span) for _, _, words, _ in self._values):
            yield Term("filler", text)  # only now, since Received may be a status

    def _value(self, text: str, span: tuple[str, ...], is_partial: bool) -> Iterator[Term]:
        by_column, rows = defaultdict[int, list[str]](list), 0
        for field, value, words, count in self._values:
            if _holds(words, span) if is_partial else words == span:
                if is_partial and (len(words) > _LONGEST_NAME or _NEGATIONS.intersection(words).difference(span)):
                    return
                by_column[field].append(value)
                rows += count
        for field, values in by_column.items():  # Open is not Opened, if the table has both
            by_column[field] = [value for value in values if fold_name(value) == fold_name(text)] or values
        if by_column and max(map(len, by_column.values())) <= _MOST_VALUES:
            spellings = tuple((field, tuple(values)) for field, values in by_column.items())
            others = (value for field, value, words, _ in self._values if field in by_column and _holds(words, span))
            near = tuple(value for value in others if not any(value in values for values in by_column.values()))
            yield Term("value", text, values=spellings, rows=rows, is_partial=is_partial, near=near)


def _holds(words: Sequence[str], span: tuple[str, ...]) -> bool:
    return span[0] in words and any(tuple(words[at : at + len(span)]) == span for at in range(len(words)))


def _needles(words: Sequence[str]) -> list[str]:
    """What a text must contain to have one of these words, in some form."""
    wanted = [
        word.lower()
        for word in words
        if _is_content(word) and (_OPERATIONS.get((word.lower(),)) in _ALSO_VALUES or word.isupper())
    ]
    return list(dict.fromkeys(word[: max(3, len(stem(word)) - 1)] if word.isalpha() else word for word in wanted))


def _texts_with(table: Table, words: Sequence[str]) -> list[tuple[int, str, int]]:
    needles = _needles(words)[:40]
    score = " + ".join(["(instr(folded, ?) > 0)"] * len(needles)) or "0"
    query = f"""SELECT field, text, count, {score} AS score FROM texts_{table.schema.position}
        WHERE score AND length(text) < 2000 ORDER BY score DESC, length(text) LIMIT 5000"""
    with storing.connect(table.stem) as database:
        return [row[:3] for row in database.execute(query, needles)]


def rows_with(table: Table, words: Sequence[str]) -> int | None:
    """How many rows have the most of these words, or None if no row has any. Counts to two."""
    if not (needles := _needles(words)[:20]):
        return None
    score = " + ".join(["(instr(lower(text), ?) > 0)"] * len(needles))
    query = f"SELECT {score} AS score FROM written_{table.schema.position} WHERE score ORDER BY score DESC LIMIT 2"
    with storing.connect(table.stem) as database:
        scores = database.execute(query, needles).fetchall()
    return scores.count(scores[0]) if scores else None
