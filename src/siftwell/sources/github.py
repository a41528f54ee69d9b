"""Repositories on GitHub."""

import time
from typing import TYPE_CHECKING

from siftwell.records.results import Query, Reply
from siftwell.results.convert import finite_number
from siftwell.sources.base import Rate, SourceError
from siftwell.sources.keywords import shortened
from siftwell.sources.queries import quoted_terms, since
from siftwell.sources.web import WebSource, entries, reply_of

if TYPE_CHECKING:
    from siftwell.net.wire import Response


class GitHub(WebSource):
    endpoint = "https://api.github.com/search/repositories"
    family = "github"
    types = ("code",)
    max_words = 5
    key_settings = ("github_token",)
    quota_advice = "Wait, or set `github_token` for 30 searches a minute instead of 10."

    def own_rate(self) -> Rate:
        return Rate(30 if self.key("github_token") else 10, 60)

    async def search(self, query: Query) -> Reply:
        # Unless told, it looks only at names, descriptions and topics.
        words = f"{shortened(' '.join(quoted_terms(query)), 190)} in:name,description,topics,readme"
        start, token = since(query), self.key("github_token")
        body = await self.request_json(
            {"q": f"{words} pushed:>={start:%Y-%m-%d}" if start else words, "per_page": min(query.limit, 100)},
            headers={"Accept": "application/vnd.github+json", "Authorization": token and f"Bearer {token}"},
        )
        hits = (
            self.hit(
                repository.get("html_url"),
                repository.get("full_name"),
                repository.get("description"),
                published=repository.get("pushed_at") or repository.get("updated_at"),
            )
            for repository in entries(body, "items")
            if not repository.get("private")  # a token finds these too, and their words would count as public
        )
        cut_short = ["it ran out of time, so its list is incomplete"] if body.get("incomplete_results") else []
        return reply_of(hits, query, cut_short)

    def failure(self, response: "Response") -> SourceError:
        spent = response.headers.get("x-ratelimit-remaining") == "0" or "rate limit" in response.text.lower()
        if response.status == 429 or (response.status == 403 and (spent or response.retry_after is not None)):
            reset = finite_number(response.headers.get("x-ratelimit-reset"))
            return self.over_quota(response, response.retry_after or (reset and max(0.0, reset - time.time())))
        return super().failure(response)
