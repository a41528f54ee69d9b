"""Files of questions."""

import json
from dataclasses import dataclass
from pathlib import Path

from siftwell.errors import InputError
from siftwell.text.files import read_text


@dataclass(frozen=True)
class Question:
    id: str | int
    text: str


def read_questions(path: Path) -> list[Question]:
    """JSON Lines of `{id, text}`, or one question a line. A question without an id is numbered by its place."""
    lines = [(number, line.strip()) for number, line in enumerate(read_text(path).split("\n"), 1) if line.strip()]
    if not lines:
        raise InputError(f"{path} holds no questions.")
    is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json") or any(line.startswith('{"') for _, line in lines)
    questions: dict[str | int, Question] = {}
    for place, (number, line) in enumerate(lines, 1):
        question = _from_json(line, place, f"{path}, line {number}") if is_json else Question(str(place), line)
        if questions.setdefault(question.id, question) is not question:
            raise InputError(f"{path}, line {number}: the id {question.id!r} is used twice.")
    return list(questions.values())


def _from_json(line: str, place: int, where: str) -> Question:
    expected = 'Each line should be one object, such as {"id": "1", "text": "..."}.'
    try:
        row = json.loads(line)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{where} is not JSON ({getattr(error, 'msg', 'nested too deeply')}). {expected}") from None
    fields = {name.strip().lower(): value for name, value in row.items()} if isinstance(row, dict) else {}
    text = fields.get("text")
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"{where} has no `text`. {expected}")
    given_id = fields.get("id", fields.get("_id"))
    return Question(given_id if type(given_id) is int else str(place if given_id is None else given_id), text.strip())
