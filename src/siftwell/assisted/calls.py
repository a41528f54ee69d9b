"""The agent's tools, as they are declared to it. Their descriptions are paid for in every call, so they are short."""

from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from siftwell.llm.chat import Tool, ToolCall


class WrongCall(Exception):
    """The message goes back to the model."""


class Search(BaseModel):
    """The best passages for a question or a few words, on one point."""

    query: str = Field(min_length=1)


class SearchDocuments(Search):
    """The best passages for a question or a few words, on one point."""

    documents: list[str] = Field([], description="Only these names, folders or globs.")
    since: str | None = Field(None, description="As 2024 or 2024-03-31.")
    until: str | None = None
    offset: int = Field(0, ge=0, le=1000)


class SearchSomewhere(SearchDocuments):
    """The best passages of the web or the user's files for a question or a few words, on one point."""

    where: Literal["web", "files"] = "web"


class Grep(BaseModel):
    """Every line of the documents with this exact text, in any case."""

    text: str = Field(min_length=1)
    regex: bool = False
    documents: list[str] = []
    offset: int = Field(0, ge=0)


class Read(BaseModel):
    """The section around a passage (P3), a link's page (L2), or a document by its name."""

    id: str
    section: str | None = None
    page: int | None = None
    offset: int | None = Field(None, ge=0)
    outline: bool = Field(False, description="Only the headings.")


class Documents(BaseModel):
    """List the documents."""

    offset: int = Field(0, ge=0)


class Sql(BaseModel):
    """A SQLite SELECT over the sheets and tables. With no query, lists them."""

    query: str = ""


class Calculate(BaseModel):
    """Exact arithmetic, for what is too long to do yourself."""

    expression: str


def declared(name: str, shape: type[BaseModel]) -> Tool:
    """Without titles or unions, which some chat templates cannot render."""

    def plain(node: dict[str, Any]) -> dict[str, Any]:
        node = node | node.get("anyOf", [{}])[0]
        kept = {key: node[key] for key in ("type", "description", "enum", "required", "items") if key in node}
        fields = {field: plain(inner) for field, inner in node.get("properties", {}).items()}
        return kept | ({"properties": fields} if fields else {})

    parameters = plain(shape.model_json_schema())
    return Tool(name, parameters.pop("description"), parameters)


def parsed(call: ToolCall, shapes: dict[str, type[BaseModel]]) -> BaseModel:
    if call.name not in shapes:
        raise WrongCall(f"There is no such tool. The tools are {', '.join(shapes)}.")
    if call.arguments is None:
        raise WrongCall("The arguments are not a JSON object.")
    given = {name: value for name, value in call.arguments.items() if value is not None}
    if isinstance(given.get("documents"), str):
        given["documents"] = [given["documents"]]
    try:
        return shapes[call.name].model_validate(given)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:3])
        raise WrongCall(f"Wrong arguments. {'; '.join(faults)}.") from None
