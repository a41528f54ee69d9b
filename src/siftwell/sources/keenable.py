"""Keenable's index of the web."""

from typing import TYPE_CHECKING

from siftwell.records.results import Query, Reply
from siftwell.results.convert import finite_number
from siftwell.sources.base import Rate, SourceError
from siftwell.sources.queries import since
from siftwell.sources.web import WebSource, entries, field, reply_of

if TYPE_CHECKING:
    from siftwell.net.wire import Response


class Keenable(WebSource):
    endpoint = "https://api.keenable.ai/v1/search/public"
    family = "keenable"
    rate = Rate(10, 1)
    may_train = True
    key_settings = ("keenable_key",)
    quota_advice = "Wait, or set `keenable_key` to lift its limit of 1,000 searches an hour."

    async def search(self, query: Query) -> Reply:
        key, start = self.key("keenable_key"), since(query)
        body = await self.request_json(
            json={
                "query": query.text,
                "max_results": min(query.limit, 50),
                "published_after": start and f"{start:%Y-%m-%d}",
                "snippet_max_length": 600,
            },
            headers={"X-Keenable-Title": "siftwell", "X-API-Key": key},
            endpoint=self.endpoint.removesuffix("/public") if key else None,
        )
        hits = (
            self.excerpt_hit(
                row.get("url"), row.get("title"), row.get("snippet") or row.get("description"), row.get("published_at")
            )
            for row in entries(body, "results")
        )
        return reply_of(hits, query)

    def failure(self, response: "Response") -> SourceError:
        if response.status == 429:
            return self.over_quota(response, finite_number(field(response.json_or_none(), "retry_after_seconds")))
        return super().failure(response)
