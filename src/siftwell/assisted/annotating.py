"""A model's sentences with their standing and quotes, and their check by the entailer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

import regex

from siftwell.assisted.markup import Sentence
from siftwell.assisted.passages import PassageBook
from siftwell.checking.checker import Checker, Finding
from siftwell.ranking.keywords import TermCounts, bm25
from siftwell.records.documents import Passage
from siftwell.records.report import Basis, Verdict

ADDRESS = regex.compile(r"(?:\b[a-z]{2,12}://|\bwww\.|\bmailto:)[^\s<>\"`|\]]*[^\s<>\"`|\].,;:)'*]", regex.I)

_PLACEHOLDER_HOST = regex.compile(r"localhost|127\.0\.0\.1|(?:.+\.)?example(?:\.(?:com|org|net))?")
_MOST_PREMISES = 6
_OF_ALL = regex.compile(
    r"(?i)\b(?:totals?|sum|in all|altogether|only|none of|highest|lowest|average|(?:there )?are \d+)\b"
)
_OTHERS_TRIED = 2  # passages, for a sentence that its own do not confirm


@dataclass(frozen=True)
class Quote:
    passage: Passage
    start: int  # in the passage's text
    text: str


@dataclass(frozen=True)
class Checked:
    sentence: Sentence
    verdict: Verdict = "unchecked"
    basis: Basis | None = None
    quotes: tuple[Quote, ...] = ()
    doubt: str | None = None
    judged_by: str | None = None
    calculated: bool = False  # an inference whose arithmetic was done again
    over: str = ""  # "rows" or "documents", if it speaks of all of them

    @property
    def is_confirmed(self) -> bool:
        return self.verdict == "supported"

    @property
    def is_inference(self) -> bool:
        return self.verdict == "partial" and self.basis == "derived"

    @property
    def holds(self) -> bool:
        return self.is_confirmed or self.is_inference

    @property
    def is_claim(self) -> bool:
        return self.basis in ("stated", "derived")


class Annotator:
    """Blocking. Raises `ModelError` if the checker's model cannot be had."""

    def __init__(self, checker: Checker, book: PassageBook, asked: Sequence[str], language: str) -> None:
        self._checker = checker
        self.book = book
        self.asked = asked  # the conversation's questions, the present one last
        self.language = language
        self.seen = book.seen

    def cited_by(self, sentence: Sentence) -> list[Passage]:
        """An id that was never shown cites nothing."""
        cited = (self.book.passages.get(id) for id in sentence.marks.ids)
        return [passage for passage in cited if passage and passage in self.seen]

    def evidence_for(self, sentence: Sentence) -> list[Passage]:
        """What it cites, or else the passages that come nearest."""
        return self.cited_by(sentence) or self.nearest(sentence, list(self.seen))

    def is_a_query(self, passage: Passage) -> bool:
        return passage in self.book.queries

    def dates_of(self, passages: Sequence[Passage]) -> list[str]:
        documents = (self.book.documents.get(passage.doc_id) for passage in passages)
        return [str(document.date) for document in documents if document and document.date]

    def left_out(self, cited: Sequence[Passage], over: str) -> str:
        """Why a total or an "only" over all the "rows" or "documents" cannot be confirmed; empty if it can."""
        book = self.book
        if any(map(self.is_a_query, cited)):
            return ""
        if over == "documents":
            seen = len({passage.doc_id for passage in self.seen})
            return f"it rests on {seen:,} of {book.documents_in_all:,} documents" * (seen < book.documents_in_all)
        for passage in filter(_count_rows, cited):
            parts = _parts_of_table(passage, book.section_of(passage, book.documents[passage.doc_id]))
            seen, total = sum(_count_rows(part) for part in parts if part in self.seen), sum(map(_count_rows, parts))
            if seen < total:
                return f"it rests on {seen:,} of {total:,} rows"
        return ""

    def check(self, sentence: Sentence, others: Sequence[Checked]) -> Checked:
        """`others` are the report's sentences that are checked so far. Those that hold may serve as premises."""
        basis, cited = sentence.marks.basis, self.cited_by(sentence)
        if basis not in ("stated", "derived"):
            return Checked(sentence, basis=basis)
        if basis == "derived":
            premises = [other for other in others if other.holds]
            quoted = (quote.passage for premise in premises for quote in premise.quotes)
            cited = cited or list(dict.fromkeys(quoted))[:_MOST_PREMISES]
            given = [*self.asked, *(premise.sentence.claim for premise in premises)]
            if _OF_ALL.search(sentence.text) and (doubt := self.left_out(cited, "rows")):
                return Checked(sentence, "unsupported", basis, tuple(map(whole_of, cited)), doubt)
            finding = self._checker.check_derived(
                sentence.claim, cited, given=given, calculations=self.book.calculations, context=sentence.context
            )
            return _checked(sentence, finding, cited)
        checked = self._against(sentence, cited)
        if checked.verdict in ("supported", "contradicted"):
            return checked
        elsewhere = self._against(
            sentence, self.nearest(sentence, [other for other in self.seen if other not in cited])
        )
        if elsewhere.is_confirmed:
            return elsewhere
        return checked if cited else replace(checked, doubt="it cites no passage that was read")

    def unchecked(self, sentence: Sentence) -> Checked:
        return Checked(sentence, basis=sentence.marks.basis, quotes=tuple(map(whole_of, self.cited_by(sentence))))

    def without_unread_addresses(self, text: str) -> str:
        """An address that is in no question and no passage could lead anywhere, so it never reaches the reader."""

        def kept(found: regex.Match[str]) -> str:
            texts = (*self.asked, *(passage.text for passage in list(self.seen)))
            is_known = any(found[0] in ADDRESS.findall(known) for known in texts if found[0] in known)
            return found[0] if is_known or _is_placeholder(found[0]) else "(address removed)"

        return ADDRESS.sub(kept, text)

    def nearest(self, sentence: Sentence, passages: Sequence[Passage], most: int = _OTHERS_TRIED) -> list[Passage]:
        scores = dict(zip(passages, bm25(sentence.text, self.language, passages, TermCounts()), strict=True))
        return sorted(filter(scores.get, passages), key=lambda passage: -scores[passage])[:most]

    def _against(self, sentence: Sentence, passages: Sequence[Passage]) -> Checked:
        return _checked(sentence, self._checker.check(sentence.claim, passages, context=sentence.context), passages)


