"""OpenAlex's catalogue of scholarly works."""

from typing import Any

from siftwell.records.results import Hit, Query, Reply
from siftwell.sources.queries import keywords, since
from siftwell.sources.web import WebSource, entries, field, reply_of


class OpenAlex(WebSource):
    endpoint = "https://api.openalex.org/works"
    family = "openalex"
    types = ("paper",)
    key_settings = ("openalex_key",)
    quota_advice = "Its quota is by the day; a free key in `openalex_key` raises it."

    async def search(self, query: Query) -> Reply:
        start = since(query)
        body = await self.request_json(
            {
                "search": " ".join(keywords(query)) or query.text,
                "per-page": min(query.limit, 100),
                "filter": start and f"from_publication_date:{start:%Y-%m-%d}",
                "api_key": self.key("openalex_key"),
            }
        )
        return reply_of(map(self._hit, entries(body, "results")), query)

    def _hit(self, work: dict[str, Any]) -> Hit:
        return self.hit(
            work.get("doi") or field(work, "primary_location", "landing_page_url") or work.get("id"),
            work.get("title") or work.get("display_name"),
            text=_abstract(work.get("abstract_inverted_index")),
            published=work.get("publication_date"),
            score=work.get("relevance_score"),
            retracted=work.get("is_retracted") is True,
        )


def _abstract(positions_of_words: object) -> str:
    if not isinstance(positions_of_words, dict):
        return ""
    placed = ((place, word) for word, places in positions_of_words.items() for place in places or ())
    return " ".join(word for _, word in sorted(placed))
