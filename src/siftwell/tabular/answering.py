"""A question about all the rows of a table, without a language model: the figure, or why it takes more."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from siftwell.errors import InputError
from siftwell.records.documents import split_cells
from siftwell.records.report import Citation, Covered, ReportTable, ShortAnswer, Statement, TableCell, TableRow
from siftwell.tabular.conditions import Unclear, dated
from siftwell.tabular.database import QueryResult, Table, Tables, describe_column
from siftwell.tabular.planning import MOST_TIED, Plan, plan_of
from siftwell.tabular.schema import Column, Value, identifier, shown
from siftwell.tabular.terms import Term, operations_in, rows_with, stems, terms_of

_OVER_ROWS = {"count", "sum", "mean", "share", "most", "least", "highest", "lowest", "dearest", "cheapest"}
_MAY_BE = _OVER_ROWS | {"latest", "earliest", "top", "bottom", "which", "list", "per", "distinct"}
_ABOUT_ALL = re.compile(
    r"""(?ix)\b(?:all|every|each|per|list|median|breakdown|top\ \d+|(?:old|young|long|short|fast|slow|tall|heavi|b)est
    |worst|any|both|first|last|than|which\ \w+s|wie\ ?viele|combien|cu[aá]nt[oa]s|quant[ieoa]s?|hoeveel)\b|多少|몇"""
)
_MAY_LIST = re.compile(
    r"(?i)\b(?:which|who|list|show|find|what (?:are|were)|what \w+s|per|by|each|different|distinct)\b"
)
_OF_A_RULE = re.compile(r"(?i)\b(?:max|maximum|min|minimum|may|can|must|should|shall|allowed|need|why|how (?:do|to))\b")
_REFERS_BACK = re.compile(
    r"(?i)^\W*(?:and|what about|how about)\b|\b(?:its?|their|his|her|he|she|they|this|that|these|those|ones)\b"
)
_MOST_WORDS = 40
_MOST_TABLES = 20  # that are tried; the likeliest by their names and columns
_MOST_ROWS, _MOST_CELLS = 500, 4000
_FEWEST_ROWS_IN_PROSE = 5
_WORDS_OF_PROSE = 9  # a cell with more is a sentence, as in a sheet of questions and answers


@dataclass(frozen=True)
class Outcome:
    """Citations name each table by its place in `tables`, from 1."""

    tables: tuple[Table, ...]
    answer: tuple[Statement, ...] = ()  # none, if it takes a model or SQL
    short_answer: ShortAnswer | None = None
    table: ReportTable | None = None
    notes: tuple[str, ...] = ()
    is_sure: bool = False

    @property
    def covered(self) -> tuple[Covered, ...]:
        rows = self.tables[0].schema.rows
        return (Covered("row", rows, rows),) if self.answer else ()


@dataclass(frozen=True)
class _Match:
    """The question, read against one table."""

    table: Table
    terms: list[Term]
    names_file: int  # words of the table's name that it has
    plan: Plan | None = None
    cause: str = ""  # why there is no plan

    @property
    def named(self) -> int:
        return sum(term.role in ("column", "value", "subject") for term in self.terms)

    @property
    def unknown(self) -> int:
        return sum(term.role == "unknown" for term in self.terms)

    @property
    def rank(self) -> tuple[bool, int]:
        return self.table.is_sheet, self.names_file


def may_be_about_rows(question: str) -> bool:
    """By its words alone, before any file is looked at."""
    if len(question.split()) > _MOST_WORDS:
        return False
    asked = operations_in(question) & _MAY_BE
    return bool(asked - {"which"} or _ABOUT_ALL.search(question) or _MAY_LIST.search(question))


def answer_from_rows(question: str, tables: Tables, has_prose: bool, follows: bool = False) -> Outcome | None:
    """None for a look-up or a question about prose. `has_prose` says that more than sheets is searched."""
    if has_prose and _OF_A_RULE.search(question):
        return None
    matches = [_match(question, table) for table in _likeliest(question, tables.tables, has_prose)]
    best = [match for match in matches if match.named == max(other.named for other in matches)]
    if not best or any(_is_stated(question, match.table) for match in best):
        return None
    best.sort(key=lambda match: (not match.table.is_sheet, -match.names_file, match.unknown))
    planned = [match for match in best if match.plan]
    planned = [match for match in planned if match.rank == planned[0].rank]
    first = (planned or best)[0]
    table, cause = first.table, first.cause
    # Among prose, or after another question, one word in common is too little.
    is_named = first.named > 1 or bool(first.named and first.names_file)
    if follows and (not is_named or _REFERS_BACK.search(question)):
        cause = "It seems to build on an earlier question, so ask it in full."
    elif len(planned) > 1:
        cause = f"It fits {len(planned)} tables: name one."
    elif first.plan and (is_named or not has_prose):
        # In prose, a table by years is there to be looked up: "total revenue" is seldom meant over all of them.
        if not table.is_sheet and dated(table.schema) and not first.plan.conditions:
            return None
        try:
            outcome = _computed(first.plan, table, first.terms, tables)
        except Unclear as unclear:
            return _declined([table], str(unclear)) if table.is_sheet and _is_over_rows(question) else None
        is_odd = table.stored.notes or table.schema.remarks or table.schema.is_filled_down or table.schema.summing_row
        is_plain = table.is_sheet and table.schema.has_header and not is_odd
        has_rival = any(match is not first and match.rank == first.rank and not match.unknown for match in best)
        return outcome and replace(outcome, is_sure=outcome.is_sure and is_plain and not (follows or has_rival))
    is_its_subject = is_named and first.named + bool(first.names_file) > first.unknown
    if not (table.is_sheet and _is_over_rows(question)) or (has_prose and not is_its_subject):
        return None
    if any(_is_a_look_up(match.terms, match.table) for match in best[:3]):
        return None
    return _declined([match.table for match in planned or [first]], cause)


def _match(question: str, table: Table) -> _Match:
    terms = terms_of(question, table)
    match = _Match(table, terms, len({word for word in stems(table.name) if len(word) > 2} & set(stems(question))))
    try:
        return replace(match, plan=plan_of(terms, table))
    except Unclear as unclear:
        return replace(match, cause=str(unclear))


def _is_over_rows(question: str) -> bool:
    return bool(operations_in(question) & _OVER_ROWS or _ABOUT_ALL.search(question))


def _likeliest(question: str, tables: Sequence[Table], has_prose: bool) -> list[Table]:
    asked = {word for word in stems(question) if len(word) > 2 and not operations_in(word)}

    def overlap(table: Table) -> int:
        names = [table.name, table.schema.caption, *(column.name for column in table.schema.columns)]
        return len(asked.intersection(stems(" ".join(names))))

    usable = [table for table in tables if table.is_sheet or table.schema.rows >= _FEWEST_ROWS_IN_PROSE]
    return sorted(filter(overlap, usable) if has_prose else usable, key=overlap, reverse=True)[:_MOST_TABLES]


def _is_stated(question: str, table: Table) -> bool:
    """Whether a row such as "Total income" gives it, in words that no column has."""
    asked, names = set(stems(question)), {word for column in table.schema.columns for word in stems(column.name)}
    labels = (set(stems(label)) for label in table.schema.stated)
    return any(len(label - names) > 1 and label <= asked for label in labels)


def _is_a_look_up(terms: Sequence[Term], table: Table) -> bool:
    """Whether the question's words pick out one row, or are in the sentences of its cells."""
    if any(term.role in (">", ">=", "<", "<=", "not", "per", "often") or term.text == "than" for term in terms):
        return False
    values = [term for term in terms if term.role in ("value", "day")]
    if values:
        is_one = any(term.rows == 1 for term in values) or rows_with(table, [term.text for term in values]) == 1
        return is_one and (len(values) == 1 or not any(term.role in ("or", "and") for term in terms))
    rows = rows_with(table, [term.text for term in terms if term.role in ("unknown", "figure")])
    holds_prose = any(len(text.split()) > _WORDS_OF_PROSE for column in table.schema.columns for text in column.samples)
    return rows == 1 or bool(rows and holds_prose and not any(term.role == "column" for term in terms))