def _checked(sentence: Sentence, finding: Finding, cited: Sequence[Passage]) -> Checked:
    quotes = tuple(Quote(quote.passage, quote.start, quote.text) for quote in finding.quotes)
    if finding.verdict == "supported":
        return Checked(sentence, "supported", "stated", quotes, judged_by=finding.judged_by)
    # The reader of an inference, or of a doubtful sentence, needs the way to each passage that it cites.
    quotes += tuple(whole_of(passage) for passage in cited if all(quote.passage != passage for quote in quotes))
    if finding.inferred:
        return Checked(sentence, "partial", "derived", quotes, None, finding.judged_by, bool(finding.workings))
    basis = sentence.marks.basis
    # Advice and a table's terse cells often read to the checker as denials. They are doubted, and not struck out.
    misread = finding.verdict == "contradicted" and (basis == "derived" or sentence.kind == "row")
    verdict = "unsupported" if misread or (basis == "derived" and finding.verdict == "partial") else finding.verdict
    return Checked(sentence, verdict, basis, quotes, next(iter(finding.reasons), None), finding.judged_by)


def whole_of(passage: Passage) -> Quote:
    return Quote(passage, 0, passage.text)


def _count_rows(passage: Passage) -> int:
    return sum(block.kind == "row" for block in passage.blocks)


def _parts_of_table(passage: Passage, section: Sequence[Passage]) -> Sequence[Passage]:
    """A passage that goes on with a table begins with a row."""
    goes_on = [bool(part.blocks) and part.blocks[0].kind == "row" for part in section]
    first = last = section.index(passage) if passage in section else 0
    while first and goes_on[first]:
        first -= 1
    while last + 1 < len(section) and goes_on[last + 1]:
        last += 1
    return section[first : last + 1]


def _is_placeholder(address: str) -> bool:
    try:
        return "\\" not in address and bool(_PLACEHOLDER_HOST.fullmatch(urlsplit(address).hostname or ""))
    except ValueError:
        return False
