"""Trying a model before it is relied on."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from pydantic import BaseModel

from siftwell.errors import InputError, ModelError
from siftwell.llm.chat import Chat, Tool, UserTurn
from siftwell.llm.failures import Misconfigured
from siftwell.llm.model import LEAST_FOR_AN_AGENT, LanguageModel
from siftwell.llm.prompts import Prompt
from siftwell.llm.vendors import Endpoint
from siftwell.net.client import HttpClient
from siftwell.settings.llm import LlmSettings

_QUERY = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
_ASKING = Chat(
    "Use the search tool to answer.",
    (UserTurn("When does the library open?"),),
    100,
    tools=(Tool("search", "Searches the user's documents.", _QUERY),),
)


class _Ready(BaseModel):
    ready: bool


@dataclass(frozen=True)
class Trial:
    abilities: str  # to follow the model's name
    audience: str


async def try_out(settings: LlmSettings, http: HttpClient) -> Trial:
    """Sends nothing of the user's. Raises `InputError` for a wrong name or key, and `ModelError` for other failures."""
    model = LanguageModel(settings, http)
    await model.verify()
    try:
        await model.ask(Prompt("Say that you are ready.", {}, reply_tokens=100), _Ready)
    except Misconfigured as error:
        raise InputError(str(error)) from None
    abilities = f"answers, with a context of {model.context:,} tokens, and {await _way_of_working(model)}"
    return Trial(abilities, audience_of(model.endpoint, model.remote_host))


async def _way_of_working(model: LanguageModel) -> str:
    if model.calls_tools is False:
        return "will work in steps, as it cannot call tools"
    if model.context < LEAST_FOR_AN_AGENT:
        return f"will work in steps, as an agent needs {LEAST_FOR_AN_AGENT:,}"
    try:
        if (await model.converse(_ASKING)).calls:
            return "calls tools, so it will work as an agent"
        cause = "it answered without"
    except ModelError as error:
        cause = str(error).rstrip(".")
    return f'did not call a tool when asked to ({cause}); the setting `llm_mode = "steps"` may suit it'


def audience_of(endpoint: Endpoint, remote_host: str | None = None) -> str:
    """Who will see the user's text, in plain words."""
    what = "your questions and the passages that are read, those from your own files too"
    if remote_host:
        return f"This model is not local: {remote_host} will see {what}."
    if endpoint.is_local:
        unless = "" if endpoint.provider == "ollama" else ", unless that server passes them on"
        return f"Your questions and the passages that are read go only to a server on this machine{unless}."
    if not endpoint.is_vendors:
        return f"Whoever runs {urlsplit(endpoint.url).hostname} will see {what}."
    beyond = ", and the company that it passes each call to," if endpoint.provider == "openrouter" else ""
    return f"{endpoint.vendor.title}{beyond} will see {what}."
