"""Where each service differs from the rest, against stand-ins that behave as its documentation and its users say."""

import asyncio
import json
import subprocess
import sys
from dataclasses import replace

import pytest
from pydantic import BaseModel, Field

from siftwell.errors import InputError, ModelError
from siftwell.llm.chat import ToolResult, UserTurn
from siftwell.llm.failures import Busy, Misconfigured, NoTools, Overflow, Refusal, Rejected, failure_of
from siftwell.llm.hosted import Hosted
from siftwell.llm.model import LanguageModel
from siftwell.llm.vendors import endpoint_of
from siftwell.settings.loading import load_settings
from tests.llm import hosted
from tests.llm.test_conversations import ASKING
from tests.llm.test_providers import GOOD, KEY, PROMPT, City, chats, fails, in_turn, use
from tests.support.llm import CHAT, streamed, whole
from tests.support.server import Response, Server, certified


async def two_turns(model):
    shown = []
    turn = await model.converse(ASKING)
    results = tuple(ToolResult(call, "found") for call in turn.calls)
    last = replace(ASKING, turns=(*ASKING.turns, turn, UserTurn(results=results)), may_call=False)
    answer = await model.converse(last, shown.append)
    assert [(call.name, call.arguments) for call in turn.calls] == [("search", hosted.ARGUMENTS)]
    assert answer.text == "".join(shown) == hosted.TEXT


async def converse(model):
    return await model.converse(ASKING)


async def verified(model):
    await model.verify()
    return await model.converse(ASKING)


GEMINI = "/v1beta/models/gemini-3.6-flash:streamGenerateContent"
DEPLOYMENT = "/openai/deployments/mine/chat/completions"
CLAUDE = "us.anthropic.claude-sonnet-4-6"


@pytest.mark.parametrize(
    ("name", "given", "reached", "stand_in", "header"),
    [
        ("openai:gpt-6-astra", "/v1/responses", "/v1/responses", hosted.responses, "authorization"),
        ("azure:gpt-6-astra", "", "/openai/v1/responses", hosted.responses, "authorization"),
        ("azure:mine", f"{DEPLOYMENT}?api-version=2024-10-21", DEPLOYMENT, hosted.deepseek, "api-key"),
        ("gemini:gemini-3.6-flash", "/v1beta/openai/", GEMINI, hosted.gemini, "x-goog-api-key"),
        ("deepseek:deepseek-v4-pro", "", "/chat/completions", hosted.deepseek, "authorization"),
        ("openrouter:google/gemini-3.6-flash", "", "/api/v1/chat/completions", hosted.openrouter, "authorization"),
        ("openai:gemini-3.6-flash", "", CHAT["openai"], hosted.gemini_by_chat, "authorization"),  # through gateways
        ("openai:deepseek-v4-pro", "", CHAT["openai"], hosted.deepseek, "authorization"),
        ("openai:google/gemini-3.6-flash", "", CHAT["openai"], hosted.openrouter, "authorization"),
    ],
)
def test_the_second_turn_carries_what_the_vendor_demands(server, name, given, reached, stand_in, header):
    server.routes[reached] = stand_in
    provider, _, name = name.partition(":")
    _, model = use(server, provider, two_turns, given, name, llm_key=KEY)
    assert (len(server.requests), model.input_tokens, model.output_tokens) == (2, 60, 14)
    assert server.requests[1].headers[header].endswith(KEY)
    assert server.requests[1].target.endswith(given.partition("?")[2])
    first, second = chats(server)
    assert first.get("tools") == second.get("tools")  # or the cache is lost, and Claude refuses its own thinking
    assert "gemini" not in name or "temperature" not in json.dumps(first)


def test_bedrock_is_reached_through_its_own_sdk(tmp_path, monkeypatch):
    pytest.importorskip("boto3")
    pem = tmp_path / "site.pem"
    monkeypatch.setenv("AWS_CA_BUNDLE", str(pem))
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    with Server({f"/model/{CLAUDE}/converse-stream": hosted.bedrock}, tls=certified(pem, "IP:127.0.0.1")) as server:
        use(server, "bedrock", two_turns, name=CLAUDE, llm_key=KEY)
    assert server.requests[1].headers["authorization"] == f"Bearer {KEY}" and b"cachePoint" in server.requests[1].body


def test_openai_reasons_with_tools_and_keeps_nothing(server):
    server.routes["/v1/responses"] = hosted.responses
    _, model = use(server, "openai", two_turns, "/v1/responses", "gpt-6-sol")
    body = chats(server)[1]
    assert body["store"] is False and body.get("reasoning", {}).get("effort") != "none"
    assert body["max_output_tokens"] > 8000 and model.cached_tokens == 40


