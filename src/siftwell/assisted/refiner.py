"""The model's queries for what is missing.

Calls share no memory, so what the model was shown decides where a query may go: one prompt holds nothing from the
user's files and feeds public sources, and another holds everything and feeds only private ones.
"""

from pydantic import BaseModel

from siftwell.assisted.assistant import Assistant, at_most, bears_on, phrase
from siftwell.assisted.instructions import ONLY_DATA
from siftwell.llm.prompts import Prompt
from siftwell.records.results import Query
from siftwell.research.evidence import Aspect
from siftwell.research.state import RunState, Subquery
from siftwell.research.steps import Judgement, Refiner

_PAGES_SHOWN = 4
_INSTRUCTIONS = f"""You write the next search queries of a piece of research. The user's message is JSON records. \
{ONLY_DATA}
Write one query for each missing aspect, with that aspect's number. A query is natural language in the question's \
language, stands alone, uses the names and terms that the passages have revealed, and repeats no earlier query."""


class _Query(BaseModel):
    aspect: int
    query: str


class _Queries(BaseModel):
    queries: list[_Query] = at_most(6)


class AssistedRefiner:
    def __init__(self, assistant: Assistant, extractive: Refiner, most: int, guards_public_sources: bool) -> None:
        self._assistant = assistant
        self._extractive = extractive
        self._most = most
        self._guards = guards_public_sources

    async def refine(self, state: RunState, judgement: Judgement, missing: tuple[Aspect, ...]) -> tuple[Subquery, ...]:
        extractive = await self._extractive.refine(state, judgement, missing)
        aims = missing or judgement.aspects[:1]
        has_private = any(page.private for page in state.pages.values()) or any(aim.private for aim in aims)
        subqueries: list[Subquery] = []
        for private in (False, True) if self._guards and has_private else (has_private,):
            subqueries += await self._ask(state, judgement, aims, private)
        if not subqueries:
            return extractive
        # The extractive judge waits for the links of a chain that it asked to have followed.
        served = {subquery.aspect for subquery in subqueries} - {
            aspect.name for aspect in aims if aspect.kind == "step"
        }
        return (
            *subqueries,
            *(subquery for subquery in extractive if subquery.aspect is None or subquery.aspect not in served),
        )

    async def _ask(
        self, state: RunState, judgement: Judgement, aims: tuple[Aspect, ...], private: bool
    ) -> list[Subquery]:
        aspects = [aspect for aspect in aims if private or not aspect.private]
        if not aspects:
            return []
        pages = [page for page in judgement.pages if private or not state.pages[page.doc_id].private]
        passages = [passage for page in pages[:_PAGES_SHOWN] for passage in page.passages[:1]]
        task = {
            "question": state.question,
            "missing_aspects": {at: aspect.name for at, aspect in enumerate(aspects, 1)},
            "earlier_queries": [
                subquery.query.text for subquery in state.asked if private or not subquery.query.private
            ][-12:],
        }
        records = tuple({"under": passage.label, "text": passage.text} for passage in passages)
        prompt = Prompt(_INSTRUCTIONS, task, records, 300, {"aspect": range(1, len(aspects) + 1)})
        answer = await self._assistant.ask("refine", prompt, _Queries, state.add_problem, state.seconds_left)
        if answer is None:
            return []
        subject = " ".join(
            [state.question, *(aspect.query for aspect in aspects), *(passage.label for passage in passages)]
        )
        subqueries = {
            text: Subquery(Query(text, private=private), aspects[proposed.aspect - 1].name)
            for proposed in answer.reply.queries
            if 1 <= proposed.aspect <= len(aspects)
            and bears_on(text := phrase(proposed.query), subject, state.language)
        }
        if answer.reply.queries and not subqueries:
            state.add_problem(self._assistant.failed("refine", "the model's queries were off the subject"))
        return [subquery for text, subquery in subqueries.items() if not state.has_asked(text)][
            : max(self._most, len(aspects))
        ]
