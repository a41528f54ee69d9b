"""The rows that a question is about."""

import re
from dataclasses import dataclass, replace

from siftwell.tabular.schema import Column, Schema, identifier, literal
from siftwell.tabular.terms import Term
from siftwell.tabular.values import MONTH_NUMBERS, parse_day, parse_figure

_COMPARISONS = {">": "over", ">=": "at least", "<": "under", "<=": "at most", "=": ""}
_IN_TIME = {">": "after", ">=": "from", "<": "before", "<=": "up to", "=": "in"}
MONEY = re.compile(r"(?i)amount|total|cost|price|value|revenue|sales|spend|fee|salary|sum\b|[$€£¥]")
_ASKING = ("which", "list", "count", "distinct", "per")
_FLAGS = ({"yes", "no"}, {"y", "n"}, {"true", "false"})
_OF_TIME = re.compile(r"(?i)after|before|since|later|earlier|^by$")
_YEAR = re.compile(r"(?:19|20)\d\d")


class Unclear(Exception):
    """The question cannot be put as a query without a guess. Its message is a sentence, or empty."""


@dataclass(frozen=True)
class Condition:
    column: int
    sql: str
    words: str
    is_partial: bool = False
    values: tuple[str, ...] = ()  # that it asks for
    is_a_choice: bool = False  # as in "North or South"
    of_a_group: str = ""  # its other reading, for HAVING: all of a customer's rows pass it, or they have both values


def amounts(schema: Schema) -> list[int]:
    return [at for at, column in enumerate(schema.columns) if column.kind == "number" and not column.is_label]


def sums_of_money(schema: Schema) -> list[int]:
    """Prices and rates count only where there is nothing else."""
    columns = schema.columns
    money = [at for at in amounts(schema) if MONEY.search(f"{columns[at].name} {columns[at].unit}")]
    return [at for at in money if not re.search(r"(?i)price|rate|unit|\bper\b|%", columns[at].name)] or money


def dated(schema: Schema) -> list[int]:
    """The columns of dates, or else those of years."""
    columns = list(enumerate(schema.columns))
    years = [at for at, column in columns if column.is_label and all(map(_YEAR.fullmatch, column.samples))]
    return [at for at, column in columns if column.kind == "date"] or years


def only(columns: list[int], schema: Schema, meant: str) -> int:
    if len(columns) == 1:
        return columns[0]
    if columns:
        raise Unclear(f"“{meant}” could be about {' or '.join(schema.columns[at].name for at in columns[:5])}.")
    doubt = next((column.doubt for column in schema.columns if column.kind == "text" and column.doubt), "")
    raise Unclear(f"No column fits “{meant}”. {doubt}".strip())


def take_conditions(terms: list[Term], schema: Schema) -> list[Condition]:
    """Removes their terms from the list, which has no fillers."""
    conditions: list[Condition] = []
    at = 0
    while at < len(terms):
        term = terms[at]
        if term.role == "value":
            at = _take_values(terms, at, schema, conditions)
        elif term.role in ("figure", "day") and not is_a_limit(terms, at):
            at = _take_comparison(terms, at, schema, conditions)
        elif term.role == "column" and _flag(schema.columns[term.column]) and _role(terms, at - 1) != "per":
            yes, column = _flag(schema.columns[term.column]), schema.columns[term.column]
            if _role(terms, at + 1) == "value" and term.column in dict(terms[at + 1].values):
                at += 1
                continue
            at = _add(terms, at, at + 1, _among(term.column, column, (yes,)), conditions)
        else:
            at += 1
    columns = [condition.column for condition in conditions if condition.values]
    if len(columns) != len(set(columns)):
        raise Unclear
    return conditions


def is_a_limit(terms: list[Term], at: int) -> bool:
    """As in "top 5" and "the 3 largest"."""
    ranks = ("highest", "lowest", "dearest", "cheapest", "latest", "earliest", "most", "least")
    is_small = terms[at].text.isdigit() and 0 < int(terms[at].text) <= 500
    is_leading = all(term.role in ("which", "who", "list") for term in terms[:at])
    return is_small and (_role(terms, at - 1) in ("top", "bottom") or (is_leading and _role(terms, at + 1) in ranks))