def _declined(tables: Sequence[Table], cause: str) -> Outcome:
    tables, rows = tables[:5], []
    for source_id, table in enumerate(tables, 1):
        cited = (table.header(source_id),)
        for column in table.schema.columns:
            texts = (identifier(table.name), identifier(column.name), describe_column(column))
            rows.append(TableRow(source_id, table.doc_id, tuple(TableCell("found", text, cited) for text in texts)))
    example = f'siftwell sql "SELECT count(*) FROM {identifier(tables[0].name)}"'
    advice = "Ask in the words of these columns, or connect a model. "
    advice += f"`siftwell setup` finds one; for SQL, try `{example}`."
    lead = f"The question is about all {tables[0].schema.rows:,} rows." if len(tables) == 1 else ""
    listing = ReportTable(("Table", "Column", "What it holds"), tuple(rows[:_MOST_ROWS]), "row")
    return Outcome(tuple(tables), table=listing, notes=(" ".join(filter(None, [lead, cause, advice])),))


def _computed(plan: Plan, table: Table, terms: Sequence[Term], tables: Tables) -> Outcome | None:
    most_rows = min(_MOST_ROWS, _MOST_CELLS // len(table.schema.columns)) if plan.shape == "rows" else _MOST_ROWS
    try:
        result = tables.query(plan.sql, most_rows, listed=most_rows)
    except InputError as error:
        raise Unclear(str(error)) from error
    rows, total = result.taken[0].rows, table.schema.rows
    is_picked = any(term.role == "value" and term.rows == 1 for term in terms)
    is_nameless = not any(term.role in ("column", "subject", "rows", "people") for term in terms)
    if plan.conditions and rows <= 1 and is_picked and plan.shape != "figure":
        return None
    if rows == 1 and plan.conditions and (plan.shape != "figure" or (is_picked and (plan.measure or is_nameless))):
        return None
    for guard, cause in plan.guards:
        if tables.query(guard).rows[0][0]:
            raise Unclear(cause)
    words = plan.what + (f", where {plan.where}" if plan.where else "")
    cited = result.citations(lambda _: 1, words)
    scope = f"the {rows:,} of {total:,} rows where {plan.where}" if plan.where else f"all {total:,} rows"
    near = [f"“{value}”" for term in terms for value in term.near][:8]
    notes = (*result.notes, *[f"Not taken to be meant: {', '.join(near)}."] * bool(near))
    if plan.measure and plan.measure.empty:
        notes += (f"{plan.measure.name} is empty in {plan.measure.empty:,} of the {total:,} rows; those do not count.",)
    outcome = Outcome((table,), notes=notes, is_sure=plan.is_sure and rows > 0)

    def saying(sentence: str, short: str | None = None, listing: ReportTable | None = None) -> Outcome:
        value = ShortAnswer("value", short, cited, result.query, rows) if short else None
        statement = Statement(sentence[0].upper() + sentence[1:], cited)
        return replace(outcome, answer=(statement,), short_answer=value, table=listing)

    if plan.what == "the number of rows":
        counted = f"In {rows:,} of the {total:,} rows, {plan.where}." if plan.where else f"There are {total:,} rows."
        return saying(counted, f"{rows:,}")
    if not rows:
        raise Unclear(f"It was read as asking for the rows where {plan.where}, and there is none.")
    if plan.shape != "rows" and result.rows[0][-1] is None:
        raise Unclear(f"The column is empty in {scope}.")
    if plan.shape == "figure":
        figure = _figure(result.rows[0][0], plan.measure)
        return saying(f"{plan.what} is {figure}, over {scope}.", figure)
    if plan.shape == "winners":
        winners = _winners(result)
        if plan.other_reading and _winners(tables.query(plan.other_reading)) != winners:
            raise Unclear(
                "It could mean a total or a single row, and they give different answers. Say “total” for the one."
            )
        if len(winners) > MOST_TIED or not all(winners):
            raise Unclear(f"More than {MOST_TIED} are tied." if all(winners) else "The row that wins has no name.")
        named, figure = ", ".join(winners), _figure(result.rows[0][1], plan.measure)
        return saying(f"{plan.what} is {named}{' (tied)' * (len(winners) > 1)}: {figure}, over {scope}.", named)
    if result.is_cut:
        outcome = replace(
            outcome,
            notes=(*outcome.notes, f"The table has only the first {most_rows:,} rows. `siftwell sql` gives all."),
        )
    if plan.shape == "groups":
        return saying(f"The table gives {plan.what}, over {scope}.", listing=_groups(result, plan, table, cited[0]))
    return saying(f"These are {scope}.", listing=_rows(result, table, cited[0]))


def _winners(result: QueryResult) -> list[str]:
    return list(dict.fromkeys(shown(label) for label, figure in result.rows if figure == result.rows[0][1]))


def _figure(value: Value, column: Column | None, with_unit: bool = True) -> str:
    text = shown(value)
    if isinstance(value, str) or value is None or (column and column.is_label) or "e" in text:
        return text
    decimals = max(min(column.decimals, 2) if column else 0, len(text.partition(".")[2]))
    text, unit = (
        f"{float(text):,.{decimals}f}" if decimals else f"{int(text):,}",
        column.unit if column and with_unit else "",
    )
    if unit.endswith(("$", "€", "£", "¥", "₹", "₩")):
        return f"-{unit}{text[1:]}" if value < 0 else unit + text
    return f"{text}{' ' * (unit != '%')}{unit}".strip()


def _resting_on(citation: Citation, result: tuple[str, ...], first_rows: tuple[str, ...] = ()) -> tuple[Citation, ...]:
    assert citation.computed
    return (replace(citation, computed=replace(citation.computed, result=(result,), first_rows=first_rows)),)


def _groups(result: QueryResult, plan: Plan, table: Table, citation: Citation) -> ReportTable:
    rows = []
    for (_, figure), texts in zip(result.rows, result.texts, strict=True):
        cited = _resting_on(citation, texts)
        cells = (texts[0] or "(empty)", _figure(figure, plan.measure, with_unit=False))
        rows.append(TableRow(1, table.doc_id, tuple(TableCell("found", text, cited) for text in cells)))
    return ReportTable(result.columns, tuple(rows), "group")


def _rows(result: QueryResult, table: Table, citation: Citation) -> ReportTable:
    """Each as it is written. The saved copy of a very long sheet lacks them, so there they rest on the query."""
    rows, names = [], tuple(column.name for column in table.schema.columns)
    for quoted, texts in zip(table.quoted_rows(result.taken[0].first), result.texts, strict=False):
        cited = (
            _resting_on(citation, texts, (quoted.quote,))
            if table.stored.is_abridged
            else (replace(quoted, source_id=1),)
        )
        cells = (split_cells(quoted.quote) + [""] * len(names))[: len(names)]
        rows.append(TableRow(1, table.doc_id, tuple(TableCell("found", text, cited) for text in cells)))
    return ReportTable(names, tuple(rows), "row")
