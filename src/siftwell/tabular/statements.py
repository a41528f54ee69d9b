"""The little that must be known of a query's text. SQLite does the parsing."""

import re
from collections.abc import Collection

_TOKEN = re.compile(
    r"""--[^\n]*|/\*.*?(?:\*/|$)|'(?:[^']|'')*+'|"(?:[^"]|"")*+"|`(?:[^`]|``)*+`|\[[^]]*+]|\w+|\S""", re.S
)
_AFTER_WHERE = {"group", "having", "window", "order", "limit", ";"}
_COMPOUND = {"union", "intersect", "except"}
_NO_ALIAS = {"where", "join", "inner", "left", "right", "full", "cross", "natural", "on", "using", ",", ""}


def strict(query: str) -> str:
    """SQLite takes an unknown name in double quotes for a text, so that SUM("Amuont") is 0. Not so in backticks."""

    def requoted(token: re.Match[str]) -> str:
        is_quoted = len(token[0]) > 1 and token[0][0] == '"'
        return "`" + token[0][1:-1].replace('""', '"').replace("`", "``") + "`" if is_quoted else token[0]

    return _TOKEN.sub(requoted, query)


def names_in(query: str) -> set[str]:
    """In lower case. Keywords are among them."""
    return {_name(token) for token in _TOKEN.findall(query)}


def takes_all_columns(query: str) -> bool:
    return bool(re.search(r"(?i)(?:select|distinct|[,.])\s*\*", query))


def taking(query: str, tables: Collection[str], listed: int) -> dict[str, tuple[str, str]]:
    """For each table that the outermost FROM names once: queries that count and list the rows that pass its WHERE."""
    depth, top = 0, []
    every = [token for token in _TOKEN.finditer(query) if not token[0].startswith(("--", "/*"))]
    for token in every:
        depth += (token[0] == "(") - (token[0] == ")")
        if not depth:
            top.append(token)
    words = [token[0].lower() for token in top]
    if words[:1] != ["select"] or "from" not in words or _COMPOUND.intersection(words):
        return {}
    first = words.index("from")
    last = next((at for at in range(first, len(top)) if words[at] in _AFTER_WHERE), len(top)) - 1
    clause, names = (
        query[top[first].start() : top[last].end()],
        [_name(token[0]) for token in top[: last + 1]] + ["", ""],
    )
    found = {}
    for table in tables:
        uses = [
            at for at in range(first + 1, last + 1) if names[at] == table and words[at - 1] in ("from", "join", ",")
        ]
        if len(uses) == 1:
            after = uses[0] + 1 + (names[uses[0] + 1] == "as")
            row = f"{top[uses[0] if names[after] in _NO_ALIAS else after][0]}._row"
            counted = "*" if not {"join", ","}.intersection(words[first:last]) else f"DISTINCT {row}"
            listing = f"SELECT DISTINCT {row} {clause} ORDER BY 1 LIMIT {listed}"
            found[table] = f"SELECT count({counted}) {clause}", listing
    return found


def _name(token: str) -> str:
    return (token[1:-1].replace('""', '"') if token[0] in '"`[' else token).lower()
