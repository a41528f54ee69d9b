"""Files of questions."""

import csv
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from siftwell.errors import InputError
from siftwell.text.files import read_text

# Column names in lower case, without spaces or punctuation. The names of ids are in order of preference.
_TEXT_NAMES = (
    *("text", "question", "questions", "questiontext", "query", "queries", "querytext", "prompt", "prompts"),
    *("frage", "fragen", "domanda", "domande", "pregunta", "preguntas", "pergunta", "perguntas", "vraag", "vragen"),
    *("requête", "вопрос", "вопросы", "问题", "質問", "질문"),
)
_ID_NAMES = ("id", "qid", "queryid", "questionid", "topicid", "promptid", "number", "num", "nr", "no")
_LINES_ABOVE_A_HEADER = 10
_ID_AND_TAB = re.compile(r'"?([^\s"]+)"? *\t *(?=[^\t]+$)')
_ID_IN_A_SHEET = re.compile(r'"?([\w.:-]+)"?[,;](?:(?<=\d.)\s*|(?<=\d".)\s*)?(?=\S)')  # "Well, why?" has no id
_ONE_COLUMN = "\x1f"  # a separator that no file holds
_HEADER = "a header that calls the questions `text`, and any ids `id`"
_OBJECT = 'Each line should be one object, such as {"id": "1", "text": "..."}.'


@dataclass(frozen=True)
class Question:
    id: str | int
    text: str
    history: tuple[str, ...] = ()
    mode: str | None = None


@dataclass(frozen=True)
class BadQuestion:
    """A row that cannot be asked. It does not keep the others from being asked."""

    id: str | int
    error: str


def read_batch(path: Path) -> list[Question | BadQuestion]:
    """JSON Lines of `{id, text}`, a table of ids and texts, or one question a line, numbered by its place.

    Raises InputError if the file's layout is unclear, or if no row can be asked.
    """
    rows: list[Question | BadQuestion] = []
    used: set[str] = set()
    for number, row in _numbered(path, read_text(path)):
        if isinstance(row, Question):
            if str(row.id) in used:
                row = BadQuestion(row.id, f"{path}, line {number}: the id {row.id!r} is used twice.")
            used.add(str(row.id))
        rows.append(row)
    if not used:
        raise InputError(
            next((row.error for row in rows if isinstance(row, BadQuestion)), f"{path} holds no questions.")
        )
    return rows


def _numbered(path: Path, text: str) -> Iterator[tuple[int, Question | BadQuestion]]:
    """Each question with the number of its line."""
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip(" \t,;")]
    is_sheet = path.suffix.lower() in (".csv", ".tsv")
    if (items := _json_list(text)) is not None:
        for place, item in enumerate(items, 1):
            yield place, _from_json({"text": item} if isinstance(item, str) else item, place, f"{path}, item {place}")
    elif path.suffix.lower() in (".jsonl", ".ndjson", ".json") or any(line.startswith('{"') for _, line in lines):
        for place, (number, line) in enumerate(lines, 1):
            yield number, _from_json_line(line, place, f"{path}, line {number}")
    elif header := _header(lines, is_sheet):
        yield from _under_header(path, text.split("\n"), *header)
    else:
        yield from _without_header(path, lines, is_sheet)


def _header(lines: list[tuple[int, str]], is_sheet: bool) -> tuple[int, str] | None:
    """The number of the line that names the columns, and what parts them."""
    opening = list(takewhile(lambda line: not line[1].endswith(("?", '?"')), lines[:_LINES_ABOVE_A_HEADER]))
    for number, line in opening:
        separator = max("\t,;", key=line.count)
        cells = line.split(separator)
        names = list(filter(None, map(_plain, cells)))
        has_id, has_text = any(name in _ID_NAMES for name in names), any(name in _TEXT_NAMES for name in names)
        is_data = any(map(str.isdigit, cells[0])) or (not has_text and len(line.split()) > 2 * len(cells))
        if len(names) > 1 and not is_data and (has_id + has_text + (is_sheet or separator == "\t")) >= 2:
            return number, separator
    for number, line in opening[: 2 if is_sheet else 1]:
        if _plain(line) in _TEXT_NAMES or (is_sheet and _plain(line) == "id"):
            return number, next((mark for mark in ",;" if mark in line), _ONE_COLUMN)
    return None


def _under_header(
    path: Path, lines: list[str], header: int, separator: str
) -> Iterator[tuple[int, Question | BadQuestion]]:
    rows = _rows(lines, header - 1, separator)
    _, headings = next(rows)
    id_column, text_column = _columns(headings, f"{path}, line {header}")
    filled = ((number, cells) for number, cells in rows if "".join(cells).strip(" ,;") and cells != headings)
    for place, (number, cells) in enumerate(filled, 1):
        row = dict(enumerate(" ".join(cell.split()) for cell in cells))
        own_id = (id_column is not None and row.get(id_column)) or str(place)
        if "".join(cells[len(headings) :]).strip():
            advice = f"Put a question that holds {separator!r} in double quotes."
            yield number, BadQuestion(own_id, f"{path}, line {number} has more cells than the header. {advice}")
        elif not row.get(text_column):
            yield number, BadQuestion(own_id, f"{path}, line {number} has no question.")
        else:
            yield number, Question(own_id, row[text_column])