_TEXT = {"type": "output_text", "text": GOOD, "annotations": []}
_ITEM = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [_TEXT]}
_RESPONSE = {"id": "r", "object": "response", "created_at": 1, "model": "m", "status": "completed", "output": [_ITEM]}
_CANDIDATE = {"content": {"role": "model", "parts": [{"text": GOOD}]}, "finishReason": "STOP"}


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("name", "given", "reply", "constraint"),
    [
        ("openai:gpt-6-astra", "/v1/responses", _RESPONSE, b'"json_schema"'),
        ("gemini:gemini-3.6-flash", "", {"candidates": [_CANDIDATE]}, b"responseJsonSchema"),
        ("openrouter:openai/gpt-6-sol", "", hosted.completion(GOOD) | {"provider": "OpenAI"}, b'"json_schema"'),
    ],
)
def test_a_vendor_holds_the_reply_to_its_schema(server, name, given, reply, constraint):
    server.routes["*"] = reply
    provider, _, name = name.partition(":")
    assert use(server, provider, path=given, name=name)[0].reply.city == "Oslo"
    assert constraint in server.requests[0].body and b"Name the city." in server.requests[0].body


def test_a_name_without_its_date_costs_no_call(server):
    server.routes["/v1/models"] = {"data": [{"id": "other"}, {"id": "tiny-20261001", "max_input_tokens": 50_000}]}
    _, model = use(server, "anthropic", LanguageModel.verify)
    assert (model.calls, model.context) == (0, 50_000)


def test_claude_through_openrouter_gets_its_cache_marks(server):
    server.routes["*"] = hosted.openrouter
    use(server, "openrouter", converse, name="anthropic/claude-sonnet-4.6")
    assert b"cache_control" in server.requests[0].body


def test_claude_judges_with_little_effort_and_a_field_may_be_called_minimum(server):
    class Range(BaseModel):
        minimum: int = Field(gt=0)
        other: int | None = Field(ge=1)

    server.routes["*"] = whole("anthropic", '{"minimum": 1, "other": null}')
    use(server, "anthropic", lambda model: model.ask(PROMPT, Range), name="claude-opus-5-5")
    (body,) = chats(server)
    fields = body["output_config"]["format"]["schema"]["properties"]
    assert "exclusiveMinimum" not in fields["minimum"] and "minimum" not in fields["other"]["anyOf"][0]
    assert body["output_config"]["effort"] == "low" and "cache_control" not in json.dumps(body)


@pytest.mark.parametrize(("provider", "formats"), [("deepseek", 1), ("openai", 2)])
def test_deepseek_is_held_to_json_in_the_way_that_it_has(server, provider, formats):
    def chat(request):
        is_schema = request.json()["response_format"]["type"] == "json_schema"
        return hosted.rejected("This response_format type is unavailable now") if is_schema else hosted.completion(GOOD)

    server.routes["*"] = chat
    assert use(server, provider, name="deepseek-v4-pro")[0].reply.city == "Oslo"
    assert len(chats(server)) == formats and chats(server)[-1]["response_format"] == {"type": "json_object"}


NOT_BOTH = fails("openai", 400, "Function tools with reasoning_effort are not supported. Please use /v1/responses.")


def test_a_gateway_s_model_that_gives_up_reasoning_for_tools_is_told_of(server):
    server.routes["*"] = in_turn(NOT_BOTH, streamed("openai", "Oslo."))
    _, model = use(server, "openai", converse)
    assert [body.get("reasoning_effort") for body in chats(server)] == [None, "none"]
    assert "reasoning off" in model.notes[0]


def test_a_gateway_s_model_that_cannot_give_it_up_has_no_tools(server):
    server.routes["*"] = in_turn(NOT_BOTH, fails("openai", 400, "'reasoning_effort' does not support 'none'."))
    with pytest.raises(NoTools):
        use(server, "openai", converse)


def test_thoughts_are_kept_from_a_server_that_refuses_them(server):
    def chat(request):
        if b"reasoning_content" in request.body:
            return hosted.rejected("'messages.2' : property 'reasoning_content' is unsupported")
        return streamed("openai", hosted.TEXT) if b"found" in request.body else hosted.deepseek(request)

    server.routes["*"] = chat
    use(server, "openai", two_turns)


