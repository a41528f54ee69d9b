"""Each provider over HTTP, against the replies and errors that its documentation describes."""

import asyncio
import json

import pytest
from pydantic import BaseModel

from siftwell.api.engine import Engine
from siftwell.assisted.assistant import at_most
from siftwell.errors import InputError, ModelError
from siftwell.llm.model import LanguageModel
from siftwell.llm.prompts import Prompt, estimate_tokens
from siftwell.settings.loading import load_settings
from tests.support.llm import CHAT, whole
from tests.support.server import Response

KEY = "sk-test-0123456789"
GOOD = '{"city": "Oslo"}'
PROMPT = Prompt("Name the city.", {"question": "The capital of Norway?"})
each_provider = pytest.mark.parametrize("provider", CHAT)


class City(BaseModel):
    city: str


def fails(provider, status, message, headers=None, **fields):
    error = message if provider == "ollama" else {"message": message, **fields}
    return Response({"error": error}, status, {"retry-after": "0"} | (headers or {}))


def in_turn(*replies):
    waiting = list(replies)
    return lambda request: waiting.pop(0) if len(waiting) > 1 else waiting[0]


def use(server, provider, action=lambda model: model.ask(PROMPT, City), path="", name="tiny", **settings):
    async def run():
        async with Engine(load_settings(llm=f"{provider}:{name}", llm_url=server.url(path), **settings)) as engine:
            model = LanguageModel(engine.settings, engine.http)
            return await action(model), model

    return asyncio.run(run())


def chats(server):
    return [request.json() for request in server.requests if request.method == "POST"]


@each_provider
def test_a_reply_is_parsed_and_counted(server, provider):
    server.routes[CHAT[provider]] = whole(provider, GOOD)
    answer, model = use(server, provider)
    assert answer.reply.city == "Oslo"
    assert (model.calls, model.input_tokens, model.output_tokens) == (1, 30, 7)


def test_no_connection_is_kept_for_a_server_to_drop_between_calls(server):
    server.routes[CHAT["openai"]] = whole("openai", GOOD)
    use(server, "openai")
    assert {request.headers["connection"] for request in server.requests} == {"close"}


def test_ollama_gets_a_set_context_and_may_not_cut_the_prompt(server):
    server.routes["/api/chat"] = whole("ollama", GOOD)
    use(server, "ollama", llm_context=4096)
    (body,) = chats(server)
    assert body["options"]["num_ctx"] == 4096
    assert [body[name] for name in ("stream", "think", "truncate", "shift")] == [False] * 4
    assert body["format"]["required"] == ["city"]


def test_openai_gets_a_strict_schema_that_the_prompt_also_shows(server):
    server.routes["/v1/chat/completions"] = whole("openai", GOOD)
    use(server, "openai", llm_key=KEY + "\n")
    (body,) = chats(server)
    wanted = body["response_format"]["json_schema"]
    assert wanted["strict"] and wanted["schema"]["additionalProperties"] is False
    assert json.dumps(wanted["schema"]) in body["messages"][0]["content"]
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"


def test_anthropic_gets_its_headers_and_nothing_that_it_refuses(server):
    class Cities(BaseModel):
        cities: list[City] = at_most(3)

    server.routes["/v1/messages"] = whole("anthropic", '{"cities": []}')
    use(server, "anthropic", lambda model: model.ask(PROMPT, Cities), name="claude-opus-5-5", llm_key=KEY)
    (body,), headers = chats(server), server.requests[0].headers
    assert headers["x-api-key"] == KEY and headers["anthropic-version"]
    assert "temperature" not in body and body["max_tokens"] > 0
    schema = body["output_config"]["format"]["schema"]
    assert "maxItems" not in schema["properties"]["cities"]
    assert schema["properties"]["cities"]["items"]["additionalProperties"] is False


@pytest.mark.parametrize(
    ("provider", "given", "reached"),
    [
        ("ollama", "/v1", "/api/chat"),
        ("openai", "/v1/", "/v1/chat/completions"),
        ("openai", "/v1/chat/completions", "/v1/chat/completions"),
        ("openai", "/v1beta/openai", "/v1beta/openai/chat/completions"),
        ("anthropic", "/v1", "/v1/messages"),
    ],
)
def test_the_address_may_be_spelt_as_people_copy_it(server, provider, given, reached):
    server.routes[reached] = whole(provider, GOOD)
    assert use(server, provider, path=given)[0].reply.city == "Oslo"


