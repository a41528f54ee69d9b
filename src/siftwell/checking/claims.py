"""Files of claims, and what `check` says of a claim or of a report."""

import json
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from siftwell.errors import InputError
from siftwell.records.report import Verdict
from siftwell.records.results import Problem
from siftwell.text.files import read_text


@dataclass(frozen=True)
class Claim:
    id: str | int
    text: str
    evidence: tuple[str, ...] | None  # None if the line gives none
    where: str


@dataclass(frozen=True)
class SourceCheck:
    """What one page says of a claim."""

    url: str
    title: str
    verdict: Verdict
    support: float
    quotes: tuple[str, ...]


@dataclass(frozen=True)
class Check:
    claim: str
    verdict: Verdict
    support: float  # 0 to 1
    quotes: tuple[str, ...] = ()  # word for word from the evidence
    reasons: tuple[str, ...] = ()
    sources: tuple[SourceCheck, ...] = ()  # each page that was read
    problems: tuple[Problem, ...] = ()
    id: str | int | None = None
    line: int | None = None  # in a report, where the sentence's paragraph starts

    def to_dict(self) -> dict[str, Any]:
        fields: dict[str, Any] = json.loads(json.dumps(asdict(self)))
        return {"id": self.id} | fields


@dataclass(frozen=True)
class ReportCheck:
    sentences: tuple[Check, ...]  # those that cite something
    uncited: tuple[str, ...]
    problems: tuple[Problem, ...]  # the cited pages that could not be read

    @property
    def counts(self) -> dict[str, int]:
        return {**Counter(sentence.verdict for sentence in self.sentences), "uncited": len(self.uncited)}

    def to_dict(self) -> dict[str, Any]:
        return {
            "counts": self.counts,
            "sentences": [sentence.to_dict() for sentence in self.sentences],
            "uncited": list(self.uncited),
            "problems": [asdict(problem) for problem in self.problems],
        }


def read_claims(path: Path) -> list[Claim]:
    """JSON Lines of `{id, claim, evidence}`, or one JSON list of them. A claim with no id is numbered by its place."""
    text = read_text(path)
    if text.lstrip().startswith("["):
        rows = [(f"{path}, entry {at}", row) for at, row in enumerate(_parsed(text, str(path)), 1)]
    else:
        lines = ((f"{path}, line {number}", line) for number, line in enumerate(text.split("\n"), 1) if line.strip())
        rows = [(where, _parsed(line, where)) for where, line in lines]
    if not rows:
        raise InputError(f"{path} holds no claims.")
    return [_claim(row, place, where) for place, (where, row) in enumerate(rows, 1)]


_EXPECTED = 'Each line should be one object, such as {"id": "1", "claim": "...", "evidence": ["..."]}.'


def _parsed(text: str, where: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where} is not JSON ({getattr(error, 'msg', 'too deep or long')}). {_EXPECTED}") from None


def _claim(row: Any, place: int, where: str) -> Claim:
    fields = {name.strip().lower(): value for name, value in row.items()} if isinstance(row, dict) else {}
    text, evidence, given_id = fields.get("claim"), fields.get("evidence"), fields.get("id")
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"{where} has no `claim`. {_EXPECTED}")
    texts = [evidence] if isinstance(evidence, str) else evidence
    if texts is not None and not (isinstance(texts, list) and all(isinstance(text, str | None) for text in texts)):
        raise InputError(f"{where}: `evidence` is not a list of texts. {_EXPECTED}")
    known_id = given_id if isinstance(given_id, str | int) else str(place if given_id is None else given_id)
    return Claim(known_id, text, None if texts is None else tuple(filter(None, texts)), where)
