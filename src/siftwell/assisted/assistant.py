"""What the steps share: asking the model without letting it end the run, and tidying its words."""

import asyncio
from collections import Counter
from collections.abc import Callable
from typing import Any

import regex
from pydantic import Field

from siftwell.assisted.annotating import ADDRESS
from siftwell.errors import ModelError
from siftwell.llm.model import Answer, LanguageModel
from siftwell.llm.prompts import Prompt
from siftwell.llm.replies import Shape
from siftwell.records.results import Problem
from siftwell.settings.llm import Step
from siftwell.text.safe import one_line
from siftwell.text.words import terms

_FAILURES_A_STEP = 2  # then the extractive part does it for the rest of the run
_KEPT_FOR_WRITING = 1  # call
_LONGEST_PHRASE = 200
_NO_PHRASE = regex.compile(r"</?\s*think|```|[{}]|\[\d+\]", regex.I)
_PART = {"plan": "planner", "judge": "judge", "refine": "refiner"}


class Assistant:
    def __init__(self, model: LanguageModel, writes: bool) -> None:
        self.model = model
        self._writes = writes
        self._failures: Counter[Step] = Counter()

    async def ask(
        self, step: Step, prompt: Prompt, shape: type[Shape], tell: Callable[[Problem], None], seconds: float | None
    ) -> Answer[Shape] | None:
        """None if the extractive part must do the step, which `tell` has then been told."""
        if self._failures[step] >= _FAILURES_A_STEP:
            return None
        keep_calls = _KEPT_FOR_WRITING if self._writes else 0
        try:
            if seconds == 0:
                raise TimeoutError
            async with asyncio.timeout(seconds):
                return await self.model.ask(prompt, shape, keep_calls=keep_calls)
        except TimeoutError:
            tell(self.failed(step, "its part of the time budget ran out"))
        except ModelError as error:
            tell(self.failed(step, str(error)))
        return None

    def failed(self, step: Step, cause: str) -> Problem:
        self._failures[step] += 1
        return Problem(self.where(step), f"{cause.rstrip('.')}. The extractive {_PART[step]} took over.")

    def where(self, step: Step) -> str:
        return f"{self.model.name} ({step})"


def at_most(count: int) -> Any:
    """A list field whose limit steers the model, but does not make a longer reply a failure."""
    return Field(json_schema_extra={"maxItems": count})


def phrase(text: str) -> str:
    """A heading, query or reason in the model's words; empty if it is not fit to search for or to show."""
    text = one_line(text).strip(" *#`")
    unfit = len(text) > _LONGEST_PHRASE or ADDRESS.search(text) or _NO_PHRASE.search(text)
    return "" if unfit or not any(map(str.isalnum, text)) else text


def bears_on(text: str, subject: str, language: str) -> bool:
    """Whether a query keeps to its subject, and so to the subject's language."""
    return not set(terms(text, language)).isdisjoint(terms(subject, language))
