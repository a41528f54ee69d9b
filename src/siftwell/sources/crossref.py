"""Crossref's records of published works."""

import re
from typing import TYPE_CHECKING, Any

from siftwell.records.results import Hit, Query, Reply
from siftwell.settings.search import SearchSettings
from siftwell.sources.base import Rate, SourceSpec
from siftwell.sources.queries import since
from siftwell.sources.web import WebSource, entries, field, reply_of, text_of

if TYPE_CHECKING:
    from siftwell.net.client import HttpClient

_ABSTRACT_HEADING = re.compile(r"^\s*<jats:title>\s*(?:abstract|summary)\s*</jats:title>", re.I)
_MARKED_RETRACTED = re.compile(r"(?:RETRACTED|WITHDRAWN)\b|(?i:retracted(?: article)?:)")


class Crossref(WebSource):
    endpoint = "https://api.crossref.org/works"
    family = "crossref"
    types = ("paper",)
    quota_advice = "Wait, or set `contact` to your e-mail address for a higher limit."

    def __init__(self, spec: SourceSpec, settings: SearchSettings, http: "HttpClient") -> None:
        super().__init__(spec, settings, http)
        self._mailto = settings.contact if settings.contact and "@" in settings.contact else None
        self.rate = Rate(3 if self._mailto else 1, 1)

    async def search(self, query: Query) -> Reply:
        start = since(query)
        body = await self.request_json(
            {
                "query.bibliographic": query.text,
                "rows": query.limit,
                "filter": start and f"from-pub-date:{start:%Y-%m-%d}",
                "mailto": self._mailto,
            }
        )
        return reply_of(map(self._hit, entries(body, "message", "items")), query)

    def _hit(self, work: dict[str, Any]) -> Hit:
        title = text_of(field(work, "title", 0) or work.get("title"))
        date = (text_of(field(work, "issued", "date-parts", 0, place)) for place in range(3))
        notices = work.get("updated-by")
        retracted = isinstance(notices, list) and any(field(notice, "type") == "retraction" for notice in notices)
        abstract = _ABSTRACT_HEADING.sub("", text_of(work.get("abstract")))
        return self.hit(
            work.get("URL") or (work.get("DOI") and f"https://doi.org/{work['DOI']}"),
            title,
            text=abstract,
            published="-".join(filter(None, date)),
            score=work.get("score"),
            retracted=retracted or bool(_MARKED_RETRACTED.match(title)),
        )
