"""The tables of some documents, under the names that SQL calls them by."""

import json
import re
import subprocess
import sys
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import accumulate
from pathlib import Path, PurePath
from typing import Any

from rapidfuzz import process

from siftwell.errors import InputError, SiftwellError
from siftwell.extraction.formats import without_ending
from siftwell.records.documents import Document
from siftwell.records.report import Citation, Computation
from siftwell.records.results import Problem
from siftwell.tabular import statements, storing
from siftwell.tabular.schema import Column, Schema, Value, identifier, rounded, shown
from siftwell.text.folding import without_accents
from siftwell.text.safe import one_line
from siftwell.text.shortening import cut_at_a_word

SECONDS = 20
MEGABYTES = 512
MOST_QUERY_CHARACTERS = 100_000
_ROWS_QUOTED = 10
_ROWS_CITED = 50
_SANDBOX = Path(__file__).with_name("sandbox.py")


@dataclass(frozen=True)
class Table:
    name: str
    doc_id: str
    path: str  # within its folder
    url: str
    library: str
    is_sheet: bool  # its file is a workbook or a CSV file
    schema: Schema
    stored: storing.Stored
    stem: Path

    def document(self) -> Document:
        """To be saved with a run that cites the table. A very long one comes abridged."""
        return replace(storing.stored_document(self.stem), doc_id=self.doc_id, url=self.url)

    def header(self, source_id: int) -> Citation:
        offset = None if self.stored.is_abridged and self.schema.position else self.schema.header.offset
        return replace(self.schema.header, source_id=source_id, offset=offset)

    def quoted_rows(self, rowids: Sequence[int]) -> list[Citation]:
        query = f"SELECT * FROM written_{self.schema.position} WHERE rowid = ?"
        with storing.connect(self.stem) as database:
            rows = [database.execute(query, (rowid,)).fetchone() for rowid in rowids]
        header = self.schema.header
        return [replace(header, quote=text, offset=offset, line=line, page=page) for text, offset, line, page in rows]


@dataclass(frozen=True)
class Taken:
    """The rows of one table that a query took in: those that passed its outermost WHERE, or else all."""

    table: Table
    rows: int
    first: tuple[int, ...]  # rowids


@dataclass(frozen=True)
class QueryResult:
    query: str
    columns: tuple[str, ...]
    rows: tuple[tuple[Value, ...], ...]
    is_cut: bool  # it gave more rows than were asked for
    taken: tuple[Taken, ...]
    notes: tuple[str, ...]

    @property
    def texts(self) -> tuple[tuple[str, ...], ...]:
        return tuple(tuple(map(shown, row)) for row in self.rows)

    @property
    def values(self) -> list[list[Value]]:
        """Without the noise in the last digits of sums."""
        return [[rounded(value) if isinstance(value, float) else value for value in row] for row in self.rows]

    def to_dict(self) -> dict[str, Any]:
        taken = [
            {"table": use.table.name, "doc_id": use.table.doc_id, "rows": use.rows, "total": use.table.schema.rows}
            for use in self.taken
        ]
        fields = {"query": self.query, "columns": self.columns, "rows": self.values, "truncated": self.is_cut}
        return fields | {"took_in": taken, "notes": self.notes}

    @property
    def extent(self) -> str:
        return "; ".join(
            f"{use.rows:,} of the {use.table.schema.rows:,} rows of {use.table.name}" for use in self.taken
        )

    def text(self, most_characters: int) -> str:
        """For a model to read."""
        rows = [one_line(" | ".join(row)) for row in self.texts]
        rows[:1] = [cut_at_a_word(row, most_characters - 2) for row in rows[:1]]  # or there would be none to see
        fitting = bisect_right(list(accumulate(len(row) + 1 for row in rows)), most_characters)
        lines = [one_line(" | ".join(self.columns)), *rows[:fitting], *["(no rows)"] * (not rows)]
        lines += [f"(only the first {fitting:,} rows of the result)"] * (self.is_cut or fitting < len(rows))
        return "\n".join([*lines, *[f"It took in {self.extent}."] * bool(self.taken), *self.notes])

    def citations(self, source_id_of: Callable[[Table], int], words: str = "") -> tuple[Citation, ...]:
        """One for each table that was read. The run must save each `Table.document()`."""
        cited, result = [], tuple(tuple(map(shown, row)) for row in self.rows[:_ROWS_CITED])
        for use in self.taken:
            table, schema = use.table, use.table.schema
            first = tuple(row.quote for row in table.quoted_rows(use.first[:_ROWS_QUOTED]))
            computed = Computation(self.query, table.name, schema.position, use.rows, schema.rows, result, first, words)
            cited.append(replace(table.header(source_id_of(table)), computed=computed))
        return tuple(cited)


