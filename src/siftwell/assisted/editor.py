"""From drafts to the report: each sentence checked and marked, with the coverage and confidence of that."""

import asyncio
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from siftwell.assisted.annotating import Annotator, Checked
from siftwell.assisted.assistant import phrase
from siftwell.assisted.drafting import Drafted
from siftwell.assisted.markup import parse_draft
from siftwell.assisted.statements import excerpt_of, statements_of
from siftwell.assisted.verifying import verified
from siftwell.assisted.workspace import Workspace
from siftwell.checking.values import values_in
from siftwell.records.documents import Passage
from siftwell.records.report import Confidence, Covered, JudgedSource, Section, ShortAnswer, Statement
from siftwell.research.compose import compose
from siftwell.research.evidence import Aspect
from siftwell.research.state import RunState
from siftwell.research.steps import COVERS, Draft, JudgedPage, Judgement, Writer

_MOST_SENTENCES = 400
_PARTS_OF_A_BRIEFING = 3
_CITED, _NEARLY_COVERS = 0.9, COVERS - 0.05  # a page's scores, once the model has had its say
_MOSTLY = 0.8  # of a report's claims hold, if its confidence is high
_STANCE, _COUNTING = re.compile(r"(Yes|No)[,.:;]"), re.compile(r"(?i)\bhow many\b|\bnumber of\b")
_FATES = ("kept", "inferred", "gaps", "unconfirmed", "contradicted", "unchecked")


@dataclass(frozen=True)
class _Part:
    heading: str  # empty for the opening
    sentences: list[Checked]


