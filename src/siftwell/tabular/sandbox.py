"""Runs one query, as a script in a process of its own, since SQLite's limit on memory holds for a whole process.

It reads a request as JSON and writes the reply. It imports only the standard library, and so starts at once.
"""

import json
import sqlite3
import sys
import time
from typing import Any

_ALLOWED = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_MOST_ATTACHED = 9  # SQLite takes ten. The tables of further files are copied into memory
_MOST_CHARACTERS = 100_000_000


def answer(request: dict[str, Any]) -> dict[str, Any]:
    database = sqlite3.connect(":memory:", uri=True, isolation_level=None)
    database.executescript(f"PRAGMA hard_heap_limit = {request['bytes']}; PRAGMA temp_store = MEMORY")
    deadline = time.monotonic() + request["seconds"]
    database.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
    views = _attach(database, request["tables"])
    read = set()

    def authorize(action: int, _: str | None, name: str | None, __: str | None, view: str | None) -> int:
        read.add(view and view.lower())
        is_allowed = action in _ALLOWED and not (action == sqlite3.SQLITE_FUNCTION and name == "load_extension")
        return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY

    def open_views(extra: str) -> None:
        database.set_authorizer(None)
        for name, (fields, source) in views.items():
            database.execute(f'DROP VIEW IF EXISTS temp."{name}"')
            database.execute(f'CREATE TEMP VIEW "{name}" AS SELECT {fields}{extra} FROM {source}')
        database.set_authorizer(authorize)

    open_views("")
    cursor, rows, size = database.execute(request["query"]), list[Any](), 0
    reply = {"columns": [column[0] for column in cursor.description or ()], "rows": rows, "is_cut": False}
    for row in cursor:
        size += sum(len(value) if isinstance(value, str | bytes) else 8 for value in row)
        if len(rows) == request["most_rows"] or size > _MOST_CHARACTERS:
            reply["is_cut"] = True
            break
        rows.append(row)
    cursor.close()
    reply["read"] = [name for name in views if name in read]
    reply["taken"] = taken = {}
    open_views(", rowid AS _row")
    for name, (counting, listing) in request["taking"].items():
        try:
            taken[name] = [database.execute(counting).fetchone()[0], [row for (row,) in database.execute(listing)]]
        except sqlite3.Error:  # as when the condition uses a name from the select list
            continue
    return reply


def _attach(database: sqlite3.Connection, tables: list[dict[str, str]]) -> dict[str, tuple[str, str]]:
    files: dict[str, str] = {}
    views = {}
    for at, table in enumerate(tables):
        if table["file"] not in files and len(files) < _MOST_ATTACHED:
            files[table["file"]] = f"file_{at}"
            database.execute(f"ATTACH ? AS file_{at}", (table["file"],))
        if table["file"] in files:
            views[table["name"]] = table["fields"], f"{files[table['file']]}.{table['stored']}"
            continue
        database.execute("ATTACH ? AS further", (table["file"],))
        (making,) = database.execute(
            "SELECT sql FROM further.sqlite_master WHERE name = ?", (table["stored"],)
        ).fetchone()
        database.execute(making.replace(table["stored"], f"copy_{at}", 1))
        database.execute(f"INSERT INTO copy_{at} SELECT * FROM further.{table['stored']}")
        database.execute("DETACH further")
        views[table["name"]] = table["fields"], f"main.copy_{at}"
    return views


if __name__ == "__main__":
    try:
        outcome = answer(json.load(sys.stdin))
    except MemoryError:
        outcome = {"error": "out of memory"}
    except (sqlite3.Error, ValueError) as error:
        outcome = {"error": str(error)}
    sys.stdout.write(json.dumps(outcome, default=bytes.hex))
