"""What is known of a table without opening it."""

import re
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from typing import Literal

from siftwell.records.report import Citation

ColumnKind = Literal["text", "number", "date"]
Value = str | int | float | None


@dataclass(frozen=True)
class Stray:
    """The first cell that does not fit its column's type."""

    place: str  # such as "line 7"
    text: str
    count: int
    has_figures: bool  # some such cell has digits, so it may belong in a comparison


@dataclass(frozen=True)
class Column:
    name: str
    kind: ColumnKind
    unit: str = ""  # as written with its figures: "%", "$", "kg". "th" stands for all ordinals
    decimals: int = 0
    empty: int = 0
    distinct: int = 0
    samples: tuple[str, ...] = ()  # the commonest texts, or the least and the greatest value
    stray: Stray | None = None
    doubt: str = ""  # how a spelling with two readings was read
    is_label: bool = False  # its figures name things, as years and serial numbers do
    is_running: bool = False  # each figure carries on from its neighbour, as a statement's balance does

    @property
    def twin(self) -> str | None:
        """A column of its cells as written, for those that are NULL in this one."""
        return f"{self.name} (text)" if self.stray and self.kind != "text" else None

    @property
    def warning(self) -> str:
        if not self.stray:
            return self.doubt
        more = f", like {self.stray.count - 1:,} more" if self.stray.count > 1 else ""
        kind = "a date" if self.kind == "date" else "a number" + (f" in {self.unit}" if self.unit.strip("th") else "")
        return f"In the column {self.name}, “{self.stray.text}” ({self.stray.place}) is not {kind}{more}."


@dataclass(frozen=True)
class Schema:
    """One table of a document."""

    position: int
    title: str  # its sheet's name or its heading
    caption: str
    columns: tuple[Column, ...]
    rows: int
    header: Citation  # of no source yet
    totals: tuple[str, ...] = ()  # the places of the total rows, which are left out
    remarks: tuple[str, ...] = ()  # and those of the rows that are only a heading or a note
    stated: tuple[str, ...] = ()  # what its total rows are called
    has_header: bool = True
    summing_row: str = ""  # says which row adds others up without being called a total
    is_filled_down: bool = False  # the first column names each group of rows once

    @property
    def left_out(self) -> str:
        parts = [
            f"{len(places):,} {noun}{'s' * (len(places) > 1)} ({', '.join(places[:3])}{', …' * (len(places) > 3)})"
            for noun, places in (("total row", self.totals), ("lone heading or note", self.remarks))
            if places
        ]
        lines = [f"Left out: {' and '.join(parts)}."] * bool(parts)
        lines += [f"An empty {self.columns[0].name} is taken to be the one above it."] * self.is_filled_down
        lines += [self.summing_row] * bool(self.summing_row)
        return " ".join(lines + ["No header was found, so its first row counts too."] * (not self.has_header))


@cache
def identifier(name: str) -> str:
    """The name as SQL needs it: in quotes only if it must be."""
    if re.fullmatch(r"[^\W\d]\w*", name) and not re.fullmatch(r"(?i)true|false|current_\w+", name):
        try:
            with closing(sqlite3.connect(":memory:")) as database:
                database.execute(f"SELECT {name} FROM (SELECT 1 AS {name}) AS {name}")
            return name
        except sqlite3.OperationalError:  # it is a keyword
            pass
    return '"' + name.replace('"', '""') + '"'


def literal(value: str | float) -> str:
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else repr(value)


def rounded(value: float) -> float:
    """Without the noise that a long sum leaves in the last digits."""
    return round(value, 2) if abs(value) >= 1e10 else float(f"{value:.12g}")


def shown(value: Value) -> str:
    if isinstance(value, float):
        return repr(rounded(value) + 0.0).removesuffix(".0")
    return "" if value is None else str(value)
