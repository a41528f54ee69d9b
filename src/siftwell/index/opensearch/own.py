"""Searching an index that `siftwell index --to` filled."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

from siftwell.errors import ModelError, ReadError
from siftwell.index.analysis import languages_for, model_suits, plain_name, query_terms
from siftwell.index.candidates import MOST_NAMESAKES, fused, grouped, meaning_weight
from siftwell.index.entries import unpack_document
from siftwell.index.opensearch import layout
from siftwell.index.opensearch.client import Client, Json, Results, among
from siftwell.index.spelling import PASSAGES_READ, best_spelling, corrected, likely_stems, suspects
from siftwell.index.vectors import Floats, unit
from siftwell.models.jobs import Embedder
from siftwell.models.registry import Models
from siftwell.records.documents import Document
from siftwell.records.results import Match, Query, Reply
from siftwell.settings.index import IndexSettings

_SHORTLIST = 8  # passages that the signs choose, for each one wanted
_PAGE = 1000


@dataclass(frozen=True)
class OwnIndex:
    client: Client
    models: Models
    settings: IndexSettings
    languages: Mapping[str, int]  # passages in each, the commonest first
    embedders: Mapping[str, int]  # passages embedded by each

    async def search(self, source: str, query: Query) -> Reply:
        languages = languages_for(query.language, list(self.languages))
        suspected = suspects(query, languages)
        meant = await asyncio.gather(*(self._meant(word, terms) for word, terms in suspected.items()))
        mended = {word: spelling for word, spelling in zip(suspected, meant, strict=True) if spelling}
        query, depth = corrected(query, mended), max(self.settings.index_depth, query.limit)
        keywords = layout.by_keywords(
            *(query_terms(text, query.language, languages) for text in (query.text, " ".join(query.names)))
        )
        chosen = None if query.documents is None else {"terms": {"doc_id": sorted(query.documents)}}
        warnings: list[str] = []
        try:
            model = await asyncio.to_thread(self._model, query)
            vector = (await asyncio.to_thread(model.embed_queries, [query.text]))[0] if model else None
        except ModelError as error:
            model = vector = None
            warnings.append(f"Searched by keywords alone. {error}")
        embedder = model.name if model else ""
        names = dict.fromkeys(layout.name_key(name) for name in query.names if plain_name(name))
        best, near, *namesakes = await asyncio.gather(
            self.client.search({"query": among(keywords, chosen), "size": depth, "_source": False}),
            self._shortlist(embedder, vector, depth, chosen),
            *(self._namesakes(name, keywords) for name in names if not chosen),
        )
        order = [hit["_id"] for hit in best.hits]
        if cosines := _similarities(near.hits, model, vector):
            nearest = sorted(cosines, key=cosines.__getitem__, reverse=True)[:depth]
            share = self.embedders[embedder] / sum(self.languages.values())
            order = fused(order, nearest, share, meaning_weight(self.settings, query, languages[0]))
        openings = [hit["_id"] for named in namesakes for hit in named.hits]
        order = list(dict.fromkeys([*order, *openings]))
        whole = await self.client.search(
            {
                "query": {"bool": {"filter": {"ids": {"values": order}}, "should": keywords}},
                "size": len(order),
                "_source": [*layout.ENTRY_FIELDS, layout.EMBEDDER_FIELD, "vector"],
            }
        )
        hits = {hit["_id"]: hit for hit in whole.hits}
        embedded = [hit for hit in whole.hits if hit["_source"].get(layout.EMBEDDER_FIELD) == embedder]
        cosines = _similarities(embedded, model, vector)
        entries = {at: layout.entry_in(hits[at]) for at in order if at in hits}
        found = [(entry, Match(entry.passage, hits[at]["_score"], cosines.get(at))) for at, entry in entries.items()]
        named = [entries[at].passage.doc_id for at in openings if at in entries]
        warnings += [warning for results in (best, near, whole) for warning in results.warnings]
        return Reply(grouped(source, found, named, query.limit), mended, tuple(dict.fromkeys(warnings)))

    async def document(self, doc_id: str) -> Document:
        body: Json = {"query": {"term": {"doc_id": doc_id}}, "sort": ["ordinal"], "size": _PAGE}
        body["_source"] = [*layout.ENTRY_FIELDS, "rest", "part"]
        hits: list[Json] = []
        while page := (await self.client.search(body)).hits:
            for hit in page:
                if hit["sort"] != [len(hits)] or (hits and hit["_source"]["part"] != hits[0]["_source"]["part"]):
                    raise ReadError("the index holds only a part of it; index it again")
                hits.append(hit)
                if rest := hit["_source"].get("rest"):
                    return unpack_document(layout.entry_in(hits[0]), (h["_source"]["passage"] for h in hits), rest)
            body["search_after"] = page[-1]["sort"]
        raise ReadError("it is no longer in the index")

    def _model(self, query: Query) -> Embedder | None:
        languages = list(self.languages)
        if not self.embedders or not model_suits(query.language, languages):
            return None
        embedder = self.models.embedder(languages[0])
        if embedder.name not in self.embedders:
            used = next(iter(self.embedders))
            raise ModelError(f"The index was embedded with {used}, not with {embedder.name}: set `embedder` to it.")
        return embedder

    async def _meant(self, word: str, terms: list[str]) -> str | None:
        if (await self.client.search({"query": {"terms": {"body": terms}}, "size": 1, "_source": False})).hits:
            return None
        starts = " ".join(word[:length] for length in range(max(4, len(word) // 2), len(word) + 1))
        near = {"text": starts, "term": {"field": "body", "suggest_mode": "always", "size": 20}}
        reply = await self.client.request("POST", "/_search", {"size": 0, "suggest": {"near": near}})
        options = (option for start in reply.get("suggest", {}).get("near", []) for option in start["options"])
        stems = likely_stems(word, {(option["text"], option["freq"]) for option in options})
        sample = {"size": PASSAGES_READ, "_source": layout.ENTRY_FIELDS}
        found = await asyncio.gather(
            *(self.client.search(sample | {"query": {"term": {"body": one}}}) for one in stems)
        )
        return best_spelling(word, stems, (layout.entry_in(hit).passage for some in found for hit in some.hits))

    async def _shortlist(self, embedder: str, vector: Floats | None, depth: int, chosen: Json | None) -> Results:
        if vector is None:
            return Results([], {}, [])
        query = among(layout.by_signs(embedder, vector), chosen)
        return await self.client.search({"query": query, "size": _SHORTLIST * depth, "_source": ["vector"]})

    async def _namesakes(self, name: str, keywords: Json) -> Results:
        query = {"bool": {"filter": {"term": {"name": name}}, "should": keywords}}
        return await self.client.search({"query": query, "size": MOST_NAMESAKES, "_source": False})


def _similarities(hits: list[Json], model: Embedder | None, vector: Floats | None) -> dict[str, float]:
    if model is None or vector is None or not hits:
        return {}
    cosines = model.similarities(vector, unit(layout.vectors_in(hits))).tolist()
    return {hit["_id"]: cosine for hit, cosine in zip(hits, cosines, strict=True)}
