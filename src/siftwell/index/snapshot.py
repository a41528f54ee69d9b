"""One folder's index at one moment, and the search in it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import Protocol
from urllib.parse import quote

import numpy as np
import tantivy

from siftwell.errors import ReadError
from siftwell.index.analysis import MOST_QUERY_WORDS, languages_for, plain_name, query_terms, word_terms
from siftwell.index.candidates import MOST_NAMESAKES, fused, grouped, meaning_weight
from siftwell.index.catalog import Contents
from siftwell.index.corpus import is_corpus
from siftwell.index.entries import Entry, hashed, unpack_document, unpack_passage, unpack_rest
from siftwell.index.keywords import KeywordReader, Stored, any_of
from siftwell.index.spelling import PASSAGES_READ, best_spelling, corrected, likely_stems, suspects
from siftwell.index.stretches import LONG_DOCUMENT, document_around
from siftwell.index.vectors import Floats, Vectors
from siftwell.records.documents import Document, Span
from siftwell.records.places import is_site
from siftwell.records.results import Match, Query, Reply
from siftwell.settings.index import IndexSettings
from siftwell.text.safe import printable
from siftwell.text.words import content_words

_DOCUMENTS_KEPT = 64


class QueryEmbedder(Protocol):
    def embed_queries(self, texts: Sequence[str]) -> Floats: ...

    def calibrated(self, cosines: Floats) -> Floats: ...


@dataclass(frozen=True)
class Snapshot:
    root: Path  # the folder, resolved
    shown_root: Path  # the same, as the user wrote it
    contents: Contents
    keywords: KeywordReader
    _addresses: dict[str, tuple[str, str | None]] = field(init=False, default_factory=dict)

    @cached_property
    def languages(self) -> list[str]:
        """The commonest first."""
        return [language for language, _ in self.contents.languages.most_common()] or ["en"]

    def search(
        self,
        source: str,
        query: Query,
        settings: IndexSettings,
        embedder: QueryEmbedder | None = None,
        vectors: Vectors | None = None,
    ) -> Reply:
        if query.browse:
            return self._browse(source, query.limit)
        languages = languages_for(query.language, self.languages)
        mended = self._corrections(suspects(query, languages))
        query = corrected(query, mended)
        keywords = any_of(
            *(query_terms(text, query.language, languages) for text in (query.text, " ".join(query.names)))
        )
        depth = max(settings.index_depth, query.limit)
        best, named = self._by_place(self.keywords.best(keywords, depth)), self._openings(query.names, keywords)
        places, openings, stored = list(best), list(named), best | named
        similarities: dict[int, float] = {}
        if embedder and vectors and vectors.share:
            vector = embedder.embed_queries([query.text])[0]
            weight = meaning_weight(settings, query, self.languages[0])
            places = fused(places, vectors.nearest(vector, depth), vectors.share, weight)
            cosines = vectors.similarities(vector, places + openings)
            common = embedder.calibrated(np.array(list(cosines.values()), np.float32))
            similarities = dict(zip(cosines, common.tolist(), strict=True))
        stored |= self.stored([place for place in places if place not in stored], keywords)
        entries = {place: self.entry(place, stored[place]) for place in places + openings if place in stored}
        found = [(entry, Match(entry.passage, stored[at].score, similarities.get(at))) for at, entry in entries.items()]
        first = [entries[place].passage.doc_id for place in openings]
        frequencies = {
            word: max(map(self.keywords.frequency, terms))
            for word in list(dict.fromkeys(content_words(query.text, query.language)))[:MOST_QUERY_WORDS]
            if (terms := word_terms(word, languages))
        }
        return Reply(grouped(source, found, first, query.limit), mended, (), frequencies, len(self.contents))

    def _browse(self, source: str, limit: int) -> Reply:
        """The openings of the longest documents."""
        openings = np.flatnonzero(self.contents.rows["name"])
        lengths = np.diff(openings, append=len(self.contents))
        stored = self.stored(openings[np.argsort(-lengths, kind="stable")[:limit]].tolist())
        entries = [self.entry(place, fields) for place, fields in stored.items()]
        found = [(entry, Match(entry.passage, 1 / rank)) for rank, entry in enumerate(entries, 1)]
        return Reply(grouped(source, found, (), limit), passages=len(self.contents))

    @cached_property
    def document(self) -> Callable[[str], Document]:
        """By its id. The latest are kept unpacked, since a question comes back to the same ones."""
        return lru_cache(_DOCUMENTS_KEPT)(self._unpacked)

    def keys_of(self, doc_id: str) -> list[int]:
        """What the catalog may know the document by: a record's id, or a file's path within the folder."""
        path = Path(doc_id)
        within = path.relative_to(self.shown_root).as_posix() if path.is_relative_to(self.shown_root) else doc_id
        return [hashed(printable(key)) for key in dict.fromkeys((doc_id, within))]

    def document_around(self, doc_id: str, spans: Sequence[Span]) -> Document:
        """Whole, unless it is very long."""
        for key in self.keys_of(doc_id):
            places = self.contents.places_with("document", key)
            # A corpus may hold a record of the same id as a file. Each begins with a name.
            if len(places) > LONG_DOCUMENT and np.count_nonzero(self.contents.rows["name"][places]) == 1:
                entry_at = cache(partial(self._entry_among, places))
                if entry_at(0).passage.doc_id == doc_id and (rest := self.stored(places[-1:])[places[-1]].rest):
                    return document_around(spans, unpack_rest(rest), entry_at)
        return self.document(doc_id)

    def _entry_among(self, places: Sequence[int], at: int) -> Entry:
        return self.entry(places[at], self.stored([places[at]])[places[at]])

    def _unpacked(self, doc_id: str) -> Document:
        for key in self.keys_of(doc_id):
            first, passages = None, []
            for place, fields in self.stored(self.contents.places_with("document", key)).items():
                first = first or self.entry(place, fields)
                passages.append(fields.passage)
                if fields.rest and first.passage.doc_id == doc_id:
                    return unpack_document(first, passages, fields.rest)
        raise ReadError(f"{doc_id} is no longer in the index.")

    def stored(self, places: Iterable[int], scored_by: tantivy.Query | None = None) -> dict[int, Stored]:
        """In the order given, each once."""
        numbers = {place: int(self.contents.numbers[place]) for place in places}
        found = self.keywords.fetch(list(numbers.values()), scored_by)
        return {place: found[number] for place, number in numbers.items() if number in found}

    def entry(self, place: int, stored: Stored) -> Entry:
        """Paths are stored from the folder down, so they are completed here. A site's are whole URLs."""
        path = self.contents.part_at(place).path
        if path not in self._addresses:  # pathlib takes longer than the search itself
            url = path if is_site(path) else (self.root / path).as_uri()
            self._addresses[path] = url, None if is_corpus(path) else self.shown(path)
        url, shown = self._addresses[path]
        if shown:
            return unpack_passage(stored.passage, shown, url)
        return unpack_passage(stored.passage, stored.doc_id.decode(), f"{url}?id={quote(stored.doc_id, safe='')}")

    def shown(self, path: str) -> str:
        return path if is_site(path) else printable(str(self.shown_root / path))

    def _corrections(self, suspected: Mapping[str, Sequence[str]]) -> dict[str, str]:
        mended = {}
        for word in (word for word, terms in suspected.items() if not any(map(self.keywords.frequency, terms))):
            # People seldom miss the first letter, and real words often differ there.
            starts = {word[0], word[1] + word[0]}
            stems = likely_stems(word, (pair for start in starts for pair in self.keywords.terms_from(start)))
            found = (stored for stem in stems for stored in self.keywords.best(any_of([stem]), PASSAGES_READ).values())
            if meant := best_spelling(word, stems, (unpack_passage(one.passage, "", "").passage for one in found)):
                mended[word] = meant
        return mended

    def _openings(self, names: Sequence[str], scored_by: tantivy.Query) -> dict[int, Stored]:
        """The first passages of the documents that have these titles."""
        found: dict[int, Stored] = {}
        for name in filter(None, map(plain_name, names)):
            numbers = self.contents.numbers[self.contents.places_with("name", hashed(name))].tolist()
            found |= self._by_place(self.keywords.fetch(numbers, scored_by, MOST_NAMESAKES))
        return found

    def _by_place(self, by_number: dict[int, Stored]) -> dict[int, Stored]:
        return {place: by_number[number] for number, place in self.contents.places_of(list(by_number)).items()}