def test_hidden_reasoning_is_counted_and_given_room(server):
    usage = {"prompt_tokens": 30, "completion_tokens": 5, "total_tokens": 430}
    server.routes["*"] = in_turn(hosted.completion('{"ci', "length", usage), hosted.completion(GOOD))
    _, model = use(server, "openai")
    assert chats(server)[1]["max_tokens"] > 8000 and model.output_tokens == 407


def test_mistral_s_parts_are_read(server):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": '{"city": "Bergen"}'}]}
    server.routes["*"] = hosted.completion([thinking, {"type": "text", "text": GOOD}])
    assert use(server, "openai")[0].reply.city == "Oslo"


@pytest.mark.parametrize("provider", ["openai", "deepseek"])
@pytest.mark.parametrize(
    "reply", [hosted.chunks({"refusal": "I cannot."}), hosted.chunks({"content": "It is"}, finish="content_filter")]
)
def test_a_refusal_is_named_and_paid_for_once(server, provider, reply):
    server.routes["*"] = reply
    with pytest.raises(Refusal):
        use(server, provider, converse)
    assert len(server.requests) == 1


def gemini_error(status, message, *details):
    return [{"error": {"code": status, "message": message, "status": "X", "details": list(details)}}]


UPSTREAM = json.dumps({"error": {"message": "prompt is too long: 9000 tokens > 8000 maximum"}})
BROKEN_CALL = """error parsing tool call: raw='{"query": "support for a context window"', err=unexpected end"""


@pytest.mark.parametrize(
    ("status", "body", "kind", "words", "fields"),
    [
        (400, gemini_error(400, "Unknown name 'seed'"), Rejected, "Unknown name", {}),
        (400, gemini_error(400, "API key not valid. Please pass a valid API key."), Misconfigured, "key", {}),
        (400, {"error": "Incorrect API key provided: xa***yz."}, Misconfigured, "key", {}),
        (429, gemini_error(429, "Quota exceeded", {"retryDelay": "17s"}), Busy, "Quota", {"wait": 17}),
        (402, {"error": {"message": "Insufficient credits", "code": 402}}, Misconfigured, "no credit", {}),
        (200, {"error": {"message": "Rate limited", "code": 429}}, Busy, "Rate limited", {"is_rate_limit": True}),
        (404, {"error": {"message": "Only supported in v1/responses"}}, Misconfigured, "End --llm-url", {}),
        (404, {"detail": "Not Found"}, Misconfigured, "at that address", {}),
        (500, {"error": BROKEN_CALL}, Busy, "error parsing tool call", {}),
        (422, {"message": {"detail": [{"msg": "Extra inputs are not permitted"}]}}, Rejected, "Extra inputs", {}),
        (400, {"error": {"message": "No.", "code": "context_length_exceeded"}}, Overflow, "No.", {}),
        *(
            (400, body, Overflow, "", {"context": context})
            for body, context in [
                ({"error": {"message": "Provider returned error", "metadata": {"raw": UPSTREAM}}}, 8000),
                ({"error": {"message": "Input tokens exceed the configured limit of 272000 tokens."}}, 272_000),
                (
                    gemini_error(
                        400, "The input token count (9000) exceeds the maximum number of tokens allowed (8192)."
                    ),
                    8192,
                ),
                ({"error": "Cannot truncate prompt with n_keep (5000) >= n_ctx (4096)"}, 4096),
                ({"error": "The tokens to keep are more than the context length (n_keep: 5000>= n_ctx: 4096)"}, 4096),
            ]
        ),
    ],
)
def test_an_error_is_read_for_what_it_is(status, body, kind, words, fields):
    endpoint = endpoint_of(load_settings(llm="openai:tiny", llm_url="http://127.0.0.1:1"))
    failure = failure_of(endpoint, status, body, {})
    assert type(failure) is kind and words in str(failure)
    assert {name: getattr(failure, name) for name in fields} == fields


def test_gemini_s_bad_key_stops_the_run_at_its_start(server):
    server.routes["*"] = Response(gemini_error(400, "API key not valid.")[0], 400)
    with pytest.raises(InputError, match="refused the key"):
        use(server, "gemini", LanguageModel.verify, llm_key=KEY)


@pytest.mark.parametrize("provider", ["openai", "openrouter"])
def test_a_rate_limit_is_waited_out_whether_it_comes_early_or_late(server, provider, monkeypatch):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: sleep((seconds and waits.append(seconds)) or 0))
    server.routes["*"] = in_turn(
        Response({"error": {"message": "Slow down"}}, 429, {"retry-after-ms": "1500", "retry-after": "2"}),
        hosted.events({"error": {"message": "Rate limited upstream", "code": 429}}),
        hosted.chunks({"content": "Oslo."}),
    )
    assert use(server, provider, converse, name="some/model")[0].text == "Oslo." and waits == [1.5, 40]


