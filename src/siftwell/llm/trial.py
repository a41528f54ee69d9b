"""Trying a model before it is relied on."""

from pydantic import BaseModel

from siftwell.errors import InputError
from siftwell.llm.failures import Misconfigured
from siftwell.llm.model import LanguageModel
from siftwell.llm.prompts import Prompt
from siftwell.net.client import HttpClient
from siftwell.settings.llm import LlmSettings


class _Ready(BaseModel):
    ready: bool


async def try_out(settings: LlmSettings, http: HttpClient) -> str:
    """What the model can do. Raises `InputError` for a wrong name or key, and `ModelError` for any other failure."""
    model = LanguageModel(settings, http)
    await model.verify()
    await model.ask(Prompt("Say that you are ready.", {}), _Ready)
    return f"answers in JSON, with a context of {model.context:,} tokens"


async def offered_models(settings: LlmSettings, http: HttpClient) -> list[str]:
    try:
        return await LanguageModel(settings, http).offered()
    except Misconfigured as error:
        raise InputError(str(error)) from None
