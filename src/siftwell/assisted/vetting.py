"""Turns the model's sentences into statements, each with quotes that the checker found in passages that were read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import regex

from siftwell.assisted.assistant import ADDRESS
from siftwell.checking.checker import LONGEST_CLAIM, Checker, Finding
from siftwell.checking.evidence import Evidence, Excerpt
from siftwell.records.documents import Passage
from siftwell.records.report import Citation, JudgedSource, Statement
from siftwell.text.language import language_of
from siftwell.text.safe import one_line
from siftwell.text.sentences import sentences
from siftwell.text.words import words

_LINK = regex.compile(r"!?\[([^\]]{0,300})\]\([^)]{0,2000}\)")
_MARK = regex.compile(
    r"\s*(?:(?<!\w)\[\^?\d[\d,\s–-]*\]|【[^】]{0,40}】|[(\[]\s*(?:sources?|passages?)\W{0,3}\d[^)\]]{0,40}[)\]])",
    regex.I,
)
_NAMES_A_SOURCE = regex.compile(r"\b(?:source|passage)s? \d", regex.I)
_HOST = regex.compile(r"\b[a-z0-9-]{2,63}(?:\.[a-z0-9-]{1,63}){0,5}\.[a-z]{2,24}\b", regex.I)
_MOST_SEARCHED = 3  # other sources tried for a sentence that its own do not support


@dataclass(frozen=True)
class Vetted:
    text: str
    finding: Finding
    statement: Statement | None = None  # if the sentence may be shown
    recited: bool = False  # another source than the one that the model named supports it


def plain_sentences(text: str, language: str) -> list[str]:
    """The model's own links and reference marks go: citations come only from the checker."""
    text = _MARK.sub("", _LINK.sub(r"\1", one_line(text))).replace("**", "")
    return [sentence for sentence in sentences(text, language) if words(sentence)]


class Vetter:
    """Blocking."""

    def __init__(
        self, checker: Checker, shown: Sequence[Passage], sources: Mapping[str, JudgedSource], language: str
    ) -> None:
        self._checker = checker
        self._sources = sources
        self._language = language
        self._pages = {
            sources[doc_id].source_id: Evidence(passage for passage in shown if passage.doc_id == doc_id)
            for doc_id in dict.fromkeys(passage.doc_id for passage in shown)
        }

    def vet(self, text: str, cited: Sequence[int]) -> Vetted:
        own = [self._pages[number] for number in dict.fromkeys(cited) if number in self._pages]
        vetted = self._against(text, own)
        if vetted.statement or vetted.finding.verdict == "contradicted":
            return vetted
        others = [page for page in self._pages.values() if page not in own]
        others.sort(key=lambda page: -page.share_of(text))
        elsewhere = self._against(text, others[:_MOST_SEARCHED])
        if elsewhere.finding.verdict == "supported":
            return replace(elsewhere, recited=True)
        return vetted if vetted.finding.quotes else replace(elsewhere, statement=None)

    def quoted(self, finding: Finding) -> Statement | None:
        """The source's own words, to stand in for a sentence that came near them."""
        if finding.verdict not in ("partial", "contradicted") or not finding.quotes:
            return None
        fullest = max(finding.quotes, key=lambda quote: len(quote.text))
        citations = tuple(self._cite(quote) for quote in finding.quotes if quote.passage == fullest.passage)
        return Statement(" ".join(citation.quote for citation in citations), citations)

    def _against(self, text: str, pages: list[Evidence]) -> Vetted:
        finding, each = self._checker.check_each(text, pages)
        quotes = [*finding.quotes, *(quote for one in each if one.verdict == "supported" for quote in one.quotes)]
        if finding.verdict == "unchecked" and not self._cannot_be_judged(text, pages):
            return Vetted(text, Finding("unsupported", 0.0, reasons=("it is not one sentence in the right language",)))
        if finding.verdict not in ("supported", "unchecked"):
            return Vetted(text, finding)
        citations = tuple(dict.fromkeys(map(self._cite, quotes)))
        if not citations:  # another language, and no word in common to find a sentence by
            citations = (self._citation(pages[0].passages[0], pages[0].passages[0].text),)
        said = " ".join(citation.quote for citation in citations).lower()
        pointers = [*ADDRESS.findall(text), *_HOST.findall(text), *_NAMES_A_SOURCE.findall(text)]
        if any(pointer.lower() not in said for pointer in pointers):
            return Vetted(text, Finding("partial", 0.0, finding.quotes, ("it names an address that the quotes lack",)))
        return Vetted(text, finding, Statement(text, citations, verdict=finding.verdict))

    def _cannot_be_judged(self, text: str, pages: list[Evidence]) -> bool:
        """A model must not get past the checker by changing the language or by running on."""
        if len(text) > LONGEST_CLAIM:
            return False
        return self._language != "en" or (any(page.language != "en" for page in pages) and language_of(text) == "en")

    def _cite(self, quote: Excerpt) -> Citation:
        return self._citation(quote.passage, quote.text)

    def _citation(self, passage: Passage, quote: str) -> Citation:
        section = passage.headings[-1] if passage.headings else None
        return Citation(self._sources[passage.doc_id].source_id, quote, section, passage.anchor, passage.page)
