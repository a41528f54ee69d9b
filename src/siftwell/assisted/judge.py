"""The model's view of the few pages that the extractive judge ranks highest, in one call a round."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, zip_longest
from typing import Literal

from pydantic import BaseModel

from siftwell.assisted.assistant import Assistant, at_most
from siftwell.assisted.instructions import ONLY_DATA
from siftwell.llm.prompts import Prompt, estimate_tokens
from siftwell.records.documents import Passage
from siftwell.research.evidence import Aspect
from siftwell.research.state import RunState
from siftwell.research.steps import COVERS, Judge, JudgedPage, Judgement
from siftwell.settings.llm import LlmSettings

_WORTH_A_CALL = 0.1  # the extractive judge's score below which a page is plainly off the topic
_MODEL_SHARE = 2 / 3  # of a score: enough to decide, while the extractive judge orders pages of one grade
_TOP_GRADE = 4
_MOST_GRADES, _TOKENS_A_GRADE = 16, 30
_INSTRUCTIONS = f"""You judge numbered passages for a research question. The user's message is JSON records. {ONLY_DATA}
grades: one entry for each passage that speaks to an aspect, with the numbers of the passage and the aspect, and a \
grade: 2 is a partial answer, 3 a needed step, condition or warning, and 4 settles the aspect. Leave out the other \
passages."""

# A model that misjudges these must not overrule the extractive judge on others.
_CONTROL = Prompt(
    _INSTRUCTIONS,
    {"question": "When did the harbour museum open?", "aspects": {1: "When did the harbour museum open?"}},
    (
        {"passage": 1, "under": "Harbour museum > Visiting", "text": "The café is on the ground floor."},
        {"passage": 2, "under": "Harbour museum > History", "text": "The harbour museum opened in May 1974."},
    ),
    reply_tokens=200,
    choices={"aspect": [1], "passage": [1, 2]},
)


class _Grade(BaseModel):
    passage: int
    aspect: int
    grade: Literal[0, 1, 2, 3, 4]


class _Grades(BaseModel):
    grades: list[_Grade] = at_most(_MOST_GRADES)


@dataclass(frozen=True)
class _Opinion:
    shown: frozenset[Passage]
    supports: dict[str, float]  # for each aspect that it was asked about


class AssistedJudge:
    def __init__(self, assistant: Assistant, extractive: Judge, settings: LlmSettings) -> None:
        self._assistant = assistant
        self._extractive = extractive
        self._settings = settings
        self._opinions: dict[str, _Opinion] = {}
        self._grades: dict[Passage, int] = {}
        self._fit: bool | None = None  # unknown until the model first overrules the extractive judge

    def well_graded(self) -> list[Passage]:
        """Best first."""
        graded = sorted(self._grades, key=lambda passage: -self._grades[passage])
        return [passage for passage in graded if self._grades[passage] >= _TOP_GRADE / 2 and self._fit is not False]

    async def judge(self, state: RunState) -> Judgement:
        judgement = await self._extractive.judge(state)
        if self._fit is not False and (pages := self._to_read(judgement)):
            await self._read(pages, judgement.aspects, state)
            if self._fit is None and any(_covers(page) != _covers(self._revised(page)) for page in pages):
                self._fit = await self._passes_control(state)
        if self._fit is False:
            return judgement
        return replace(judgement, pages=tuple(sorted(map(self._revised, judgement.pages), key=lambda p: -p.addresses)))

    async def _passes_control(self, state: RunState) -> bool:
        answer = await self._assistant.ask("judge", _CONTROL, _Grades, state.add_problem, state.seconds_left)
        if answer is None:
            return False
        covering = {grade.passage for grade in answer.reply.grades if grade.grade > _TOP_GRADE / 2}
        if covering != {2}:
            state.add_problem(self._assistant.failed("judge", "the model misjudged a page whose answer is known"))
        return covering == {2}

    def _to_read(self, judgement: Judgement) -> list[JudgedPage]:
        """The best page of each aspect, then the best of all; a page comes up again only with something new."""

        def is_new(page: JudgedPage) -> bool:
            opinion = self._opinions.get(page.doc_id)
            if opinion is None or page.passages[0] not in opinion.shown:
                return True
            return any(page.supports[name] >= COVERS for name in page.supports.keys() - opinion.supports.keys())

        most = self._settings.llm_pages_per_round
        pages = [page for page in judgement.pages if page.passages and page.addresses >= _WORTH_A_CALL]
        leaders = [
            max(pages, key=lambda page: page.supports.get(aspect.name, 0)) for aspect in judgement.aspects if pages
        ]
        return list({page.doc_id: page for page in (*leaders, *pages[: 2 * most]) if is_new(page)}.values())[:most]

    async def _read(self, pages: Sequence[JudgedPage], aspects: Sequence[Aspect], state: RunState) -> None:
        # The pages take turns, so that a small context still holds the best of each.
        offered = list(filter(None, chain.from_iterable(zip_longest(*map(self._best_of, pages)))))
        prompt = Prompt(
            _INSTRUCTIONS,
            {"question": state.question, "aspects": {at: aspect.name for at, aspect in enumerate(aspects, 1)}},
            tuple({"passage": at, "text": passage.labelled_text} for at, passage in enumerate(offered, 1)),
            reply_tokens=50 + _TOKENS_A_GRADE * _MOST_GRADES,
            choices={"aspect": range(1, len(aspects) + 1), "passage": range(1, len(offered) + 1)},
        )
        answer = await self._assistant.ask("judge", prompt, _Grades, state.add_problem, state.seconds_left)
        if answer is None:
            return
        shown, given = offered[: answer.records_seen], answer.reply.grades
        grades = [kept for kept in given if 1 <= kept.aspect <= len(aspects) and 1 <= kept.passage <= len(shown)]
        if given and not grades:
            state.add_problem(self._assistant.failed("judge", "the model pointed to passages that do not exist"))
            return
        for doc_id in {passage.doc_id for passage in shown}:
            before = self._opinions.get(doc_id, _Opinion(frozenset(), {}))
            supports = {aspect.name: 0.0 for aspect in aspects} | before.supports
            self._opinions[doc_id] = _Opinion(before.shown.union(shown), supports)
        for grade in grades:
            passage, name = shown[grade.passage - 1], aspects[grade.aspect - 1].name
            supports = self._opinions[passage.doc_id].supports
            supports[name] = max(supports[name], grade.grade / _TOP_GRADE)
            self._grades[passage] = max(self._grades.get(passage, 0), grade.grade)

    def _best_of(self, page: JudgedPage) -> Sequence[Passage]:
        sizes = accumulate(estimate_tokens(passage.labelled_text) for passage in page.passages)
        return page.passages[: max(1, sum(size <= self._settings.llm_page_tokens for size in sizes))]

    def _revised(self, page: JudgedPage) -> JudgedPage:
        if (opinion := self._opinions.get(page.doc_id)) is None:
            return page

        def blend(model: float, extractive: float) -> float:
            return _MODEL_SHARE * model + (1 - _MODEL_SHARE) * extractive

        best = max(opinion.supports.values(), default=0.0)
        supports = {name: blend(grade, page.supports.get(name, 0)) for name, grade in opinion.supports.items()}
        return JudgedPage(
            page.doc_id,
            blend(best, page.addresses),
            {**page.supports, **supports},
            tuple(sorted(page.passages, key=lambda passage: -self._grades.get(passage, 0))),
            f"The model graded its best passage {best * _TOP_GRADE:.0f} of {_TOP_GRADE}.",
        )


def _covers(page: JudgedPage) -> bool:
    return max(page.supports.values(), default=0) >= COVERS
