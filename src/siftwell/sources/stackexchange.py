"""Questions and answers of Stack Overflow, or of the site that `?site=` in the address names."""

import re
import time
from typing import TYPE_CHECKING, Any

from siftwell.records.results import Hit, Query, Reply
from siftwell.results.convert import finite_number
from siftwell.sources.base import SourceError
from siftwell.sources.queries import keywords, since
from siftwell.sources.web import WebSource, entries, field, json_of, reply_of, text_of

if TYPE_CHECKING:
    from siftwell.net.wire import Reply as Response

_OWN_DOMAINS = ("stackoverflow", "serverfault", "superuser", "askubuntu", "stackapps")


class StackExchange(WebSource):
    endpoint = "https://api.stackexchange.com/2.3/search/excerpts"
    family = "stackexchange"
    types = ("code", "discussion")
    key_settings = ("stackexchange_key",)
    quota_advice = "Wait, or set `stackexchange_key` for 10,000 requests a day instead of 300."

    async def search(self, query: Query) -> Reply:
        start = since(query)
        body = await self.request_json(
            {
                "q": " ".join(keywords(query)) or query.text,
                "site": "stackoverflow",
                "sort": "relevance",
                "order": "desc",
                "pagesize": min(query.limit, 100),
                "fromdate": start and int(start.timestamp()),
                "key": self.key("stackexchange_key"),
            }
        )
        self.not_before = time.monotonic() + (finite_number(body.get("backoff")) or 0)
        return reply_of(map(self._hit, entries(body, "items")), query)

    def _hit(self, post: dict[str, Any]) -> Hit:
        site = self.locate(self.endpoint)[1].get("site", "stackoverflow")
        if not site.endswith((".com", ".net")):
            site += ".com" if site.rpartition(".")[2] in _OWN_DOMAINS else ".stackexchange.com"
        kind, number = ("a", post["answer_id"]) if post.get("answer_id") else ("q", post.get("question_id"))
        url = number and f"https://{site}/{kind}/{number}"
        return self.hit(url, post.get("title"), post.get("excerpt"), published=post.get("creation_date"))

    def failure(self, response: "Response") -> SourceError:
        body = json_of(response)
        message = text_of(field(body, "error_message"))
        if field(body, "error_name") == "throttle_violation":
            wait = re.search(r"(\d+) seconds", message)
            return self.over_quota(response, float(wait[1]) if wait else None)
        if self.key("stackexchange_key") and re.search(r"\bkey\b", message):
            return self.bad_key(response)
        return super().failure(response)
