"""The one gate: what may leave the user's hands.

A `Document` is private unless it was marked public as it was read. Whatever is worded after seeing a private one is a
private `Query`, and every search and every followed link passes here.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from siftwell.net.guard import is_loopback_host
from siftwell.records.documents import Document
from siftwell.records.results import Query, Result
from siftwell.results.urls import host_of
from siftwell.sources.base import Source


@dataclass(frozen=True)
class Gate:
    sources: Sequence[Source]
    shares_private_terms: bool = False

    @property
    def has_outsiders(self) -> bool:
        """Whether any source is another's, such as a search engine."""
        return any(map(_is_outsider, self.sources))

    @property
    def has_own(self) -> bool:
        """Whether any source holds private text."""
        return not all(map(_is_outsider, self.sources))

    def admits(self, source: Source, query: Query) -> bool:
        """An internal wiki may hear its own words, so it gets a private query if they can be no other source's."""
        if not query.private or self.shares_private_terms or not source.public:
            return True
        return [own for own in self.sources if not _is_outsider(own)] == [source]

    def may_fetch(self, link: Query) -> bool:
        """For a link whose address is the query's text. Even which link is chosen tells of what was read."""
        if not link.private or self.shares_private_terms:
            return True
        wikis = (source for source in self.sources if source.public and self.admits(source, link))
        return any(getattr(wiki, "serves", lambda _: False)(link.text) for wiki in wikis)

    def is_published(self, result: Result) -> bool:
        """Whether only outsiders listed it. No other address is told to the archive."""
        outsiders = {source.name for source in self.sources if _is_outsider(source)}
        return all(hit.source in outsiders for hit in result.hits)

    def marked(self, document: Document, result: Result) -> Document:
        """A result's page, with its privacy settled. The reader has judged it by its address alone."""
        if not self.is_published(result):
            is_listed_by_own = any(hit.source == source.name for hit in result.hits for source in self.sources)
            return replace(document, private=document.private or is_listed_by_own)
        # A search engine's own text is no secret from it, nor is a page that it serves on this machine.
        is_public = document.via in ("source", "snippet") or is_loopback_host(host_of(document.url))
        return replace(document, private=document.private and not is_public)


def _is_outsider(source: Source) -> bool:
    return source.public and not getattr(source, "is_internal", False)
