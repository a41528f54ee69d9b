"""Our records to pydantic-ai's and back. Importing this takes a second or two."""

from typing import Any, cast

import httpx2
from pydantic_ai import exceptions, messages
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from siftwell.errors import InputError, ModelError
from siftwell.llm.chat import Chat, Completion, OnText, ToolCall, Turn, UserTurn, arguments_of
from siftwell.llm.failures import Busy, Overflow, Refusal, Unavailable, failure_of, without_key
from siftwell.llm.vendors import Endpoint
from siftwell.net.wire import cause_of, server_of

_NO_KEY = "none"  # given no key at all, an SDK would take its vendor's from the environment


class LibraryModel:
    def __init__(self, endpoint: Endpoint, base: str, client: httpx2.AsyncClient) -> None:
        self._endpoint = endpoint
        self._server = server_of(httpx2.URL(base)) if base else endpoint.vendor.title
        try:
            self._model = _model_at(endpoint, base, client)
        except exceptions.UserError as error:
            hint = " Set AWS_DEFAULT_REGION." if "region" in str(error) else ""
            raise InputError(without_key(str(error), endpoint) + hint) from None
        self._profile = self._model.profile
        self.context = self._model.context_window
        self.calls_tools = self._profile.get("supports_tools")
        self.reasons = self._profile.get("supports_thinking", False)  # or has been seen to

    async def complete(self, chat: Chat, on_text: OnText) -> Completion:
        """Raises `TimeoutError` if the model falls silent."""
        try:
            response = await self._response(chat, on_text)
        except ModelError:
            raise
        except Exception as error:  # noqa: BLE001 - each SDK has its own for a reply that it cannot read
            raise self._failure(error) from None
        if response.finish_reason == "content_filter":
            raise Refusal
        ending = (response.provider_details or {}).get("finish_reason")  # in the vendor's words
        if response.finish_reason == "error" or not (response.finish_reason or ending or chat.schema):
            why = f" ({without_key(str(ending), self._endpoint)})" if ending else ""
            raise Unavailable(f"the server's reply broke off before its end{why}")
        text = "".join(part.content for part in response.parts if isinstance(part, messages.TextPart))
        cut_off, usage = response.finish_reason == "length", response.usage
        self.reasons |= bool(response.thinking or usage.details.get("reasoning_tokens") or (cut_off and not text))
        calls = (
            ToolCall(call.tool_call_id, call.tool_name, arguments_of(call.args or {})) for call in response.tool_calls
        )
        return Completion(
            text, tuple(calls), cut_off, usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, response
        )

    async def _response(self, chat: Chat, on_text: OnText) -> messages.ModelResponse:
        history, settings, parameters = list(map(_message, chat.turns)), self._settings(chat), self._parameters(chat)
        if chat.schema:
            return await model_request(
                self._model, history, model_settings=settings, model_request_parameters=parameters
            )
        async with model_request_stream(
            self._model, history, model_settings=settings, model_request_parameters=parameters
        ) as stream:
            async for event in stream:
                match event:
                    case (
                        messages.PartStartEvent(part=messages.TextPart(content=text))
                        | messages.PartDeltaEvent(delta=messages.TextPartDelta(content_delta=text))
                    ) if text:
                        on_text(text)
            return stream.get()

    def _settings(self, chat: Chat) -> ModelSettings:
        """No temperature: new models refuse it, or reason worse for it."""
        settings: dict[str, Any] = {"max_tokens": chat.reply_tokens}
        if self._endpoint.provider != "bedrock":  # whose SDK cannot be told
            settings["max_retries"] = 0
        if self._endpoint.provider in ("openai", "azure"):
            settings["openai_store"] = False  # or the passages are kept, and shown in the account's dashboard
        if (
            chat.tools or len(chat.turns) > 1
        ):  # the next call repeats this one; a lone call would only pay for the write
            settings["cache"] = True
        if chat.tools and not chat.may_call:
            settings["tool_choice"] = "none"
        if chat.schema and (
            self._profile.get("thinking_enabled_by_default") or self._profile.get("thinking_always_enabled")
        ):
            settings["thinking"] = "low"
        return cast(ModelSettings, settings)

    def _parameters(self, chat: Chat) -> ModelRequestParameters:
        parameters = ModelRequestParameters(
            instruction_parts=[messages.InstructionPart(chat.system)],
            function_tools=[
                ToolDefinition(
                    name=tool.name, description=tool.description, parameters_json_schema=tool.parameters, strict=False
                )
                for tool in chat.tools
            ],
        )
        if chat.schema:
            is_native = bool(self._profile.get("supports_json_schema_output"))
            parameters.output_mode = "native" if is_native else "prompted"
            parameters.output_object = OutputObjectDefinition(chat.schema, "reply", strict=is_native or None)
            parameters.prompted_output_template = False  # the system text shows the schema already
        return parameters

    def _failure(self, error: Exception) -> Exception:
        cause: BaseException | None = error
        while cause and not isinstance(cause, httpx2.TransportError):
            cause = cause.__cause__
        if isinstance(cause, httpx2.ReadTimeout):
            return TimeoutError()
        if isinstance(cause, httpx2.TransportError):
            return Unavailable(cause_of(cause, self._server, proxied=False))
        if isinstance(error, exceptions.ContentFilterError):
            return Refusal()
        if not isinstance(error, exceptions.ModelAPIError):
            return Unavailable(f"the call to {self._server} failed: {without_key(str(error), self._endpoint)}")
        status, headers = getattr(error, "status_code", 200), getattr(error, "headers", None) or {}
        failure = failure_of(self._endpoint, status, error.body or error.message, headers)
        if isinstance(error, exceptions.ModelContextWindowExceededError) and not isinstance(failure, Overflow):
            return Overflow(str(failure), None)
        is_rate_limit = isinstance(error, exceptions.ModelRateLimitError)
        if status == 200 and (is_rate_limit or isinstance(error, exceptions.ModelUnavailableError)):
            return Busy(str(failure), error.retry_after, is_rate_limit)
        return failure