def test_calls_that_fail_side_by_side_do_not_end_the_use_of_the_model(server):
    async def four_then_one(model):
        failed = await asyncio.gather(*(model.ask(PROMPT, City) for _ in range(4)), return_exceptions=True)
        assert all(isinstance(failure, Busy) for failure in failed)
        server.routes["*"] = whole("openai", GOOD)
        return await model.ask(PROMPT, City)

    server.routes["*"] = fails("openai", 429, "Slow down")
    assert use(server, "openai", four_then_one, llm_retries=0)[0].reply.city == "Oslo"


def test_lm_studio_s_context_is_that_with_which_it_loads_the_model(server):
    def own_list(request):
        state = {"state": "loaded", "loaded_context_length": 4096} if chats(server) else {"state": "not-loaded"}
        return {"data": [{"id": "tiny", "max_context_length": 131_072, **state}]}

    server.routes |= {"/v1/models": {"data": [{"id": "tiny"}]}, "/api/v0/models": own_list}
    server.routes[CHAT["openai"]] = streamed("openai", "OK")
    assert use(server, "openai", LanguageModel.verify)[1].context == 4096
    assert [request.query for request in server.requests if request.path == "/props"] == [{"model": "tiny"}]


def test_lm_studio_s_empty_stream_is_an_overflow(server):
    server.routes["*"] = hosted.events()
    with pytest.raises(Overflow):
        use(server, "openai", converse)


def test_an_ollama_model_that_thinks_although_told_not_to_is_given_room(server):
    def chat(request):
        thinks = request.json()["think"]
        return streamed("ollama", "Oslo." if thinks else "Okay, the user wants to know", cut_off=not thinks)

    server.routes |= {"/api/show": {"capabilities": ["tools", "thinking"]}, "/api/chat": chat}
    assert use(server, "ollama", verified)[0].text == "Oslo."
    assert chats(server)[-1]["options"]["num_predict"] > 8000


def test_an_ollama_cloud_model_is_not_taken_for_local(server):
    async def asked(model):
        await model.verify()
        await model.ask(PROMPT, City)

    server.routes["/api/tags"] = {"models": [{"name": "tiny", "remote_host": "https://ollama.com:443"}]}
    server.routes["/api/chat"] = in_turn(whole("ollama", GOOD), fails("ollama", 401, "unauthorized"))
    assert "passages to ollama.com" in use(server, "ollama", asked)[1].notes[0]
    assert "format" not in chats(server)[-1]
    with pytest.raises(ModelError, match="ollama signin"):
        use(server, "ollama")


@pytest.mark.parametrize(
    ("given", "provider", "base"),
    [
        ("https://api.openai.com/v1", "openai", "https://api.openai.com/v1"),
        ("https://api.openai.com/v1/chat/completions", "openai", "https://api.openai.com/v1"),
        ("https://openrouter.ai", "openrouter", "https://openrouter.ai/api/v1"),
        ("https://mine.openai.azure.com", "azure", "https://mine.openai.azure.com/openai/v1"),
        (
            "https://mine.openai.azure.com/openai/responses?api-version=1",
            "azure",
            "https://mine.openai.azure.com/openai/v1",
        ),
        ("https://api.deepseek.com/v1", "deepseek", "https://api.deepseek.com/v1"),
    ],
)
def test_a_vendor_is_known_by_its_address(given, provider, base):
    model = LanguageModel(load_settings(llm="openai:any", llm_url=given, llm_key=KEY), http=None)
    assert isinstance(model._provider, Hosted)
    assert (model.endpoint.provider, model._provider._base, model.context) == (provider, base, 128_000)


def test_a_hosted_model_s_context_is_known_where_its_list_states_none(server):
    assert use(server, "deepseek", LanguageModel.verify, name="deepseek-v4-pro")[1].context == 200_000


def test_a_server_of_one_s_own_does_not_load_the_library(server):
    server.routes["*"] = whole("openai", '{"ready": true}')
    program = f"""
import asyncio, sys
from siftwell.api.engine import Engine
from siftwell.llm.trial import try_out
from siftwell.settings.loading import load_settings
engine = Engine(load_settings(llm="openai:tiny", llm_url={server.url()!r}))
asyncio.run(try_out(engine.settings, engine.http))
print("pydantic_ai" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "False\n"