def test_a_reasoning_model_s_refusals_are_learnt_once(server):
    def chat(request):
        for name in ("max_tokens", "temperature"):
            if name in request.json():
                return fails("openai", 400, f"Unsupported parameter: '{name}' is not supported.", param=name)
        return whole("openai", GOOD)

    async def twice(model):
        return [await model.ask(PROMPT, City) for _ in range(2)]

    server.routes["/v1/chat/completions"] = chat
    use(server, "openai", twice)
    assert len(chats(server)) == 4
    assert chats(server)[-1]["max_completion_tokens"] > PROMPT.reply_tokens


def test_json_in_the_place_of_the_reasoning_is_found(server):
    message = {"content": "", "reasoning_content": GOOD}
    server.routes["/v1/chat/completions"] = {"choices": [{"message": message, "finish_reason": "stop"}]}
    answer, model = use(server, "openai")
    assert answer.reply.city == "Oslo"
    assert model.input_tokens > 0  # estimated, as the server gave no count


@each_provider
@pytest.mark.parametrize("status", [429, 500, 529])
def test_a_busy_server_is_tried_again(server, provider, status):
    server.routes[CHAT[provider]] = in_turn(fails(provider, status, "busy"), whole(provider, GOOD))
    assert use(server, provider)[0].reply.city == "Oslo"


def test_retry_after_is_obeyed(server):
    busy = fails("anthropic", 429, "slow down", {"retry-after": "0.3"})
    server.routes["/v1/messages"] = in_turn(busy, whole("anthropic", GOOD))
    use(server, "anthropic")
    assert server.requests[1].at - server.requests[0].at >= 0.3


@pytest.mark.parametrize(
    "reply",
    [
        fails("openai", 429, "You exceeded your current quota", code="insufficient_quota"),
        fails("openai", 429, "Come back tomorrow", {"retry-after": "86400"}),
        Response({"error": "the model crashed"}, 200),
        Response("<html>A web page</html>"),
    ],
)
def test_a_lasting_failure_is_not_tried_again(server, reply):
    server.routes["/v1/chat/completions"] = reply
    with pytest.raises(ModelError):
        use(server, "openai")
    assert len(server.requests) == 1


def test_a_server_that_keeps_failing_is_left_alone(server):
    async def five_times(model):
        for _ in range(5):
            with pytest.raises(ModelError, match="out of memory"):
                await model.ask(PROMPT, City)

    server.routes["/api/chat"] = fails("ollama", 500, "out of memory")
    use(server, "ollama", five_times, llm_retries=1)
    assert len(server.requests) == 4


def test_a_silent_server_times_out(server):
    server.routes["/api/chat"] = Response(whole("ollama", GOOD), delay=30)
    with pytest.raises(ModelError, match="timed out"):
        use(server, "ollama", llm_timeout=0.2)


@each_provider
def test_prose_gets_one_more_try(server, provider):
    server.routes[CHAT[provider]] = whole(provider, "Certainly! It is Oslo.")
    with pytest.raises(ModelError, match="did not give the JSON"):
        use(server, provider)
    assert len(chats(server)) == 2


@each_provider
def test_a_reply_that_ran_out_of_tokens_gets_more(server, provider):
    server.routes[CHAT[provider]] = in_turn(whole(provider, "", cut_off=True), whole(provider, GOOD))
    assert use(server, provider)[0].reply.city == "Oslo"
    first, second = (body.get("max_tokens") or body["options"]["num_predict"] for body in chats(server))
    assert second > first


def test_a_refusal_is_no_answer(server):
    server.routes["/v1/messages"] = whole("anthropic", GOOD) | {"stop_reason": "refusal"}
    with pytest.raises(ModelError, match="refused"):
        use(server, "anthropic")
    assert len(server.requests) == 1


LONG = Prompt("Name the city.", {"question": "Where?"}, tuple({"text": f"word {at} " * 40} for at in range(200)))