def _role(terms: list[Term], at: int) -> str:
    return terms[at].role if 0 <= at < len(terms) else ""


def _flag(column: Column) -> str:
    """How a column of yes and no spells yes."""
    said = {text.lower() for text in column.samples}
    is_flag = column.kind == "text" and any(said <= pair for pair in _FLAGS)
    return next((text for text in column.samples if is_flag and text[0] in "yYtT"), "")


def _add(terms: list[Term], start: int, end: int, condition: Condition, conditions: list[Condition]) -> int:
    if _role(terms, start - 1) == "not":
        start -= 1
        words = condition.words.replace(" is ", " is not ", 1)
        sql = f"({condition.sql}) IS NOT 1"
        condition = replace(condition, sql=sql, words=words, of_a_group=f"min({sql})")
    start -= _role(terms, start - 1) in ("and", "to") or (
        _role(terms, start - 1) == "per" and terms[start - 1].text == "by"
    )
    conditions.append(condition)
    del terms[start:end]
    return start


def _among(at: int, column: Column, values: tuple[str, ...], is_partial: bool = False) -> Condition:
    name, listed = identifier(column.name), ", ".join(map(literal, values))
    named = " or ".join(f"“{value}”" for value in values[:6]) + f" or {len(values) - 6} more" * (len(values) > 6)
    sql = f"{name} = {listed}" if len(values) == 1 else f"{name} IN ({listed})"
    return Condition(at, sql, f"{column.name} is {named}", is_partial, values)


def _take_values(terms: list[Term], start: int, schema: Schema, conditions: list[Condition]) -> int:
    run, end, fitting = [terms[start]], start + 1, set(dict(terms[start].values))
    while _role(terms, following := end + (_role(terms, end) in ("or", "and"))) == "value":
        shared = fitting.intersection(dict(terms[following].values))
        if not shared:
            break
        if terms[end].role != "or" and (terms[following].is_partial or run[-1].is_partial):
            raise Unclear  # two parts of one name, or two names
        run, end, fitting = [*run, terms[following]], following + 1, shared
    is_a_choice = any(term.role == "or" for term in terms[start:end]) and _role(terms, start - 1) != "not"
    before = start - 1 - (_role(terms, start - 1) == "not")
    if _role(terms, before) == "column" and terms[before].column in fitting and _role(terms, before - 1) not in _ASKING:
        fitting = {terms.pop(before).column}
        start, end = start - 1, end - 1
    elif _role(terms, end) == "column" and terms[end].column in fitting:
        fitting, end = {terms[end].column}, end + 1
    at = only(sorted(fitting), schema, run[0].text)
    values = tuple(dict.fromkeys(value for term in run for value in dict(term.values)[at]))
    condition = _among(at, schema.columns[at], values, any(term.is_partial for term in run))
    if any(term.role == "and" for term in terms[start:end]):
        both = f"count(DISTINCT CASE WHEN {condition.sql} THEN {identifier(schema.columns[at].name)} END)"
        condition = replace(condition, of_a_group=f"{both} >= {len(run)}")
    return _add(terms, start, end, replace(condition, is_a_choice=is_a_choice), conditions)


