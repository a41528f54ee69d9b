"""The agent's tools. What they show is JSON records, so a page's text cannot pass for anything else."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from siftwell.assisted.annotating import ADDRESS
from siftwell.assisted.passages import Target, best_matches
from siftwell.assisted.workspace import Workspace
from siftwell.checking.arithmetic import SYNTAX, calculate, format_number
from siftwell.errors import InputError
from siftwell.llm.chat import Tool, ToolCall
from siftwell.llm.prompts import as_data, estimate_tokens
from siftwell.records.documents import Document, Passage
from siftwell.records.results import Query
from siftwell.report.links import is_web
from siftwell.research.state import RunState, Subquery
from siftwell.sources.gate import Gate
from siftwell.text.language import language_of
from siftwell.text.safe import one_line
from siftwell.text.words import content_words, terms

Rank = Callable[[str, Sequence[Passage]], list[Passage]]
"""Orders passages for a query, best first, without those that are far behind. Blocks."""

MOST_PARTS = 6

_RERANKED, _SHOWN, _WITH_NEIGHBOURS, _A_DOCUMENT = 16, 6, 2, 4  # passages of a search
_PASSAGES_A_READ, _PASSAGES_A_FIND, _HEADINGS = 14, 6, 80
_LONGEST_QUERY = 400


class Search(BaseModel):
    """Search the sources. Gives the best passages, each with an id, its section and its place in that section."""

    query: str = Field(min_length=1, description="A question or a few words, on one point.")


class SearchSomewhere(Search):
    """Search the web or the user's files. Gives the best passages, each with an id and its section."""

    where: Literal["web", "files", "both"] = "both"


class Read(BaseModel):
    """Read the whole section that a passage stands in, or follow a link."""

    id: str = Field(description="Of a passage (P3) or a link (L2), or a web address that the question gives.")
    more: Literal["section", "before", "after", "outline"] = Field(
        "section", description="Or the text before or after the passage, or the headings of its document."
    )


class Find(BaseModel):
    """Find words within one document."""

    id: str = Field(description="Any passage of that document.")
    words: str = Field(min_length=1)


class Calculate(BaseModel):
    """Do arithmetic exactly."""

    expression: str = Field(description=SYNTAX)


class OutlinePart(BaseModel):
    heading: str = Field(description="In the language of the question.")
    brief: str = Field("", description="What this part must cover, and what it leaves to the others.")
    queries: list[str] = Field([], description="One to three searches to begin with.")


class Outline(BaseModel):
    """Divide the briefing into three to six parts that do not overlap, with no introduction or summary."""

    parts: list[OutlinePart] = Field(min_length=1)


class WrongCall(Exception):
    """The message goes back to the model."""


@dataclass(frozen=True)
class Reach:
    """What a run may search."""

    web: bool
    files: bool
    shares_private_terms: bool
    described: str

    @staticmethod
    def of(gate: Gate) -> "Reach":
        """Beside outsiders, an internal wiki counts as the user's files."""
        web = any(source.public for source in gate.sources)
        files = (gate.has_own and gate.has_outsiders) or not all(source.public for source in gate.sources)
        if web:  # a folder's name is private too, and the model may yet write to the web
            described = "the web and the user's files" if files else "the web"
        else:
            described = "the user's documents: " + ", ".join(source.name[-80:] for source in gate.sources[:10])
        return Reach(web, files, gate.shares_private_terms, described)

    @property
    def is_guarded(self) -> bool:
        return self.web and self.files and not self.shares_private_terms