class Editor:
    def __init__(self, workspace: Workspace, quoter: Writer) -> None:
        self.notes: list[str] = []
        self._workspace = workspace
        self._quoter = quoter
        self._parts: list[_Part] = []
        self._by_model = False

    @property
    def fates(self) -> dict[str, int]:
        counts = Counter(_fate(checked) for checked in self._sentences if checked.basis)
        return {fate: counts[fate] for fate in _FATES}

    @property
    def checked_by(self) -> str | None:
        return " and ".join(dict.fromkeys(filter(None, (checked.judged_by for checked in self._sentences)))) or None

    @property
    def _sentences(self) -> list[Checked]:
        return [checked for part in self._parts for checked in part.sentences]

    async def review(
        self,
        drafts: Sequence[Drafted],
        headings: Sequence[str],
        state: RunState,
        judgement: Judgement,
        *,
        by_model: bool = False,
    ) -> Judgement:
        """Checks the drafts. The judgement that comes back counts an aspect as covered by what was confirmed."""
        self._by_model = by_model
        self._workspace.book.documents = {doc_id: page.document for doc_id, page in state.pages.items()}
        annotator = self._workspace.annotator(state.language)
        parts = [part for draft in drafts for part in self._parsed(draft, annotator, state)]
        unchecked = [said for part in parts for said in part.sentences]
        reviewer = self._workspace.model if by_model else None
        checked = iter(await verified(unchecked, annotator, reviewer, self._workspace.emit, state.add_problem))
        parts = [_Part(part.heading, [next(checked) for _ in part.sentences]) for part in parts]
        self._parts = [part for part in parts if any(said.basis for said in part.sentences)]
        if drafts and not self._parts:
            state.add_problem(self._workspace.problem("write", "no sentence was left", "Excerpts stand in."))
        return self._judgement(headings, state, judgement) if self._parts else judgement

    async def write(self, state: RunState, judgement: Judgement, sources: Mapping[str, JudgedSource]) -> Draft:
        if not self._parts:
            return await self._quoter.write(state, judgement, sources)
        # A capable model has weighed the sources itself.
        quoted = await asyncio.to_thread(compose, state, judgement, sources, weighs=not self._by_model)
        book, confidence = self._workspace.book, self._confidence()
        written = [Section(part.heading, tuple(statements_of(part.sentences, book, sources))) for part in self._parts]
        heading, answer = written[0].aspect, written.pop(0).statements
        if heading:  # the model wrote no opening, so its first part leads
            answer = (Statement(heading, (), "heading", "unchecked"), *answer)
        mode = self._workspace.request.mode or ("briefing" if len(written) >= _PARTS_OF_A_BRIEFING else "answer")
        notes = (*self.notes, *self._workspace.model.notes)
        draft = Draft(answer, tuple(written), confidence, notes=notes, covered=self._covered())
        draft = replace(draft, mode=mode if self._by_model else None)
        cited = {(found.source_id, found.section) for statement in draft.statements for found in statement.citations}
        see_also = tuple(place for place in quoted.see_also if (place.source_id, place.section) not in cited)
        if self._declines():
            return replace(draft, see_also=see_also, not_found=tuple(self._gaps()))
        draft = replace(draft, disagreements=quoted.disagreements)
        if confidence != "low":
            return replace(draft, short_answer=self._short_answer(answer[0], state))
        if self._opening()[0].basis == "gap":
            return replace(draft, see_also=see_also)
        # An opening that was not confirmed never leads: the words that it cites do, or else the best excerpt.
        doubted = next(said for said in self._opening() if not said.holds)
        passages = [quote.passage for quote in doubted.quotes if quote.passage not in book.queries]
        leading = tuple(excerpt_of(passages[0], state, sources)) if passages and doubted.sentence.marks.ids else ()
        return replace(draft, answer=(*(leading or quoted.answer), *answer), see_also=see_also)

    def _short_answer(self, first: Statement, state: RunState) -> ShortAnswer | None:
        """The opening's yes or no, what it sets in bold italics, or the one figure of its one query."""
        if not first.citations:
            return None
        if (stance := _STANCE.match(first.text)) and state.analysis.polar:
            return ShortAnswer("yes" if stance[1] == "Yes" else "no", stance[1], first.citations)
        queries = self._workspace.book.queries
        results = [queries[cited] for cited in {quote.passage for quote in self._opening()[0].quotes} & queries.keys()]
        result = results[0] if len(results) == 1 else None
        spans = Counter((span.start, span.end) for span in first.styled if span.style != "code")
        texts = [first.text[start:end] for (start, end), styles in spans.items() if styles == 2]
        if not texts and result and len(result.rows) == len(result.columns) == 1:
            texts = [result.texts[0][0]]
        if len(texts) != 1:
            return None
        text = _in_digits(texts[0], state.language) if _COUNTING.search(state.question) else texts[0]
        query, rows = (result.query, result.taken[0].rows) if result else (None, None)
        return ShortAnswer("value", text, first.citations, query=query, rows=rows)

    def _covered(self) -> tuple[Covered, ...]:
        """How much of the whole the sentences rest on, if any of them totals, counts or lists."""
        book, quoted = self._workspace.book, {quote.passage for said in self._sentences for quote in said.quotes}
        sizes = {
            use.table.name: use.table.schema.rows
            for cited in quoted & book.queries.keys()
            for use in book.queries[cited].taken
        }
        covered = [Covered("row", sum(sizes.values()), sum(sizes.values()))] * bool(sizes)
        if book.documents_in_all and any(said.over == "documents" for said in self._sentences):
            seen = len({passage.doc_id for passage in book.seen})
            covered.append(Covered("document", min(seen, book.documents_in_all), book.documents_in_all))
        return tuple(covered)

    def _parsed(self, draft: Drafted, annotator: Annotator, state: RunState) -> list[_Part]:
        """The answer's own top headings become sections. Its sentences are as yet unchecked."""
        found = parse_draft(annotator.without_unread_addresses(draft.markdown), state.language)
        # Markdown's escapes can spell an address that the draft's own text does not show.
        found = [
            said
            if (text := annotator.without_unread_addresses(said.text)) == said.text
            else replace(said, text=text, styled=())
            for said in found
        ]
        if draft.cut_off or len(found) > _MOST_SENTENCES:
            found = found[: min(len(found) - 1, _MOST_SENTENCES)]
            cause = "the text was longer than a reply may be"
            state.add_problem(self._workspace.problem(draft.heading or "write", cause, "Its end is missing."))
        if found and found[0].kind == "heading" and found[0].text not in self._workspace.request.aspects:
            is_title = not draft.heading or found[0].text.casefold() == draft.heading.casefold()
            found = found[is_title:]
        top = 0 if draft.heading else min((said.level for said in found if said.level), default=0)
        parts = [_Part(draft.heading, [])]
        for sentence in found:
            if sentence.kind == "heading" and sentence.level == top:
                parts.append(_Part(phrase(sentence.text) or "More", []))
            else:
                parts[-1].sentences.append(annotator.unchecked(sentence))
        return parts

    def _opening(self) -> list[Checked]:
        """The first paragraph that says anything."""
        stating = [said for said in self._sentences if said.basis]
        ends = (at for at, said in enumerate(stating) if at and not said.sentence.runs_on)
        return stating[: next(ends, len(stating))]

    def _declines(self) -> bool:
        return self._opening()[0].basis == "gap" and not any(part.heading for part in self._parts[1:])

    def _gaps(self) -> list[str]:
        subjects = (phrase(said.sentence.marks.subject) for said in self._sentences if said.basis == "gap")
        return list(dict.fromkeys(filter(None, subjects)))

    def _confidence(self) -> Confidence:
        first, *rest = self._opening()
        if not first.holds or any(said.verdict == "contradicted" for said in rest):
            return "low"
        claims = [said for said in self._sentences if said.is_claim]
        mostly = sum(said.holds for said in claims) >= _MOSTLY * len(claims)
        is_firm = first.is_confirmed or first.calculated
        return "high" if is_firm and mostly and all(said.holds for said in rest) else "medium"

    def _judgement(self, headings: Sequence[str], state: RunState, judgement: Judgement) -> Judgement:
        """An aspect that has a part of its own is settled by that part. On any other, the judge's view stands."""
        named = headings or self._workspace.request.aspects
        if not named and len(self._parts) > _PARTS_OF_A_BRIEFING:
            named = headings = [part.heading for part in self._parts if part.heading]
        parts = {part.heading.casefold(): part.sentences for part in self._parts}
        settled = {name: parts.get(name.casefold(), []) for name in named if headings or name.casefold() in parts}
        if not any(said.holds for sentences in settled.values() for said in sentences):
            settled[state.question] = self._sentences
        supports: dict[str, dict[str, float]] = {
            doc_id: {} for said in self._sentences for quote in said.quotes for doc_id in self._doc_ids(quote.passage)
        }
        for name, sentences in () if self._declines() else settled.items():
            for quote in (quote for said in sentences if said.holds for quote in said.quotes):
                for doc_id in self._doc_ids(quote.passage):
                    supports[doc_id][name] = _CITED
        names = [*named, *settled, *self._gaps()]
        standing = set() if self._declines() else set(named) - settled.keys()
        if self._confidence() == "low" and not self._declines():  # the excerpts that are shown beside it count
            standing |= {aspect.name for aspect in judgement.aspects}
            names += [aspect.name for aspect in judgement.aspects]
        read = [*supports, *(passage.doc_id for passage in self._workspace.book.seen)]
        known = {page.doc_id: page for page in judgement.pages}
        known |= {
            doc_id: JudgedPage(doc_id, 0.0, {}, (), "The model read it.") for doc_id in read if doc_id not in known
        }
        pages = tuple(_rejudged(page, supports.get(doc_id), standing) for doc_id, page in known.items())
        return replace(judgement, aspects=tuple(Aspect(name, name) for name in dict.fromkeys(names)), pages=pages)

    def _doc_ids(self, passage: Passage) -> list[str]:
        result = self._workspace.book.queries.get(passage)
        return [use.table.doc_id for use in result.taken] if result else [passage.doc_id]


def _rejudged(page: JudgedPage, confirmed: Mapping[str, float] | None, standing: set[str]) -> JudgedPage:
    """`confirmed` is None for a page that the model does not cite."""
    supports = {name: held if name in standing else min(held, _NEARLY_COVERS) for name, held in page.supports.items()}
    if confirmed is None:
        return replace(page, supports=supports)
    addresses = max(page.addresses, _CITED if confirmed else _NEARLY_COVERS)
    return replace(page, addresses=addresses, supports={**supports, **confirmed}, reason="The model's report cites it.")


def _fate(checked: Checked) -> str:
    if checked.holds:
        return "inferred" if checked.is_inference else "kept"
    if checked.basis == "gap":
        return "gaps"
    return checked.verdict if checked.verdict in ("contradicted", "unchecked") else "unconfirmed"


def _in_digits(text: str, language: str) -> str:
    """A script wants 2, where prose opens with "Two"."""
    count = next(iter(values_in(text, language)), None)
    if count and not count.start and text[0].isalpha() and count.amount is not None and not count.size:
        return f"{count.amount:,}{text[count.end :]}"
    return text
