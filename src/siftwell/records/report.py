"""The result of `ask`. Field names are those of its JSON."""

import datetime as dt
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import TypeAdapter

from siftwell.records.documents import BlockKind, Via
from siftwell.records.results import Dropped, Problem, SkippedFile, TargetType, TimeRange, Trust
from siftwell.records.works import Work

Status = Literal["answered", "partial", "not_found"]
Verdict = Literal["supported", "partial", "contradicted", "unsupported", "unchecked"]
StopReason = Literal[
    "target_reached",
    "criteria_met",
    "max_rounds",
    "all_asked",
    "time_budget",
    "exhausted",
    "interrupted",
    "sources_failed",
    "failed",
    "handed_in",
    "computed",
    "needs_query",
]
Band = Literal["low", "medium", "good", "high", "excellent"]
Confidence = Literal["high", "medium", "low"]
Mode = Literal["answer", "briefing", "each"]
CellStatus = Literal["found", "unsure", "not_stated", "unread"]
Basis = Literal["stated", "derived", "gap"]
"""What a model's sentence claims: that its passages say so, that it follows from them, or that they are silent."""


@dataclass(frozen=True)
class Modifiers:
    temporal: tuple[str, ...] = ()
    spatial: tuple[str, ...] = ()
    qualitative: tuple[str, ...] = ()
    domain: tuple[str, ...] = ()


@dataclass(frozen=True)
class Parsed:
    """What a question says."""

    language: str = "en"
    concepts: tuple[str, ...] = ()
    modifiers: Modifiers = Modifiers()
    intentions: tuple[str, ...] = ()
    broad: bool = False


@dataclass(frozen=True)
class QualityFilters:
    time_range: TimeRange | None = None
    timeless: bool = True  # age costs nothing
    authority_weight: float = 0.5  # authority's share, against recency's, in the third part of relevance


@dataclass(frozen=True)
class Strategy:
    primary_terms: tuple[str, ...] = ()
    secondary_angles: tuple[str, ...] = ()
    aspects: tuple[str, ...] = ()
    quality_filters: QualityFilters = QualityFilters()
    expected_types: tuple[TargetType, ...] = ()
    parsed: Parsed = Parsed()


@dataclass(frozen=True)
class Computation:
    """A query over a table of the cited document, and what it gave. A join has one for each of its tables."""

    query: str  # SQL
    table: str  # what the query calls the table
    position: int  # the table's place among those of its document, from 0
    rows: int  # how many of the table's rows the query took in
    total: int  # how many the table has
    result: tuple[tuple[str, ...], ...] = ()  # the rows of the result that are cited
    first_rows: tuple[str, ...] = ()  # the first of those that it took in, word for word
    words: str = ""  # the query in plain words


@dataclass(frozen=True)
class Citation:
    source_id: int
    quote: str  # stands word for word in the source's extracted text
    section: str | None = None
    anchor: str | None = None
    page: int | None = None
    page_label: str | None = None  # as printed on that page, if it differs from the number
    line: int | None = None
    offset: int | None = None  # of the quote in the source's extracted text
    ocr: bool = False
    computed: Computation | None = None  # it rests on this query, and `quote` is the table's header


@dataclass(frozen=True)
class Styled:
    """How a model set `text[start:end]` of its sentence."""

    style: Literal["code", "strong", "emphasis"]
    start: int
    end: int


@dataclass(frozen=True)
class Statement:
    """One block of an excerpt, or one sentence or block that a language model wrote."""

    text: str
    citations: tuple[Citation, ...]
    kind: BlockKind = "paragraph"  # "code" keeps its lines
    verdict: Verdict | None = None  # set on sentences that a language model wrote
    confirmed_by: int = 1  # independent sources that say it; reprints count once
    excerpt: int | None = None  # statements with one number are one excerpt: blocks of a section, in its order
    marked: tuple[int, int] | None = None  # the deciding words, as offsets into `text`
    cut_before: bool = False  # some of the section is left out just before it
    cut_after: bool = False  # set only on an excerpt's last statement
    depth: int = 0  # the lists that hold it
    basis: Basis | None = None  # of a model's sentence; an inference is `derived` and `partial`, a gap `unchecked`
    doubt: str | None = None  # why the check did not confirm it
    runs_on: bool = False  # it goes on in the paragraph or item of the statement before it
    styled: tuple[Styled, ...] = ()


@dataclass(frozen=True)
class ShortAnswer:
    kind: Literal["yes", "no", "value"]
    text: str
    citations: tuple[Citation, ...]
    label: str = field(default="", kw_only=True)  # what a value is of: its row, its column and their scale
    query: str | None = None  # the SQL that gave it
    rows: int | None = None  # how many rows that took in


@dataclass(frozen=True)
class TableCell:
    status: CellStatus
    text: str = ""
    citations: tuple[Citation, ...] = ()


@dataclass(frozen=True)
class TableRow:
    source_id: int
    doc_id: str
    cells: tuple[TableCell, ...]  # one for each column