class Toolbox:
    """One conversation's tools, and its record of what the model has been shown."""

    def __init__(self, workspace: Workspace, reach: Reach, rank: Rank, *, private: bool, outlines: bool) -> None:
        self.private = private  # the model has seen text from the user's files
        self.seen: list[Passage] = []
        self._workspace = workspace
        self._book = workspace.book
        self._reach = reach
        self._rank = rank
        self._links: set[str] = set()
        self._shapes: dict[str, type[BaseModel]] = {
            "search": SearchSomewhere if reach.is_guarded else Search,
            "read": Read,
            "find": Find,
            "calculate": Calculate,
            **({"outline": Outline} if outlines else {}),
        }
        self.tools = tuple(_declared(name, shape) for name, shape in self._shapes.items())

    def parsed(self, call: ToolCall) -> BaseModel:
        if call.name not in self._shapes:
            raise WrongCall(f"There is no such tool. The tools are {', '.join(self._shapes)}.")
        if call.arguments is None:
            raise WrongCall("The arguments are not a JSON object.")
        try:
            given = {name: value for name, value in call.arguments.items() if value is not None}
            return self._shapes[call.name].model_validate(given)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors()[:3])
            raise WrongCall(f"Wrong arguments. {'; '.join(faults)}.") from None

    def subquery(self, wanted: BaseModel, state: RunState | None) -> Subquery | None:
        """What the loop must fetch for this call. Nothing that the model writes leaves the run in any other way."""
        if isinstance(wanted, Search):
            text = _query_of(wanted)
            private = self.private or getattr(wanted, "where", "") == "files"
            return Subquery(Query(text, language=language_of(text), private=private), depth=_RERANKED)
        target = self._target(wanted.id) if isinstance(wanted, Read) else None
        if target is None or (state and _opened(target, state)):
            return None
        on_the_web = self._reach.web and is_web(target.doc_id)
        return Subquery(Query(target.doc_id, private=self.private), opens="anywhere" if on_the_web else "library")

    def result(self, wanted: BaseModel, state: RunState, tokens: int) -> str:
        """Within so many tokens. Blocks."""
        match wanted:
            case Search():
                return self._search(wanted, state, tokens)
            case Read():
                return self._read(wanted, state, tokens)
            case Find():
                every = self._book.all_of(state.pages[self._passage(wanted.id).doc_id].document)
                found = best_matches(wanted.words, every, language_of(wanted.words))[:_PASSAGES_A_FIND]
                return self.shown(found, state, tokens) or "This document does not have those words."
            case Calculate():
                try:
                    value = format_number(calculate(wanted.expression))
                except InputError as error:
                    raise WrongCall(str(error)) from None
                self._workspace.calculations.append(wanted.expression)
                return value
        raise WrongCall("The outline has been made. Write the opening.")

    def shown(self, passages: Iterable[Passage], state: RunState, tokens: int, *, with_links: bool = False) -> str:
        lines = []
        for passage in dict.fromkeys(passages):
            if passage in self.seen and not (with_links and self._has_new_links(passage, state)):
                lines.append(as_data({"id": self._book.id_of(passage), "shown": "above"}))
                continue
            if (tokens := tokens - estimate_tokens(passage.labelled_text) - 40) < 0:
                lines.append("There is no room for more.")
                break
            record = self._record(passage, state, with_links)
            if passage in self.seen:
                record = {"id": record["id"], "shown": "above", "links": record["links"]}
            else:
                self.seen.append(passage)
            self._links.update(record.get("links", ()))
            lines.append(as_data(record))
        return "\n".join(lines)

    def _record(self, passage: Passage, state: RunState, with_links: bool) -> dict[str, Any]:
        return self._book.record(passage, self._document(passage.doc_id, state), with_links=with_links)

    def _has_new_links(self, passage: Passage, state: RunState) -> bool:
        return not self._links.issuperset(self._record(passage, state, True).get("links", ()))

    def _document(self, doc_id: str, state: RunState) -> Document:
        """The only way to a document's text, so none of the user's is shown without closing the web."""
        page = state.pages[doc_id]
        self.private |= page.private
        return page.document

    def _search(self, search: Search, state: RunState, tokens: int) -> str:
        query, where = _query_of(search), getattr(search, "where", "both")
        if (retrieved := state.retrieved_for(query)) is None:
            raise WrongCall("No more searches can be made. Go on with what you have.")
        wanted = {"web": (False,), "files": (True,), "both": (False, True)}[where]
        found = [one.passage for one in retrieved.matches if state.pages[one.passage.doc_id].private in wanted]
        closed = retrieved.subquery.query.private and where != "files" and self._reach.is_guarded
        warning = "The web was not searched, since you have seen the user's files.\n" if closed else ""
        if retrieved.subquery.query.browse:
            return self.shown(found, state, tokens) or "Nothing was found."
        language = retrieved.subquery.query.language
        held = {term for passage in found for term in terms(passage.labelled_text, language)}
        if absent := [word for word in content_words(query, language) if not held.issuperset(terms(word, language))]:
            warning += f"No passage that was found has: {', '.join(absent)}.\n" * bool(found)
        best = _varied(self._rank(query, found))
        return warning + (self.shown(self._in_context(best, state), state, tokens) or "Nothing was found.")

    def _in_context(self, best: Sequence[Passage], state: RunState) -> Iterator[Passage]:
        """The best passages, and any that ends in a command or a step, come with what follows: often a warning."""
        for at, passage in enumerate(best):
            section = self._book.section_of(passage, state.pages[passage.doc_id].document)
            instructs = bool(passage.blocks) and passage.blocks[-1].kind in ("code", "item")
            if (at < _WITH_NEIGHBOURS or instructs) and passage in section:
                place = section.index(passage)
                yield from section if len(section) <= 3 else section[place : place + 2]
            else:
                yield passage

    def _read(self, read: Read, state: RunState, tokens: int) -> str:
        passage = self._followed(target, state) if (target := self._target(read.id)) else self._passage(read.id)
        document = self._document(passage.doc_id, state)
        every, at = self._book.all_of(document), self._book.position(passage, document)
        if read.more == "outline":
            return self._headings(every, tokens)
        if read.more == "section":
            section = self._book.section_of(passage, document)
            if len(section) <= 2:  # little more than an introduction
                section = self._book.section_of(passage, document, with_subsections=True)
            place = sum(one.start < passage.start for one in section)
            most = max(1, min(_PASSAGES_A_READ, tokens // 250))
            first = max(0, min(place - most // 3, len(section) - most))
            chosen = section[first : first + most]
            rest = '\nThe section is longer. Read "before" its first passage here, or "after" its last.'
            return self.shown(chosen, state, tokens, with_links=True) + rest * (len(chosen) < len(section))
        half = _PASSAGES_A_READ // 2
        chosen = every[max(0, at - half) : at] if read.more == "before" else every[at + 1 : at + 1 + half]
        return self.shown(chosen, state, tokens, with_links=True) or f"The document has nothing {read.more} it."

    def _headings(self, every: Sequence[Passage], tokens: int) -> str:
        """Each with an id to read it by. The deepest levels give way first."""
        for depth in (6, 3, 2, 1):
            firsts = {one.headings[:depth]: one for one in reversed(every)}
            if len(firsts) <= (most := max(1, min(_HEADINGS, tokens // 40))):
                break
        listed = sorted(firsts.items(), key=lambda pair: pair[1].start)
        lines = [
            as_data({"id": self._book.id_of(one), "heading": " > ".join(name[:80] for name in path[-2:]) or one.title})
            for path, one in listed[:most]
        ]
        return "\n".join(lines) + "\nThere are more; use find." * (len(listed) > most)

    def _passage(self, id: str) -> Passage:
        passage = self._book.passages.get(id.strip(" []").upper())
        if passage is None:
            raise WrongCall("No passage or link has this id. Give one that a tool has shown, such as P3.")
        return passage

    def _target(self, id: str) -> Target | None:
        """The model chooses among the links that it was shown, and the user's. It cannot make an address up."""
        if (link := id.strip(" []").upper()) in self._links:
            return self._book.links[link]
        if not is_web(id):
            return None
        if id not in ADDRESS.findall(self._workspace.request.question):
            raise WrongCall("Only an address that the question gives can be read. Search, or follow a link by its id.")
        return Target(*id.partition("#")[::2])

    def _followed(self, target: Target, state: RunState) -> Passage:
        doc_id = _opened(target, state)
        if doc_id and (passage := self._book.at_anchor(self._document(doc_id, state), target.anchor)):
            return passage
        if not is_web(target.doc_id):
            raise WrongCall("That link could not be opened. Search for its subject.")
        if not self._reach.web:
            raise WrongCall("That link leads outside the user's sources.")
        if self.private and self._reach.is_guarded:
            raise WrongCall("No link to the web is followed once you have seen the user's files.")
        raise WrongCall("That page could not be read.")


def _opened(target: Target, state: RunState) -> str | None:
    """The id under which the run has the document, which a redirect may have changed."""
    if target.doc_id in state.pages:
        return target.doc_id
    retrieved = state.retrieved_for(target.doc_id)
    return retrieved.matches[0].passage.doc_id if retrieved and retrieved.subquery.opens and retrieved.matches else None


def _query_of(search: Search) -> str:
    if not any(map(str.isalnum, search.query)):
        raise WrongCall("The query has no words.")
    return one_line(search.query)[:_LONGEST_QUERY]


def _varied(ranked: Sequence[Passage]) -> list[Passage]:
    """The best, with no one document taking every place while others wait."""
    places = {one: sum(other.doc_id == one.doc_id for other in ranked[:at]) for at, one in enumerate(ranked)}
    return sorted(ranked, key=lambda one: places[one] >= _A_DOCUMENT)[:_SHOWN]


def _declared(name: str, shape: type[BaseModel]) -> Tool:
    """Without references or titles, which some chat templates cannot render."""
    root = shape.model_json_schema()

    def plain(node: dict[str, Any]) -> dict[str, Any]:
        node = root["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node
        kept = {key: node[key] for key in ("type", "description", "enum", "required") if key in node}
        kept |= {"items": plain(node["items"])} if "items" in node else {}
        fields = {field: plain(inner) for field, inner in node.get("properties", {}).items()}
        return kept | ({"properties": fields} if fields else {})

    parameters = plain(root)
    return Tool(name, parameters.pop("description"), parameters)