@dataclass(frozen=True)
class Tables:
    tables: tuple[Table, ...] = ()
    problems: tuple[Problem, ...] = ()  # files that could not be read
    others: int = 0  # documents that are not sheets

    def to_dict(self) -> dict[str, Any]:
        listed = [
            {
                "name": table.name,
                "doc_id": table.doc_id,
                "section": table.schema.title or None,
                "rows": table.schema.rows,
            }
            | {"columns": [*map(_column_fields, table.schema.columns)]}
            for table in self.tables
        ]
        return {"tables": listed, "problems": [*map(asdict, self.problems)]}

    def describe(self, most_characters: int | None = None) -> str:
        """Each table with its columns. Where room runs out, tables are only named, and then only counted."""
        parts, room = [], most_characters or sys.maxsize
        for at, table in enumerate(self.tables):
            short = f"{identifier(table.name)} ({table.schema.rows:,} rows): {_column_names(table)}"
            fitting = next((part for part in (describe_table(table), short) if len(part) <= room), None)
            if fitting is None:
                parts.append(f"and {len(self.tables) - at:,} more tables")
                break
            parts.append(fitting)
            room -= len(fitting) + 1
        return "\n".join(parts)

    def query(self, query: str, most_rows: int = 200, listed: int = _ROWS_QUOTED) -> QueryResult:
        """Blocks for at most `SECONDS`. A query that is wrong, or that would write, raises `InputError`."""
        if not query.strip(" ;\n") or len(query) > MOST_QUERY_CHARACTERS:
            raise InputError(f"Give one SELECT query, of at most {MOST_QUERY_CHARACTERS:,} characters.")
        names, strict = statements.names_in(query), statements.strict(query)
        named = {table.name: table for table in self.tables if table.name in names}
        request = {"query": strict, "most_rows": most_rows, "seconds": SECONDS, "bytes": MEGABYTES * 2**20}
        request |= {"tables": [*map(_attachment, named.values())], "taking": statements.taking(strict, named, listed)}
        try:
            call, given = [sys.executable, "-I", "-S", str(_SANDBOX)], json.dumps(request).encode()
            done = subprocess.run(call, input=given, capture_output=True, timeout=SECONDS + 2)
            reply = json.loads(done.stdout, parse_constant=str)  # JSON has no infinity
        except subprocess.TimeoutExpired:
            reply = {"error": "interrupted"}
        except (OSError, ValueError) as error:
            raise SiftwellError(f"The process that runs queries failed: {error}.") from error
        if "error" in reply:
            raise self._refusal(reply["error"], list(named.values()))
        taken, notes = [], []
        for table in (named[name] for name in reply["read"]):
            count, first = reply["taken"].get(table.name, (table.schema.rows, ()))
            taken.append(Taken(table, count, tuple(filter(None, first))))
            is_all = statements.takes_all_columns(query)
            notes += [column.warning for column in table.schema.columns if is_all or column.name.lower() in names]
            notes += [table.schema.left_out, *(f"{table.path}: {note}." for note in table.stored.notes)]
        rows, distinct = tuple(map(tuple, reply["rows"])), tuple(dict.fromkeys(filter(None, notes)))
        columns = tuple(name.replace("`", '"') if "`" not in query else name for name in reply["columns"])
        return QueryResult(query.strip(), columns, rows, reply["is_cut"], tuple(taken), distinct)

    def _refusal(self, cause: str, named: Sequence[Table]) -> SiftwellError:
        if re.search("malformed|not a database|unable to open|no such table: file_", cause):
            return storing.dropped([table.stem for table in named], cause)
        if cause == "interrupted":
            return InputError(f"The query took longer than the limit of {SECONDS} seconds.")
        if cause == "out of memory":
            return InputError(f"The query needs more than the limit of {MEGABYTES} MB of memory.")
        if re.search("not authorized|authorization denied|cannot modify|readonly", cause):
            return InputError("Only a SELECT can be run: the tables are read-only, and nothing else is in reach.")
        advice = ""
        if cause.startswith("no such table"):
            nearest = process.extract(cause.partition(": ")[2].lower(), [table.name for table in self.tables], limit=10)
            advice = f" The nearest names: {', '.join(name for name, *_ in nearest)}." if nearest else ""
        elif cause.startswith("no such column"):
            listed = " ".join(f"{table.name} has {_column_names(table)}." for table in named[:5])
            advice = f" {listed} A text goes in 'single quotes'."
        return InputError(f"The query is wrong: {cause[:300]}.{advice}")