def _message(turn: Turn) -> messages.ModelMessage:
    if isinstance(turn, UserTurn):
        results = [
            messages.ToolReturnPart(
                result.call.name, result.content, result.call.id, outcome="failed" if result.is_error else "success"
            )
            for result in turn.results
        ]
        return messages.ModelRequest([*results, *([messages.UserPromptPart(turn.text)] if turn.text else [])])
    if isinstance(turn.native, messages.ModelResponse):
        return turn.native
    calls = [messages.ToolCallPart(call.name, call.arguments, call.id) for call in turn.calls]
    return messages.ModelResponse([*([messages.TextPart(turn.text)] if turn.text else []), *calls])


def _model_at(endpoint: Endpoint, base: str, client: httpx2.AsyncClient) -> Model:
    """Only the one vendor's SDK is imported."""
    name, key = endpoint.model, endpoint.key or _NO_KEY
    access: dict[str, Any] = {"api_key": key, "base_url": base, "http_client": client}
    match endpoint.provider:
        case "anthropic":
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            return AnthropicModel(name, provider=AnthropicProvider(**access))
        case "gemini":
            from pydantic_ai.models.google import GoogleModel
            from pydantic_ai.providers.google import GoogleProvider

            return GoogleModel(name.removeprefix("models/"), provider=GoogleProvider(**access))
        case "openrouter":
            from pydantic_ai.models.openrouter import OpenRouterModel
            from pydantic_ai.providers.openrouter import OpenRouterProvider

            return OpenRouterModel(name, provider=OpenRouterProvider(**access))
        case "deepseek":
            from pydantic_ai.models.deepseek import DeepSeekChatModel
            from pydantic_ai.providers.deepseek import DeepSeekProvider

            return DeepSeekChatModel(name, provider=DeepSeekProvider(**access))
        case "bedrock":
            return _bedrock(endpoint, base, client.timeout.read)
    from pydantic_ai.models.openai import OpenAIResponsesModel
    from pydantic_ai.providers.azure import AzureProvider
    from pydantic_ai.providers.openai import OpenAIProvider

    if endpoint.provider == "azure":
        return OpenAIResponsesModel(name, provider=AzureProvider(azure_endpoint=base, api_key=key, http_client=client))
    return OpenAIResponsesModel(name, provider=OpenAIProvider(**access))


def _bedrock(endpoint: Endpoint, base: str, seconds: float | None) -> Model:
    try:
        from pydantic_ai.models.bedrock import BedrockConverseModel
        from pydantic_ai.providers.bedrock import BedrockProvider
    except ImportError:
        raise InputError('Bedrock needs an extra: in siftwell\'s folder, run `pip install ".[bedrock]"`.') from None
    access: dict[str, Any] = {"api_key": endpoint.key or (None if endpoint.is_vendors else _NO_KEY)}
    provider = BedrockProvider(base_url=base or None, aws_read_timeout=seconds, **access)
    return BedrockConverseModel(endpoint.model, provider=provider)
