import pytest

from siftwell.batches import Question, read_questions
from siftwell.errors import InputError


def read(tmp_path, content, name="questions.jsonl", encoding="utf-8"):
    (tmp_path / name).write_bytes(content.encode(encoding))
    return read_questions(tmp_path / name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_plain_lines_are_numbered_past_empty_ones(tmp_path, encoding):
    questions = read(tmp_path, "Perché?\r\n\r\n  Who?  \r\n", "questions.txt", encoding)
    assert questions == [Question("1", "Perché?"), Question("2", "Who?")]


def test_json_lines_keep_their_ids_as_given(tmp_path):
    content = '{"id": 7, "text": "Why?", "answers": ["x"]}\n{"_id": "b", "Text": "Who?"}\n{"text": "When?"}'
    assert read(tmp_path, content) == [Question(7, "Why?"), Question("b", "Who?"), Question("3", "When?")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n\n", "holds no questions"),
        ('{"id": "a", "text": "Why?"}\n{"id": "b", "text": ', "line 2 is not JSON"),
        ('{"id": "a", "question": "Why?"}', "line 1 has no `text`"),
        ('{"id": "a", "text": "Why?"}\n\n{"id": "a", "text": "Who?"}', "line 3: the id 'a' is used twice"),
        ("[" * 100_000, "line 1 is not JSON"),
    ],
    ids=["empty", "cut", "no text", "same id", "deep"],
)
def test_a_bad_line_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)
