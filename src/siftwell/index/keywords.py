"""The keyword index, on tantivy. It also stores the passages, compressed, under their numbers."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import tantivy
from tantivy import FieldType, Occur, Query

from siftwell.index.analysis import ANALYSER

LABEL_BOOST = 0.25  # the title and headings are in the body as well, so this comes on top
NAME_BOOST = 0.5
_WRITER_MEMORY = 256_000_000


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_unsigned_field("number", indexed=True, fast=True)
    for name in ("body", "label"):
        builder.add_text_field(name, tokenizer_name="siftwell", index_option="freq")
    for name in ("id", "passage", "rest"):
        builder.add_bytes_field(name, stored=True)
    return builder.build()


_SCHEMA = _schema()


class Stored(NamedTuple):
    doc_id: bytes  # a corpus id, or a path within the folder
    passage: bytes
    rest: bytes | None  # a document's last passage carries it
    score: float


class KeywordIndex:
    def __init__(self, folder: Path) -> None:
        self._index = tantivy.Index(_SCHEMA, str(folder))
        self._index.config_reader("manual")
        self._index.register_tokenizer("siftwell", ANALYSER)

    def reader(self) -> "KeywordReader":
        self._index.reload()
        return KeywordReader(self._index.searcher())

    def writer(self) -> "KeywordWriter":
        return KeywordWriter(self._index.writer(_WRITER_MEMORY))


class KeywordWriter:
    def __init__(self, writer: tantivy.IndexWriter) -> None:
        self._writer = writer

    def add(self, number: int, doc_id: str, label: str, text: str, passage: bytes, rest: bytes | None) -> None:
        entry = tantivy.Document()
        entry.add_unsigned("number", number)
        entry.add_text("body", f"{label} {text}")
        entry.add_text("label", label)
        entry.add_bytes("id", doc_id.encode())
        entry.add_bytes("passage", passage)
        if rest:
            entry.add_bytes("rest", rest)
        self._writer.add_document(entry)

    def delete(self, numbers: range) -> None:
        self._writer.delete_documents_by_query(_numbered(numbers))

    def delete_all(self) -> None:
        self._writer.delete_all_documents()

    def commit(self) -> None:
        self._writer.commit()

    def close(self) -> None:
        self._writer.wait_merging_threads()


class KeywordReader:
    """The index at one moment."""

    def __init__(self, searcher: tantivy.Searcher, only: Query | None = None) -> None:
        self._searcher = searcher
        self._only = only

    def among(self, ranges: Iterable[range]) -> "KeywordReader":
        """Finds only the passages with these numbers. Frequencies stay those of the whole index."""
        only = Query.boolean_query([(Occur.Should, _numbered(numbers)) for numbers in ranges])
        return KeywordReader(self._searcher, Query.const_score_query(only, 0.0))

    def __len__(self) -> int:
        return self._searcher.num_docs

    def best(self, query: Query, limit: int) -> dict[int, Stored]:
        """The passages with the highest BM25, best first, by number."""
        if self._only:
            query = Query.boolean_query([(Occur.Must, query), (Occur.Must, self._only)])
        hits = self._searcher.search(query, limit, count=False).hits if limit else []  # tantivy panics on 0
        numbers = self._searcher.fast_field_values("number", [address for _, address in hits])
        ranked = sorted((-score, int(number or 0), at) for number, (score, at) in zip(numbers, hits, strict=True))
        found = {}
        for negated, number, address in ranked:
            field = self._searcher.doc(address).get_first
            found[number] = Stored(field("id") or b"", field("passage") or b"", field("rest"), -negated)
        return found

    def fetch(self, numbers: Sequence[int], scored_by: Query | None = None, limit: int = 0) -> dict[int, Stored]:
        """The passages with these numbers, or the best `limit` of them."""
        if not numbers:
            return {}
        query = Query.const_score_query(Query.term_set_query(_SCHEMA, "number", list(numbers)), 0.0)
        if scored_by:
            query = Query.boolean_query([(Occur.Must, query), (Occur.Should, scored_by)])
        return self.best(query, limit or len(numbers))

    def frequency(self, term: str) -> int:
        return self._searcher.doc_freq("body", term)

    def terms_from(self, prefix: str) -> list[tuple[str, int]]:
        """The terms that begin so, with their frequencies."""
        return self._searcher.terms_with_prefix("body", prefix)


def _numbered(numbers: range) -> Query:
    return Query.range_query(_SCHEMA, "number", FieldType.Unsigned, numbers[0], numbers[-1], use_inverted_index=True)


def any_of(terms: Iterable[str], name_terms: Iterable[str] = ()) -> Query:
    """BM25 over the terms, with credit for titles and headings. Nothing is parsed, so no text is ever syntax."""
    boosts = {(name, term): boost for term in terms for name, boost in (("body", 1.0), ("label", LABEL_BOOST))}
    boosts |= {("label", term): LABEL_BOOST + NAME_BOOST for term in name_terms}
    return Query.boolean_query(
        [
            (Occur.Should, Query.boost_query(Query.term_query(_SCHEMA, name, term, "freq"), boost))
            for (name, term), boost in boosts.items()
        ]
    )
