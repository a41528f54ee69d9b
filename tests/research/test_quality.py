"""A guard on the project's own question sets. The floors are a little under what is measured."""

import json
from pathlib import Path

import siftwell

NOTES = Path(__file__).parents[2] / "benchmarks" / "answers" / "notes"


def test_answers_are_shown_and_what_is_asserted_is_right():
    shown, asserted = [], []
    for name in ("club", "clinic"):
        for line in (NOTES / f"{name}.jsonl").read_text(encoding="utf-8").splitlines():
            question = json.loads(line)
            report = siftwell.ask(question["text"], within=[NOTES / name])
            screen = " ".join(statement.text for statement in report.statements)[:1500].lower()
            is_right = any(answer.lower() in screen for answer in question.get("answers", ()))
            shown += [is_right] * bool(question.get("answers"))
            asserted += [is_right] * (report.confidence != "low")
    assert sum(shown) >= 0.85 * len(shown)
    assert len(asserted) >= 0.25 * len(shown) and sum(asserted) >= 0.9 * len(asserted)
