"""`--source opensearch=URL`."""

from contextlib import suppress

from siftwell.errors import ReadError
from siftwell.index.opensearch import layout
from siftwell.index.opensearch.client import Client
from siftwell.index.opensearch.foreign import ForeignIndex
from siftwell.index.opensearch.own import OwnIndex
from siftwell.index.opensearch.shelves import ForeignShelf, OwnShelf
from siftwell.models.registry import Models
from siftwell.net.client import HttpClient
from siftwell.records.documents import Document
from siftwell.records.results import Query, Reply, TargetType
from siftwell.settings.loading import Settings
from siftwell.sources.base import Readiness, Shelf, SourceError, SourceSpec
from siftwell.text.safe import one_line


class OpenSearchLibrary:
    public = False
    types: tuple[TargetType, ...] = ()

    def __init__(self, spec: SourceSpec, settings: Settings, http: HttpClient) -> None:
        self._client = Client(spec.url, settings, http)
        self.name = spec.name
        self.family = self._client.address
        self._settings = settings
        self._models = Models(settings)
        self._index: OwnIndex | ForeignIndex | None = None

    async def prepare(self, embed: bool = True) -> Readiness:
        self._index = None
        with suppress(SourceError):  # the search will ask again, and report the failure
            index = await self._opened()
            if isinstance(index, OwnIndex):
                embedded, total = max(index.embedders.values(), default=0), sum(index.languages.values())
                if embedded < total:
                    return Readiness((f"{self.name}: {embedded:,} of {total:,} passages are embedded with one model.",))
        return Readiness()

    async def search(self, query: Query) -> Reply:
        return await (await self._opened()).search(self.name, query)

    async def document(self, doc_id: str) -> Document:
        try:
            return await (await self._opened()).document(doc_id)
        except SourceError as error:
            raise ReadError(str(error)) from error

    async def shelves(self) -> list[Shelf]:
        index = await self._opened()
        if isinstance(index, OwnIndex):
            return [OwnShelf(self.name, self._client, self.document)]
        return [ForeignShelf(self.name, index, self.document)]

    async def _opened(self) -> OwnIndex | ForeignIndex:
        self._index = self._index or await self._inspect()
        return self._index

    async def _inspect(self) -> OwnIndex | ForeignIndex:
        """By searching: unlike the mapping, that needs only the right to read, and no cluster manager."""
        settings, address = self._settings, self._client.address
        names = (layout.FORMAT_FIELD, layout.LANGUAGE_FIELD, layout.EMBEDDER_FIELD)
        found = await self._client.search(
            {"size": 0, "aggs": {name: {"terms": {"field": name, "size": 200}} for name in names}}
        )
        formats, languages, embedders = (
            {bucket["key"]: bucket["doc_count"] for bucket in found.aggregations.get(name, {}).get("buckets", [])}
            for name in names
        )
        if formats.keys() - {str(layout.FORMAT)}:
            raise SourceError("bad_reply", f"A newer siftwell made {address}. Upgrade this one.")
        if formats:
            return OwnIndex(self._client, self._models, settings, languages, embedders)
        text = settings.opensearch_text_field
        if not (await self._client.search({"size": 1, "_source": False, "query": {"exists": {"field": text}}})).hits:
            sample = await self._client.search({"size": 1})
            if not sample.hits:
                raise SourceError("bad_reply", " ".join([f"{address} holds no documents.", *sample.warnings]))
            fields = one_line(", ".join(sample.hits[0].get("_source", {})))[:300]
            raise SourceError(
                "bad_reply", f"{address} has no field {text!r}. Set `opensearch_text_field`; it has {fields}."
            )
        return ForeignIndex(self._client, settings.opensearch_title_field, text, settings.opensearch_url_field)


def open_source(spec: SourceSpec, settings: Settings, http: HttpClient) -> OpenSearchLibrary:
    """The entry point in the group `siftwell.sources`."""
    return OpenSearchLibrary(spec, settings, http)
