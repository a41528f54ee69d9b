"""The bodies of requests and replies, from which the OpenAPI spec is made."""

import datetime as dt
from typing import Annotated, Any, Literal

from fastapi import Depends, Request
from pydantic import BaseModel, ConfigDict, Field

from siftwell.api.serving.job import State
from siftwell.api.serving.service import RunService
from siftwell.extraction.locating import Extent
from siftwell.records.documents import Via
from siftwell.records.events import Progress
from siftwell.records.report import Mode, Report, Status, StopReason
from siftwell.records.results import Problem, TargetType, TimeRange
from siftwell.settings.llm import Provider
from siftwell.settings.research import StopRule
from siftwell.web.replies import ErrorKind


async def _service(request: Request) -> RunService:
    service: RunService = request.app.state.service
    return service


Service = Annotated[RunService, Depends(_service)]
MemberKind = Literal["folder", "file", "site"]
FILE = {"schema": {"type": "string", "format": "binary"}}
Sources = Annotated[list[str], Field(description="Names from `GET /api/server`. Left out: all but the collections.")]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Question(Body):
    question: str = Field(examples=["How do I restore a backup?"])
    aspects: list[str] = Field([], description="What the report must cover, in place of the planned aspects.")
    sources: Sources = []
    follow: str | None = Field(None, description="A run to build on. Its sources are the default.")
    history: list[str] = Field([], description="The user's earlier questions, oldest first; else those of `follow`.")
    mode: Mode | None = Field(None, description="By default it is chosen from the question.")
    max_rounds: int | None = Field(None, ge=1, description="At most the server's own.")
    time_budget: float | None = Field(None, gt=0, description="Seconds; at most the server's own, or 600.")
    stop: StopRule | None = Field(None, description="The stop rule.")


class Search(Body):
    query: str = Field(examples=["restore a backup"])
    sources: Sources = []
    types: list[TargetType] = Field([], description="Sources of these types join the general ones.")
    time_range: TimeRange | None = None


class Collect(Body):
    query: str = Field(examples=["restore a backup"])
    sources: Sources = []
    type: TargetType = "document"
    time_range: TimeRange | None = None
    results: list[dict[str, Any] | None] | None = Field(
        None,
        max_length=10_000,
        description="Results already gathered, each `{source, title, url, snippet, published_date}`.",
    )


class Read(Body):
    url: str = Field(
        max_length=8000,
        description="An http or https address, or the `doc_id` of a document in the server's folders.",
        examples=["https://www.postgresql.org/docs/15/backup-dump.html"],
    )
    offset: int | None = Field(None, ge=0, description="Give only the section at this offset, from a search's passage.")
    anchor: str | None = Field(None, description="Or the section with this anchor.")
    section: str | None = Field(None, description="Or the section with this heading.")
    page: int | None = Field(None, ge=1, description="Or this page.")
    line: int | None = Field(None, ge=1, description="Or the section at this line.")
    outline: bool = Field(False, description="Give the headings with their places, and no text.")


class Claim(Body):
    claim: str = Field(examples=["pg_dump blocks other users of the database."])
    evidence: list[str] | None = Field(None, description="Texts to check it against.")
    against: list[str] = Field([], description="Addresses and `doc_id`s to check it against.")
    sources: Sources = []


class Rankings(Body):
    lists: dict[str, list[str]] | list[list[str]] = Field(
        description="Ids in rank order, by the list's name. Lists with no name are called 0, 1 and so on.",
        examples=[{"bm25": ["A", "B", "C"], "dense": ["B", "C", "A"]}],
    )
    k: float = 60
    depth: int | None = Field(None, description="Keep only the top of each list.")
    weights: dict[str, float] | list[float] | None = None
    families: dict[str, list[str]] | None = Field(None, description="Lists of one family share a vote.")
    exact: bool = Field(False, description="Also give each score as a fraction.")


class Failure(BaseModel):
    error: ErrorKind
    message: str


class Run(BaseModel):
    run_id: str
    state: State
    error: str | None = Field(description="Why it failed.")
    events: str = Field(description="The path of its server-sent events.")
    report: Report = Field(description="The best so far, until the run has finished.")