def describe_table(table: Table) -> str:
    schema = table.schema
    place = " › ".join(filter(None, [table.path, schema.title, schema.caption[:120]]))
    lines = [f"{identifier(table.name)}: {schema.rows:,} row{'s' * (schema.rows != 1)}, from {place}"]
    lines += [f"  {identifier(column.name)} {describe_column(column)}" for column in schema.columns]
    return "\n".join([*lines, *[f"  {schema.left_out}"] * bool(schema.left_out)])


def describe_column(column: Column) -> str:
    if column.kind == "text":
        is_few = column.distinct <= len(column.samples)
        texts = ", ".join(repr(text[:40]) for text in column.samples[: None if is_few else 3])
        facts = [f"text: {texts}".rstrip(": ") if is_few else f"text, {column.distinct:,} different, such as {texts}"]
    else:
        unit = " (an ordinal)" if column.unit == "th" else f" in {column.unit}" if column.unit else ""
        facts = [f"{column.kind}{unit}, from {' to '.join(column.samples)}"]
    facts += [f"{column.empty:,} empty"] * bool(column.empty)
    if column.twin and column.stray:
        facts.append(f"NULL for {column.stray.count:,} like {column.stray.text!r}, see {identifier(column.twin)}")
    return "; ".join(facts)


def with_names(tables: Iterable[Table]) -> tuple[Table, ...]:
    """After its file, and its heading or caption if the file has several. The first keeps a shared name."""
    named: dict[str, Table] = {}
    titles: dict[Path, Counter[str]] = {}  # of each file
    for table in tables:
        schemas, part = table.stored.schemas, table.schema.title
        if table.stem not in titles:
            titles[table.stem] = Counter(schema.title for schema in schemas)
        path = PurePath(without_ending(table.doc_id.rstrip("/")))
        part = "" if len(schemas) == 1 else part if titles[table.stem][part] == 1 else table.schema.caption or part
        name = base = _plain(f"{path.name[:40]} {part[:40]}")
        is_namesake = name in named and PurePath(named[name].doc_id).parent != path.parent
        name, number = _plain(f"{path.parent.name[:30]} {base}") if is_namesake else base, 1
        while name in named:
            name = f"{base}_{(number := number + 1)}"
        named[name] = replace(table, name=name)
    return tuple(named.values())


def _plain(words: str) -> str:
    name = "_".join(re.findall(r"[^\W_]+", without_accents(words).lower())) or "sheet"
    return f"t_{name}" if re.match(r"\d|sqlite_|copy_\d+$", name) else name


def _column_names(table: Table) -> str:
    return ", ".join(identifier(column.name) for column in table.schema.columns)


def _column_fields(column: Column) -> dict[str, Any]:
    fields = {"name": column.name, "type": column.kind, "unit": column.unit or None, "samples": column.samples}
    return fields | {"empty": column.empty, "warning": column.warning or None}


def _attachment(table: Table) -> dict[str, str]:
    fields = []
    for number, column in enumerate(table.schema.columns):
        fields.append(f"c{number} AS {identifier(column.name)}")
        fields += [f"c{number}_text AS {identifier(column.twin)}"] if column.twin else []
    file = storing.address(table.stem)
    return {"name": table.name, "file": file, "stored": f"t{table.schema.position}", "fields": ", ".join(fields)}
