"""A document's cells by a language model: all its questions in one call, and each answer held to its quotes."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from siftwell.assisted.instructions import ONLY_DATA
from siftwell.assisted.reviewing import quotes_of
from siftwell.checking.grounding import check_figures
from siftwell.llm.model import LanguageModel
from siftwell.llm.prompts import Prompt
from siftwell.piles.cells import Cell
from siftwell.records.documents import Passage
from siftwell.text.safe import one_line

WHOLE_UP_TO = 120_000
"""Characters. Of a longer document the model reads the best passages, and cannot say that something is not stated."""

_TOKENS_A_CELL = 500
_LONGEST_TEXT = 400
_INSTRUCTIONS = f"""You fill one document's row of a table. The user's message is JSON records: its passages, then the \
numbered questions. {ONLY_DATA} For each question n give:
- quotes: the whole sentences or rows of the document that answer it, copied exactly.
- status: "found" if they state the very thing asked for; "not_stated" if the document does not, even where it has \
something related, or where a "no" would follow only from its silence; else "unsure".
- text: the answer in a few words, with its unit and period, in the question's language.
- holds: only for a question marked as a test, whether the document passes it."""


class _Answer(BaseModel):
    n: int
    quotes: list[str] = []
    status: Literal["found", "not_stated", "unsure"]
    text: str = ""
    holds: bool = False


class _Answers(BaseModel):
    cells: list[_Answer]


YES, NO = "Yes", "No"
"""How the cell of a test begins."""


async def read_cells(
    model: LanguageModel, passages: Sequence[Passage], questions: Sequence[str], *, is_whole: bool, is_a_test: bool
) -> list[Cell]:
    """With `is_a_test`, the first question picks documents. Raises `ModelError`."""
    records = tuple(
        {name: value for name, value in fields.items() if value}
        for passage in passages
        for fields in [{"under": " > ".join(passage.headings), "table": passage.table_head, "text": passage.text}]
    )
    numbered = [
        {"n": n, "question": question} | ({"test": True} if is_a_test and n == 1 else {})
        for n, question in enumerate(questions, 1)
    ]
    task = {"document": passages[0].label, "questions": numbered}
    answer = await model.ask(Prompt(_INSTRUCTIONS, task, records, _TOKENS_A_CELL * len(questions)), _Answers)
    given, seen = {cell.n: cell for cell in answer.reply.cells}, passages[: answer.records_seen]
    is_whole = is_whole and len(seen) == len(passages)
    return [
        _checked(given.get(n), seen, question, is_whole, is_a_test and n == 1)
        for n, question in enumerate(questions, 1)
    ]


def _checked(
    answer: _Answer | None, passages: Sequence[Passage], question: str, is_whole: bool, is_a_test: bool
) -> Cell:
    if answer is None:
        return Cell("unsure")
    if answer.status == "not_stated":
        return Cell("not_stated" if is_whole else "unsure")
    quotes = list(dict.fromkeys(quote for words in answer.quotes for quote in quotes_of(words, passages)))
    text = one_line(answer.text)[:_LONGEST_TEXT]
    figures = check_figures(text, [quote.passage for quote in quotes], [question])
    is_found = answer.status == "found" and bool(quotes) and not figures.absent and not figures.wrong_sums
    if is_found and is_a_test:
        text = f"{YES if answer.holds else NO}: {text}".removesuffix(": ")
    located = tuple((quote.passage.start + quote.start, quote.text) for quote in quotes)
    # What could not be confirmed is not shown in the model's words.
    return Cell("found", text, located) if is_found else Cell("unsure", quotes[0].text if quotes else "", located)
