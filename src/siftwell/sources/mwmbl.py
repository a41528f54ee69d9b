"""Mwmbl, a non-profit's small index of the web, into which it mixes Wikipedia's results."""

from siftwell.records.results import Query, Reply
from siftwell.sources.base import Rate
from siftwell.sources.web import WebSource, entries, reply_of


class Mwmbl(WebSource):
    endpoint = "https://api.mwmbl.org/api/v2/search/"
    family = "mwmbl"
    max_words = 5
    key_settings = ("mwmbl_key",)
    quota_advice = "Wait, or choose another source. Calls with `mwmbl_key` count against a quota by the month."

    def own_rate(self) -> Rate:
        return Rate(5 if self.key("mwmbl_key") else 1, 1)

    async def search(self, query: Query) -> Reply:
        body = await self.request_json({"q": query.text}, headers={"X-API-Key": self.key("mwmbl_key")})
        hits = (
            self.excerpt_hit(
                row.get("url"),
                row.get("title"),
                row.get("content"),
                families=("wikipedia",) if row.get("engine") == "wikipedia" else (),
            )
            for row in entries(body, "results")
        )
        return reply_of(hits, query)