def test_a_long_prompt_is_fitted_by_whole_records_and_keeps_its_question(server):
    server.routes["/api/chat"] = whole("ollama", GOOD)
    answer, _ = use(server, "ollama", lambda model: model.ask(LONG, City), llm_context=2048)
    (body,) = chats(server)
    sent = [json.loads(line) for line in body["messages"][1]["content"].split("\n")]
    assert sent == [*LONG.records[: answer.records_seen], LONG.task] and answer.records_seen > 3
    assert sum(estimate_tokens(one["content"]) for one in body["messages"]) + body["options"]["num_predict"] <= 2048


@pytest.mark.parametrize(
    ("provider", "refusal"),
    [
        ("openai", fails("openai", 400, "the request exceeds the available context size", n_ctx=2048)),
        ("openai", fails("openai", 500, "the request exceeds the available context size", n_ctx=2048)),
        ("openai", fails("openai", 400, "'max_tokens' is too large. This model's maximum context length is 4096")),
        ("ollama", fails("ollama", 400, "the input length exceeds the context length")),
        ("anthropic", fails("anthropic", 400, "prompt is too long: 9000 tokens > 8000 maximum")),
    ],
)
def test_a_prompt_that_the_server_finds_too_long_is_fitted_again(server, provider, refusal):
    server.routes[CHAT[provider]] = in_turn(refusal, whole(provider, GOOD))
    use(server, provider, lambda model: model.ask(LONG, City), llm_context=8192)
    first, second = (len(request.body) for request in server.requests)
    assert second < 0.75 * first


def test_a_question_that_cannot_fit_is_not_sent(server):
    with pytest.raises(ModelError, match="llm_context"):
        use(server, "ollama", lambda model: model.ask(Prompt("", {"q": "word " * 2000}), City), llm_context=1024)
    assert not server.requests


@pytest.mark.parametrize(("setting", "value"), [("llm_max_calls", 3), ("llm_max_tokens", 1000)])
def test_the_budget_holds(server, setting, value):
    async def without_end(model):
        with pytest.raises(ModelError, match=setting):
            for _ in range(100):
                await model.ask(PROMPT, City)
        return {"llm_max_calls": model.calls, "llm_max_tokens": model.input_tokens + model.output_tokens}

    server.routes["/api/chat"] = whole("ollama", GOOD)
    assert 0 < use(server, "ollama", without_end, **{setting: value})[0][setting] <= value


def test_a_wrong_name_is_told_with_the_names_that_there_are(server):
    server.routes["/api/tags"] = {"models": [{"name": "qwen3:8b"}]}
    server.routes["/api/chat"] = fails("ollama", 404, "model 'tiny' not found")
    with pytest.raises(InputError, match=r"ollama pull tiny.*qwen3:8b"):
        use(server, "ollama", LanguageModel.verify)


def test_a_listed_model_costs_no_call_and_bounds_the_context(server):
    server.routes["/api/tags"] = {"models": [{"name": "tiny:latest", "details": {"context_length": 2048}}]}
    _, model = use(server, "ollama", LanguageModel.verify)
    assert (model.calls, model.context) == (0, 2048)


def test_a_server_that_takes_any_name_is_believed(server):
    server.routes |= {"/v1/models": {"data": [{"id": "model.gguf"}]}, "/v1/chat/completions": whole("openai", "{}")}
    assert use(server, "openai", LanguageModel.verify)[1].calls == 1


@each_provider
def test_a_wrong_key_is_told_and_never_shown(server, provider):
    server.routes["*"] = fails(provider, 401, f"Incorrect API key provided: {KEY}")
    with pytest.raises(InputError, match="refused the key") as raised:
        use(server, provider, LanguageModel.verify, llm_key=KEY)
    assert KEY not in str(raised.value)


def test_a_key_in_a_server_s_message_is_hidden(server):
    server.routes["*"] = fails("openai", 400, f"bad header Bearer {KEY}")
    with pytest.raises(ModelError, match=r"Bearer \[key\]"):
        use(server, "openai", llm_key=KEY)


def test_a_hosted_service_is_not_called_without_a_key():
    with pytest.raises(InputError, match="ANTHROPIC_API_KEY"):
        LanguageModel(load_settings(llm="anthropic:any"), http=None)


@pytest.mark.parametrize("setting", [{"llm": "llama3"}, {"llm": "bard:pro"}, {"llm_url": "localhost:8080"}])
def test_a_misspelt_setting_says_how_to_write_it(setting):
    with pytest.raises(InputError, match="such as"):
        load_settings(**setting)
