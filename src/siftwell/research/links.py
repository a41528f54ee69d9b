"""Links on web pages that may lead to a better page. A library's pages are all searched already."""

from contextlib import suppress
from urllib.parse import urldefrag, urljoin, urlsplit

from siftwell.records.documents import Link
from siftwell.research.evidence import Finding
from siftwell.research.state import RunState
from siftwell.research.terms import bag, coverage

_HOLDS = 0.4  # the share of the question that a link's words must hold
_PASSAGES = 5  # whose pages are looked at


def promising_links(finding: Finding, state: RunState) -> dict[str, tuple[str, Link]]:
    """By address, the best first, each with its page's id. They are followed once for an aspect."""
    if any(asked.opens and asked.aspect == finding.aspect.name for asked in state.asked):
        return {}
    found = []
    for doc_id in dict.fromkeys(lead.passage.doc_id for lead in finding.leads[:_PASSAGES]):
        page = state.pages[doc_id]
        for link in () if page.private or page.is_indexed else page.document.links:
            with suppress(ValueError):  # a page may hold any text as an address
                url = urldefrag(urljoin(page.document.url, link.target)).url
                said = f"{page.document.text[link.start : link.end]} {urlsplit(url).path}"
                held = coverage(finding.need.terms, bag(said, state.language))
                if held >= _HOLDS and url.startswith(("http://", "https://")) and url not in state.pages:
                    found.append((held, url, doc_id, link))
    return {url: (doc_id, link) for _, url, doc_id, link in sorted(found, key=lambda entry: -entry[0])}


def is_a_pointer(finding: Finding, state: RunState) -> bool:
    """Whether the best sentence only says where the answer is, as in "See the opening hours"."""
    lead = finding.leads[0]
    links = promising_links(finding, state).values()
    return any(
        doc_id == lead.passage.doc_id and lead.unit.start <= link.start < lead.unit.end for doc_id, link in links
    )
