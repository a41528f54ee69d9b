"""Does a cited query still give what the report says?"""

import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from siftwell.errors import SiftwellError
from siftwell.records.documents import Document
from siftwell.records.report import Citation
from siftwell.tabular.database import Table, Tables
from siftwell.tabular.storing import Stored, store_tables

_MOST_ROWS = 1000
_MOST_SECONDS = 120
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")


def discrepancies(
    queries: Sequence[Sequence[Citation]], documents: Mapping[int, Document]
) -> Iterator[tuple[Citation, str, str | None]]:
    """A citation, what differs, and what the query gives now. `documents` is by `source_id`."""
    if not queries:
        return
    deadline = time.monotonic() + _MOST_SECONDS
    with tempfile.TemporaryDirectory() as folder:
        read = {citation.source_id for citations in queries for citation in citations}
        stored = {source_id: store_tables(documents[source_id], Path(folder, str(source_id))) for source_id in read}
        for citations in queries:
            if time.monotonic() > deadline:
                yield citations[0], f"the queries took over {_MOST_SECONDS} seconds, and were not all run", None
                return
            yield from islice(_discrepancies(citations, documents, stored, Path(folder)), 1)


def _discrepancies(
    citations: Sequence[Citation], documents: Mapping[int, Document], stored: Mapping[int, Stored], folder: Path
) -> Iterator[tuple[Citation, str, str | None]]:
    cited, tables = [(citation, citation.computed) for citation in citations if citation.computed], {}
    for citation, computed in cited:
        held, page, stem = stored[citation.source_id], documents[citation.source_id], folder / str(citation.source_id)
        if not 0 <= computed.position < len(held.schemas) or not re.fullmatch(r"\w+", computed.table):
            yield citation, "the table that the query read is not there", None
            return
        schema = held.schemas[computed.position]
        tables[computed.table] = Table(computed.table, page.doc_id, page.title, page.url, "", False, schema, held, stem)
    try:
        result = Tables(tuple(tables.values())).query(cited[0][1].query, _MOST_ROWS)
    except SiftwellError as error:
        yield citations[0], f"the query fails ({str(error).rstrip('.')})", None
        return
    rows, taken = Counter(result.texts), {use.table.name: (use.rows, use.table.schema.rows) for use in result.taken}
    for citation, computed in cited:
        if Counter(computed.result) - rows or (rows and not computed.result):
            now = "; ".join(" | ".join(row) for row in result.texts[:10]) or "no rows"
            yield citation, "the query gives another result", now
        if taken.get(computed.table) != (computed.rows, computed.total):
            yield citation, f"the query now takes in {result.extent}, not {computed.rows:,} of {computed.total:,}", None
        if any(row not in documents[citation.source_id].text for row in computed.first_rows):
            yield citation, "a row that the query took in has changed", None


def is_the_result(text: str, citations: Sequence[Citation]) -> bool:
    """Whether a short answer is a figure that a query gave, or the names in its first rows."""
    cells = [cell for citation in citations if citation.computed for row in citation.computed.result for cell in row]
    if figures := _figures(text):
        return figures <= _figures(" ".join(cells))
    return all(any(name in cell for cell in cells) for name in text.split(", "))


def has_only_cited_figures(text: str, citations: Sequence[Citation]) -> bool:
    cited = [citation.quote for citation in citations]
    for computed in filter(None, (citation.computed for citation in citations)):
        cited += [str(computed.rows), str(computed.total), computed.query, computed.words, *computed.first_rows]
        cited += [cell for row in computed.result for cell in row]
    return _figures(text) <= _figures(" ".join(cited))


def _figures(text: str) -> set[float]:
    return {float(number.replace(",", "")) for number in _NUMBER.findall(text)}