@dataclass(frozen=True)
class ReportTable:
    columns: tuple[str, ...]
    rows: tuple[TableRow, ...]
    per: Literal["document", "row", "group"] = "document"  # what a row stands for. A document's is shown with its title


@dataclass(frozen=True)
class Covered:
    """How much of the whole a report went through, as in "12 of 12 documents"."""

    unit: Literal["document", "row"]
    seen: int
    total: int


@dataclass(frozen=True)
class Place:
    """A section that is worth a look."""

    source_id: int
    section: str | None = None
    anchor: str | None = None
    page: int | None = None
    page_label: str | None = None
    line: int | None = None
    offset: int | None = None
    preview: str | None = None  # its sentence or row that comes closest to a question that was declined


@dataclass(frozen=True)
class Section:
    aspect: str
    statements: tuple[Statement, ...]


@dataclass(frozen=True)
class Side:
    statement: Statement
    date: dt.date | None
    trust_score: float


@dataclass(frozen=True)
class Disagreement:
    point: str
    sides: tuple[Side, ...]


@dataclass(frozen=True)
class RelevanceParts:
    addresses: float = 0.0  # 0 to 30
    covers: float = 0.0  # 0 to 40
    standing: float = 0.0  # recent and authoritative, 0 to 30


@dataclass(frozen=True)
class JudgedSource:
    source_id: int  # its place in `Report.sources`, from 1
    doc_id: str
    url: str
    title: str
    relevance: float  # 0 to 100
    trust_score: float
    cited: bool
    reason: str = ""
    relevance_parts: RelevanceParts = RelevanceParts()
    trust: Trust | None = None
    covers: tuple[str, ...] = ()
    misses: tuple[str, ...] = ()
    found_by: tuple[str, ...] = ()  # the names of the sources that listed it
    round: int = 1
    via: Via = "file"
    archived_on: dt.date | None = None
    author: str | None = None
    date: dt.date | None = None
    reprint_of: int | None = None  # the source that has the same text
    work: Work | None = None  # its document's


@dataclass(frozen=True)
class Criteria:
    coverage: bool
    relevance: bool
    stability: bool
    time: bool
    diversity: bool


@dataclass(frozen=True)
class Round:
    number: int
    queries: tuple[str, ...]
    coverage: float
    criteria: Criteria
    mean_relevance: float = 0.0
    pages_read: int = 0
    covered_aspects: tuple[str, ...] = ()
    missing_aspects: tuple[str, ...] = ()
    seconds: float = 0.0  # since the run began


@dataclass(frozen=True)
class Quality:
    score: float
    band: Band
    parts: dict[str, float]  # of coverage, relevance, diversity, recency and authority, those that apply


@dataclass(frozen=True)
class ModelUse:
    """What a language model cost, and what became of the sentences that it wrote."""

    model: str
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    sentences: dict[str, int] = field(default_factory=dict)  # how many were confirmed, inferred and so on
    mode: Literal["agent", "steps"] = "steps"
    checked_by: str | None = None  # the model that checked its sentences


@dataclass(frozen=True)
class Report:
    run_id: str
    question: str
    status: Status
    answer: tuple[Statement, ...]
    sections: tuple[Section, ...]
    missing_aspects: tuple[str, ...]
    disagreements: tuple[Disagreement, ...]
    sources: tuple[JudgedSource, ...]  # all that were judged, best first
    strategy: Strategy
    rounds: tuple[Round, ...]
    stop_reason: StopReason
    quality: Quality
    problems: tuple[Problem, ...]
    created: dt.datetime
    id: str | int | None = None  # the question's id in a batch
    dropped: tuple[Dropped, ...] = ()
    notes: tuple[str, ...] = ()  # such as how far a folder's embeddings are
    llm: ModelUse | None = None
    follows: str | None = None  # the run that this one builds on
    confidence: Confidence | None = None  # that the opening answers the question; None in a run of the first release
    short_answer: ShortAnswer | None = None
    see_also: tuple[Place, ...] = ()
    mode: Mode = "answer"
    not_found: tuple[str, ...] = ()  # the question's own words that the sources do not support
    skipped: tuple[SkippedFile, ...] = ()  # in the folders that were searched: the first 200 of each
    history: tuple[str, ...] = ()  # the user's earlier questions, oldest first
    table: ReportTable | None = None
    covered: tuple[Covered, ...] = ()  # set where it lists, counts or totals

    @property
    def statements(self) -> tuple[Statement, ...]:
        """The answer, then each section's statements."""
        return self.answer + tuple(statement for section in self.sections for statement in section.statements)

    @property
    def cells(self) -> tuple[TableCell, ...]:
        return tuple(cell for row in self.table.rows for cell in row.cells) if self.table else ()

    def to_dict(self) -> dict[str, Any]:
        fields: dict[str, Any] = _REPORT.dump_python(self, mode="json")
        return fields

    @staticmethod
    def from_dict(fields: dict[str, Any]) -> "Report":
        return _REPORT.validate_python(fields)


_REPORT = TypeAdapter(Report)