class ListedRun(BaseModel):
    run_id: str
    question: str
    created: dt.datetime
    state: State
    status: Status
    stop_reason: StopReason
    quality: float
    imported: bool
    conversation: str = Field(description="The id that a run shares with its follow-ups.")


class Page(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    doc_id: str
    url: str
    title: str
    author: str | None
    date: dt.date | None
    text: str
    confidence: float = Field(description="Under 0.5, the text is not to be trusted: a login wall, say.")
    via: Via
    archived_on: dt.date | None
    notes: list[str]
    place: Extent | None = Field(None, description="Where `text` lies in the whole, if a place was asked for.")
    outline: list[Extent] | None = None


class FusedItem(BaseModel):
    id: str
    score: float
    exact: str | None
    ranks: dict[str, int]


class Fusion(BaseModel):
    order: list[str]
    results: list[FusedItem]
    k: float
    depth: int | None
    weights: dict[str, float]


class Offer(BaseModel):
    name: str
    label: str = Field(description="As little of the name, path or address as tells it from the others.")
    kind: Literal["folder", "source", "collection"]
    public: bool = Field(description="It is a search service, and no index of your own.")
    types: list[TargetType]


class Server(BaseModel):
    sources: list[Offer]
    llm: str | None
    running: int
    queued: int
    runs_at_once: int
    most_waiting: int
    confined: bool = Field(description="It keeps to the sources and the model that it was started with.")
    local: bool = Field(description="The caller is on the server's machine.")
    owner: bool = Field(description="The caller may name paths and choose the model.")
    upload_megabytes: float
    uploads: str = Field(description="The folder in which the `doc_id` of every upload lies.")


class NewCollection(Body):
    name: str = Field(max_length=2000, examples=["Handbooks"])
    adapt: bool = Field(False, description="Take the nearest name that is allowed and free, in place of an error.")


class NewMember(Body):
    place: str = Field(
        max_length=8000,
        description="A site's address, or the whole path of a folder or file.",
        examples=["https://docs.python.org/3/library/"],
    )


class Member(BaseModel):
    place: str
    kind: MemberKind


class Upload(BaseModel):
    path: str
    size: int
    replaced: bool = Field(description="The collection had a file of this path.")


class ListedCollection(BaseModel):
    name: str
    created: dt.datetime
    places: list[str]
    uploads: int


class ListedDocument(BaseModel):
    doc_id: str
    source: str = Field(description="What `sources` takes to ask within this document.")
    name: str
    title: str
    state: Literal["indexed", "waiting", "skipped", "removed"]
    cause: str = Field(description="Why it was skipped, or what was lost of it.")
    size: int | None
    uploaded: bool


class Collection(BaseModel):
    name: str
    source: str = Field(description="What `sources` takes to ask within it.")
    members: list[Member] = Field(description="Its sites, and the folders and files that are read where they are.")
    indexed: int
    skipped: int
    waiting: int = Field(description="Documents that are not indexed yet.")
    indexing: Progress | None = Field(description="The work under way.")
    matching: int = Field(description="Documents that match `search`, the skipped ones aside.")
    documents: list[ListedDocument]
    left_out: list[ListedDocument] = Field(description="The skipped and the removed documents that match `search`.")
    problems: list[Problem]


class ModelAccess(Body):
    llm_url: str | None = Field(None, max_length=2000, description="Its server, if not the provider's usual one.")
    llm_key: str | None = Field(None, max_length=8000, description="Left out, the key of the same server is kept.")


class ModelChoice(ModelAccess):
    llm: str | None = Field(max_length=500, description="PROVIDER:MODEL, or null.", examples=["ollama:qwen3:8b"])
    keep_key: bool = Field(False, description="Save the key in the settings file. Otherwise it lasts until a restart.")


class ModelServer(ModelAccess):
    provider: Provider = Field(examples=["ollama"])


class ChosenModel(BaseModel):
    llm: str | None
    llm_url: str | None
    has_key: bool


class ModelTrial(BaseModel):
    message: str
    audience: str = Field(description="Who will see the questions and the passages.")


class FoundServer(BaseModel):
    provider: str
    llm_url: str | None
    label: str


class ModelList(BaseModel):
    models: list[str]
