"""What every part of one run's work with a language model shares."""

from collections.abc import Callable
from dataclasses import dataclass, field

from siftwell.assisted.annotating import Annotator
from siftwell.assisted.passages import PassageBook
from siftwell.assisted.streaming import DraftStream
from siftwell.checking.checker import Checker
from siftwell.llm.model import LanguageModel
from siftwell.records.events import Event
from siftwell.records.request import Request
from siftwell.records.results import Problem
from siftwell.research.earlier import history_of

_LONGEST_REPLY = 5000  # tokens


@dataclass(frozen=True)
class Workspace:
    model: LanguageModel
    checker: Checker
    request: Request
    emit: Callable[[Event], None]
    book: PassageBook = field(default_factory=PassageBook)

    @property
    def reply_tokens(self) -> int:
        return min(_LONGEST_REPLY, self.model.context // 4)

    def annotator(self, language: str) -> Annotator:
        return Annotator(self.checker, self.book, (*history_of(self.request), self.request.question), language)

    def stream(self, part: int, heading: str) -> DraftStream:
        return DraftStream(self.emit, part, heading, self.annotator("en").without_unread_addresses)

    def problem(self, step: str, cause: object, consequence: str = "") -> Problem:
        return Problem(f"{self.model.name} ({step})", f"{str(cause).rstrip('.')}. {consequence}".strip())

    def task(self) -> dict[str, object]:
        """The question, with the conversation before it. An earlier answer may hold text from the user's files."""
        request = self.request
        said = request.follows.report.statements if request.follows else ()
        earlier = "\n".join(statement.text for statement in said if statement.verdict != "contradicted")
        fields = {
            "earlier_questions": [question[:1000] for question in history_of(request)[-10:]],
            "last_answer": earlier[: self.model.context // 3],  # characters, so about a twelfth of the context
            "question": request.question,
            "aspects": request.aspects,
            "form": {"answer": "a short answer", "briefing": "a briefing"}.get(request.mode or ""),
        }
        return {name: value for name, value in fields.items() if value}
