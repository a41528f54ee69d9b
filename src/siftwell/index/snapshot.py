"""One folder's index at one moment, and the search in it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

import tantivy

from siftwell.errors import ReadError
from siftwell.index.analysis import plain_name, query_terms
from siftwell.index.catalog import Contents
from siftwell.index.corpus import is_corpus
from siftwell.index.entries import Entry, hashed, unpack_document, unpack_passage
from siftwell.index.keywords import KeywordReader, Stored, any_of
from siftwell.index.ranking import MOST_NAMESAKES, fused, grouped
from siftwell.index.spelling import corrected, corrections
from siftwell.index.vectors import Floats, Vectors
from siftwell.records.documents import Document
from siftwell.records.results import Match, Query, Reply
from siftwell.text.safe import printable

_MOST_LANGUAGES = 6


@dataclass(frozen=True)
class Meaning:
    """The side of the search that needs a model."""

    vectors: Vectors
    embed: Callable[[str], Floats]
    is_word: Callable[[str], bool]


@dataclass(frozen=True)
class Snapshot:
    root: Path  # the folder, resolved
    shown_root: Path  # the same, as the user wrote it
    contents: Contents
    keywords: KeywordReader

    @property
    def languages(self) -> list[str]:
        """The commonest first."""
        return [language for language, _ in self.contents.languages.most_common()] or ["en"]

    def search(self, source: str, query: Query, depth: int, meaning: Meaning | None) -> Reply:
        languages = self.languages[:_MOST_LANGUAGES]
        if query.language in self.languages[_MOST_LANGUAGES:]:
            languages.append(query.language)
        mended = corrections(query, self.keywords, languages, meaning.is_word if meaning else lambda _: False)
        query = replace(query, text=corrected(query.text, mended))
        keywords = any_of(
            *(query_terms(text, query.language, languages) for text in (query.text, " ".join(query.names)))
        )
        depth = max(depth, query.limit)
        places = [at for at in map(self.contents.place_of, self.keywords.best(keywords, depth)) if at is not None]
        openings = self._openings(query.names)
        similarities: dict[int, float] = {}
        if meaning:
            vector = meaning.embed(query.text)
            places = fused(places, meaning.vectors.nearest(vector, depth), meaning.vectors.share)
            similarities = meaning.vectors.similarities(vector, [*places, *openings])
        stored = self.stored([*places, *openings], keywords)
        entries = {place: self.entry(place, fields) for place, fields in stored.items()}
        found = [(entry, Match(entry.passage, stored[at].score, similarities.get(at))) for at, entry in entries.items()]
        named = [entries[place].passage.doc_id for place in openings if place in entries]
        return Reply(grouped(source, found, named, query.limit), mended)

    def document(self, doc_id: str) -> Document:
        path = Path(doc_id)
        within = path.relative_to(self.shown_root).as_posix() if path.is_relative_to(self.shown_root) else doc_id
        for key in dict.fromkeys((doc_id, within)):
            stored = self.stored(self.contents.places_with("document", hashed(printable(key))))
            entries = []
            for place, fields in stored.items():
                entries.append(self.entry(place, fields))
                if fields.rest and entries[0].passage.doc_id == doc_id:
                    return unpack_document(entries, fields.rest)
        raise ReadError(f"{doc_id} is no longer in the index.")

    def stored(self, places: Iterable[int], scored_by: tantivy.Query | None = None) -> dict[int, Stored]:
        """In the order given, each once."""
        numbers = {place: int(self.contents.numbers[place]) for place in places}
        found = self.keywords.fetch(list(numbers.values()), scored_by)
        return {place: found[number] for place, number in numbers.items() if number in found}

    def entry(self, place: int, stored: Stored) -> Entry:
        """Paths are stored from the folder down, so they are completed here."""
        path = self.contents.part_at(place).path
        url = (self.root / path).as_uri()
        if is_corpus(path):
            return unpack_passage(stored.passage, stored.doc_id, f"{url}?id={quote(stored.doc_id, safe='')}")
        return unpack_passage(stored.passage, self.shown(path), url)

    def shown(self, path: str) -> str:
        return printable(str(self.shown_root / path))

    def _openings(self, names: Sequence[str]) -> list[int]:
        """The first passages of the documents that have these titles."""
        namesakes = [self.contents.places_with("name", hashed(name)) for name in map(plain_name, names) if name]
        return [place for places in namesakes if len(places) <= MOST_NAMESAKES for place in places]
