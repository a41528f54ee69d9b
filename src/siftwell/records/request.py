"""What a run is asked to do."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from siftwell.records.documents import Document
from siftwell.records.report import Mode, Report

MAX_QUESTION_CHARACTERS = 20_000
MAX_ASPECTS = 20
MAX_HISTORY = 1000


@dataclass(frozen=True)
class Earlier:
    """A saved run: its last report, and the pages that it read, by `doc_id`."""

    report: Report
    documents: Mapping[str, Document] = field(default_factory=dict)
    private: bool = True  # its answer may hold private text, cited or not
    imported: bool = False


@dataclass(frozen=True)
class Request:
    question: str
    aspects: tuple[str, ...] = ()  # given by the user, in place of planned ones
    id: str | int | None = None
    resumes: Earlier | None = None  # go on with this run, under its id, after its last finished round
    follows: Earlier | None = None  # start a new run from this one's evidence
    history: tuple[str, ...] = ()  # the user's earlier questions, oldest first
    mode: Mode | None = None  # by default, chosen from the question
