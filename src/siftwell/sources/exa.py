"""Exa's index of the web."""

import re

from siftwell.records.results import Query, Reply
from siftwell.sources.base import Rate
from siftwell.sources.mcp_tool import McpToolSource
from siftwell.sources.web import reply_of, unexpected

_BETWEEN_RESULTS = re.compile(r"\n\s*---\s*\n(?=Title: )")  # an excerpt may hold a rule of its own
_EXCERPT = re.compile(r"^(?:Highlights|Text):", re.MULTILINE)
_FIELD = re.compile(r"^(Title|URL|Published)(?: Date)?: (?!N/A$)(.*)", re.MULTILINE)


class Exa(McpToolSource):
    endpoint = "https://mcp.exa.ai/mcp"
    family = "exa"
    rate = Rate(2, 1)
    may_train = True
    key_settings = ("exa_key",)
    quota_advice = "Its free quota is by the day; `exa_key` lifts it."

    async def search(self, query: Query) -> Reply:
        asked = f"category:news {query.text}" if "news" in query.types else query.text
        arguments = {"query": asked, "objective": query.text, "numResults": query.limit}
        text = await self.call_tool("web_search_exa", arguments)
        if text.startswith("No search results found"):
            return Reply()
        hits = []
        for block in _BETWEEN_RESULTS.split(text):
            head, *excerpt = _EXCERPT.split(block, maxsplit=1)
            fields = dict(_FIELD.findall(head))
            if "URL" in fields:
                hits.append(
                    self.excerpt_hit(fields["URL"], fields.get("Title"), "".join(excerpt), fields.get("Published"))
                )
        if not hits:
            raise unexpected(text, "a list of results")
        return reply_of(hits, query)