def _take_comparison(terms: list[Term], at: int, schema: Schema, conditions: list[Condition]) -> int:
    start, end, bounds = at, at + 1, [("=", terms[at])]
    is_range = _role(terms, end + 1) == terms[at].role
    if is_range and (_role(terms, end) == "to" or (_role(terms, end), _role(terms, at - 1)) == ("and", "between")):
        bounds = [(">=", terms[at]), ("<=", terms[end + 1])]
        start, end = at - (_role(terms, at - 1) == "between"), end + 2
    elif _role(terms, at - 1) in _COMPARISONS:
        start, bounds = at - 1, [(_role(terms, at - 1), terms[at])]
    elif at and terms[at - 1].text.lower() == "by" and (terms[at].role == "day" or _YEAR.fullmatch(terms[at].text)):
        start, bounds = at - 1, [("<=", terms[at])]
    elif _role(terms, end) in (">=", "<=") and terms[end].text.lower().startswith(("or ", "and ")):
        end, bounds = end + 1, [(_role(terms, end), terms[at])]
    text, columns = terms[at].text, schema.columns
    figure = parse_figure(text) if terms[at].role == "figure" else None
    is_year = bool(_YEAR.fullmatch(text))
    # "The amount after 2023" and "the amount from 2023 to 2024" are not about amounts of that size.
    is_in_span = any(columns[at].samples[0][:4] <= text <= columns[at].samples[1][:4] for at in dated(schema))
    is_time = is_year and bool(
        bounds[0][0] == "=" or _OF_TIME.search(terms[start].text) or (is_in_span and bounds[-1][0] == "<=")
    )

    def fits(place: int) -> bool:
        if _role(terms, place) != "column":
            return False
        column = columns[terms[place].column]
        if not figure or is_time:
            return terms[place].column in dated(schema) or bool(figure and column.is_label and not dated(schema))
        return (column.kind == "number" and figure.unit in ("", column.unit)) or (column.kind == "date" and is_year)

    if fits(end):
        chosen, end = terms[end].column, end + 1
    elif fits(start - 1) and _role(terms, start - 2) != "count":
        chosen = terms[start - 1].column
        start -= _role(terms, start - 2) not in ("sum", "mean", "highest", "lowest")  # there it is also the measure
    elif not figure or (is_year and dated(schema)) or (is_time and bounds[0][0] != "="):
        chosen = only(dated(schema), schema, text)
    else:
        by_unit = [place for place, column in enumerate(columns) if figure.unit and column.unit == figure.unit]
        bare = [place for place in amounts(schema) if not columns[place].unit or not figure.unit]
        if not by_unit and (bounds[0][0] == "=" or figure.unit not in ("", "$", "€", "£")):
            raise Unclear(f"No column is named for “{text}”.")
        fitting = by_unit or bare
        if _role(terms, start - 1) == "money" or figure.unit in ("$", "€", "£"):
            fitting = [place for place in fitting if place in sums_of_money(schema)]
        chosen = only(fitting, schema, text)
    start -= _role(terms, start - 1) in ("money", "year", "month") and _role(terms, start - 2) not in _ASKING
    column = columns[chosen]
    if bounds[0][0] == "=" and _role(terms, start - 1) == "and" and any(c.column == chosen for c in conditions):
        raise Unclear(f"Ask for one {column.name} at a time, or for a range.")
    if column.stray and column.stray.has_figures:
        raise Unclear(column.warning)
    if column.is_label and bounds[0][0] != "=" and len(bounds) == 1 and chosen not in dated(schema):
        raise Unclear(f"In {column.name}, higher could mean better or greater.")
    parts = [_compared(column, sign, term) for sign, term in bounds]
    sql, words = " AND ".join(sql for sql, _ in parts), " and ".join(words for _, words in parts)
    return _add(terms, start, end, Condition(chosen, sql, f"{column.name} is {words}"), conditions)


def _compared(column: Column, sign: str, term: Term) -> tuple[str, str]:
    name, text = identifier(column.name), term.text
    if column.kind == "number":
        if not (figure := parse_figure(text)):
            raise Unclear(f"{column.name} has no days or months.")
        return f"{name} {sign} {figure.value!r}", f"{_COMPARISONS[sign]} {text}".strip()
    if month := MONTH_NUMBERS.get(text.lower()):
        if sign != "=" and column.samples[0][:4] != column.samples[1][:4]:
            raise Unclear(f"{column.name} has several years, and “{text}” names none.")
        return f"substr({name}, 6, 2) {sign} '{month:02}'", f"{_IN_TIME[sign]} {text}"
    day = parse_day(text) or text
    lead = "on" if sign == "=" and len(day) > 7 else _IN_TIME[sign]
    return f"substr({name}, 1, {len(day)}) {sign} {literal(day)}", f"{lead} {text}"