def _columns(headings: list[str], where: str) -> tuple[int | None, int]:
    """The places of the id, if there is one, and of the question."""
    names = list(map(_plain, headings))
    id_column = next((names.index(name) for name in _ID_NAMES if name in names), None)
    texts = [place for place, name in enumerate(names) if name in _TEXT_NAMES]
    others = [place for place, name in enumerate(names) if name and place != id_column]
    if len(texts) > 1:
        both = " and ".join(f"`{headings[place].strip()}`" for place in texts)
        raise InputError(f"{where}: {both} could each hold the question. Rename all but one of them.")
    if not texts and len(others) != 1:
        raise InputError(f"{where}: no column is known to hold the question. Call it `text`.")
    if id_column is None:  # such as `ticket_id`
        id_column = next((place for place, name in enumerate(headings) if re.search(r"(?i)[\W_]id$|^#$", name)), None)
    return id_column, (texts or others)[0]


def _rows(lines: list[str], start: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, with the number of its first line. A quote that would swallow other rows is plain text."""
    opens_a_row = re.compile(r".*\t" if separator == "\t" else rf"[\w.:-]*\d{separator}\S")
    while start < len(lines):
        rest = (lines[place] + "\n" for place in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells, size = next(reader), reader.line_num
        except csv.Error:
            cells, size = lines[start].split(separator), 1
        if any(opens_a_row.match(line) for cell in cells for line in cell.split("\n")[1:]):
            cells, size = lines[start].split(separator), 1
        yield start + 1, cells
        start += size


def _without_header(path: Path, lines: list[tuple[int, str]], is_sheet: bool) -> Iterator[tuple[int, Question]]:
    has_tabs = any("\t" in line for _, line in lines)
    found = [(_ID_AND_TAB if has_tabs else _ID_IN_A_SHEET).match(line) for _, line in lines]
    odd = [number for (number, _), match in zip(lines, found, strict=True) if not match]
    if odd and (has_tabs or (is_sheet and len(odd) * 2 < len(lines))):
        gap = "a tab" if has_tabs else "a comma"
        raise InputError(f"{path}, line {odd[0]} is not an id, {gap} and a question. Mend it, or add {_HEADER}.")
    has_ids = (has_tabs or is_sheet) and not odd
    questions = []
    for place, ((number, line), match) in enumerate(zip(lines, found, strict=True), 1):
        own_id, text = (match[1], line[match.end() :]) if has_ids and match else (str(place), line)
        questions.append((number, Question(own_id, _unquoted(text) if is_sheet else text)))
    if (has_ids or is_sheet) and len(questions) > 1 and _looks_like_header(*(question for _, question in questions)):
        raise InputError(f"{path}, line {lines[0][0]} may be a header or a question. Begin with {_HEADER}.")
    yield from questions


def _looks_like_header(first: Question, *others: Question) -> bool:
    """An id with no digit above numbered ones, or a lone word above whole questions."""
    numbered = [any(map(str.isdigit, str(question.id))) for question in (first, *others)]
    lone_word = first.text.replace("_", "").isalpha() and all(
        question.text.endswith(("?", "？")) for question in others
    )
    return lone_word or (not numbered[0] and all(numbered[1:]))


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def _unquoted(cell: str) -> str:
    inside = cell[1:-1]
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in inside.replace('""', "")
    return inside.replace('""', '"') if is_quoted else cell


def _json_list(text: str) -> list[object] | None:
    try:
        return json.loads(text) if text.lstrip().startswith("[") else None
    except (ValueError, RecursionError):
        return None


def _from_json_line(line: str, place: int, where: str) -> Question | BadQuestion:
    try:
        return _from_json(json.loads(line), place, where)
    except (ValueError, RecursionError) as error:
        return BadQuestion(str(place), f"{where} is not JSON ({getattr(error, 'msg', 'too large')}). {_OBJECT}")


def _from_json(row: object, place: int, where: str) -> Question | BadQuestion:
    fields = {_plain(name): value for name, value in row.items()} if isinstance(row, dict) else {}
    given_id = next((fields[name] for name in _ID_NAMES if fields.get(name) is not None), str(place))
    own_id = given_id if type(given_id) is int else str(given_id)
    names = ["text"] if "text" in fields else [name for name in fields if name in _TEXT_NAMES]
    if len(names) > 1:
        return BadQuestion(
            own_id, f"{where}: `{names[0]}` and `{names[1]}` could each be the question. Call it `text`."
        )
    text, history, mode = names and fields[names[0]], fields.get("history") or [], fields.get("mode")
    if not isinstance(text, str) or not text.strip():
        return BadQuestion(own_id, f"{where} has no `text`. {_OBJECT}")
    history = [history] if isinstance(history, str) else history
    if not isinstance(history, list) or not all(isinstance(turn, str) for turn in history):
        return BadQuestion(own_id, f"{where}: `history` should be a list of the earlier questions, oldest first.")
    return Question(own_id, text.strip(), tuple(history), str(mode) if mode else None)
