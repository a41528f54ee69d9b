"""Wikipedia, in the query's language."""

import re
from typing import TYPE_CHECKING
from urllib.parse import quote, urljoin, urlsplit, urlunsplit

from siftwell.records.results import Query, Reply
from siftwell.settings.search import SearchSettings
from siftwell.sources.base import Rate, SourceError, SourceSpec
from siftwell.sources.queries import keywords, shortened
from siftwell.sources.web import WebSource, entries, field, reply_of, text_of
from siftwell.text.safe import one_line

if TYPE_CHECKING:
    from siftwell.net.client import HttpClient


class Wikipedia(WebSource):
    endpoint = "https://{language}.wikipedia.org/w/api.php"
    family = "wikipedia"
    quota_advice = "Set `contact` to your e-mail address, for 200 requests a minute instead of 10."

    def __init__(self, spec: SourceSpec, settings: SearchSettings, http: "HttpClient") -> None:
        super().__init__(spec, settings, http)
        self.rate = Rate(3, 1) if settings.contact else Rate(10, 60)

    async def search(self, query: Query) -> Reply:
        endpoint = self.endpoint.format(language=query.language if re.fullmatch("[a-z]{2,3}", query.language) else "en")
        body = await self.request_json(
            {
                "action": "query",
                "format": "json",
                "formatversion": 2,
                "list": "search",
                "srsearch": shortened(" ".join(keywords(query)) or query.text, 300),
                "srlimit": query.limit,
            },
            endpoint=endpoint,
        )
        if body.get("error"):
            code, info = (one_line(text_of(field(body, "error", name))) for name in ("code", "info"))
            raise SourceError("over_quota" if code == "ratelimited" else "bad_reply", f"{code}: {info[:200]}")
        api = urlsplit(self.locate(endpoint)[0])
        articles = urljoin(urlunsplit(api._replace(netloc=api.netloc.rpartition("@")[2])), "../wiki/")
        # A page's timestamp is its last edit, which says nothing of the age of its facts.
        hits = (
            self.hit(articles + quote(title.replace(" ", "_"), safe="/:(),'!"), title, page.get("snippet"))
            for page in entries(body, "query", "search")
            if (title := one_line(text_of(page.get("title"))))
        )
        return reply_of(hits, query)
