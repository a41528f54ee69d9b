"""Streams, tool calls and what each server says of its models."""

import re
import threading
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from siftwell.errors import InputError, ModelError
from siftwell.llm.chat import Chat, Tool, ToolResult, UserTurn
from siftwell.llm.compatible import ChatReply
from siftwell.llm.failures import NoTools
from siftwell.llm.model import LanguageModel
from siftwell.llm.ollama import OllamaReply
from siftwell.llm.vendors import ollama_address
from siftwell.settings.loading import load_settings
from tests.llm.test_providers import GOOD, KEY, PROMPT, City, chats, each_provider, fails, in_turn, use
from tests.support.llm import CHAT, THINKING, stream, streamed, whole
from tests.support.server import Raw, Response

SEARCH = Tool("search", "Search.", {"type": "object", "properties": {"query": {"type": "string"}}})
ASKING = Chat("Answer.", (UserTurn("Where?"),), 500, tools=(SEARCH,))
CALLS = [("search", {"query": "Tromsø"}), ("search", {"query": "Oslo"})]
HEAD = b"HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n"


def converse(server, provider, chat=ASKING, on_text=None, **settings):
    return use(server, provider, lambda model: model.converse(chat, on_text), **settings)


@pytest.mark.parametrize(("provider", "reader"), [("ollama", OllamaReply), ("openai", ChatReply)])
@settings(max_examples=25, derandomize=True)
@given(text=st.text(st.sampled_from('aø湖😀 \n\u2028"\\'), max_size=30), size=st.integers(1, 400))
def test_a_stream_may_be_divided_anywhere(provider, reader, text, size):
    body, shown = stream(provider, text, CALLS), []
    assembler = reader(shown.append)
    for at in range(0, len(body), size):
        assembler.feed(body[at : at + size])
    completion = assembler.completion()
    assert completion.text == "".join(shown) == text
    assert [(call.name, call.arguments) for call in completion.calls] == CALLS
    assert (assembler.ended, completion.input_tokens, completion.output_tokens) == (True, 30, 7)


@each_provider
def test_text_is_passed_on_before_the_reply_ends(server, provider):
    body, seen = stream(provider, "It is Oslo, in Norway."), threading.Event()
    middle = body.index(b"Norwa")

    def write(socket, stopping):
        socket.sendall(HEAD + body[:middle])
        if seen.wait(20):
            socket.sendall(body[middle:])

    server.routes[CHAT[provider]] = Raw(write)
    assert converse(server, provider, on_text=lambda text: seen.set())[0].text == "It is Oslo, in Norway."


@each_provider
def test_results_go_back_as_the_provider_wants_them(server, provider):
    async def two_turns(model):
        turn = await model.converse(ASKING)
        results = tuple(ToolResult(call, f"found {at}", at == 1) for at, call in enumerate(turn.calls))
        await model.converse(replace(ASKING, turns=(*ASKING.turns, turn, UserTurn("Write.", results)), may_call=False))

    server.routes[CHAT[provider]] = in_turn(streamed(provider, calls=CALLS), streamed(provider, "Oslo."))
    use(server, provider, two_turns)
    first, second = chats(server)
    assert first["stream"] and first.get("tool_choice") in (None, {"type": "auto"})
    if provider == "anthropic":
        _, turn, results = second["messages"]
        assert first["tools"][0]["input_schema"] == SEARCH.parameters and first["cache_control"]
        assert turn["content"][:2] == [
            THINKING,
            {"type": "tool_use", "id": "call_0", "name": "search", "input": CALLS[0][1]},
        ]
        assert [(one.get("tool_use_id"), one.get("is_error")) for one in results["content"]] == [
            ("call_0", False),
            ("call_1", True),
            (None, None),
        ]
        assert (second["tools"], second["tool_choice"]) == (first["tools"], {"type": "none"})
        return
    assert [one["role"] for one in second["messages"]] == ["system", "user", "assistant", "tool", "tool", "user"]
    arguments, result = second["messages"][2]["tool_calls"][1]["function"]["arguments"], second["messages"][4]
    if provider == "openai":
        assert (arguments, result["tool_call_id"], second["tool_choice"]) == ('{"query": "Oslo"}', "call_1", "none")
    else:
        assert (arguments, result["tool_name"], "tools" in second) == ({"query": "Oslo"}, "search", False)


@each_provider
def test_broken_arguments_are_no_arguments(server, provider):
    server.routes[CHAT[provider]] = streamed(provider, calls=[("search", '{"query": "Os')], cut_off=True)
    completion, _ = converse(server, provider)
    assert (completion.calls[0].arguments, completion.cut_off) == (None, True)


@pytest.mark.parametrize("provider", ["ollama", "openai"])
def test_a_server_that_does_not_stream_is_understood_and_reasoning_is_left_out(server, provider):
    server.routes[CHAT[provider]] = whole(provider, "<think>Bergen?</think>\nOslo.")
    assert converse(server, provider)[0].text == "Oslo."


@each_provider
@pytest.mark.parametrize(
    ("ending", "cause"), [(b"", "broke off"), (b'event: error\ndata: {"error": "no memory"}\n\n', "no memory")]
)
def test_half_a_reply_is_not_taken_for_a_whole_one(server, provider, ending, cause):
    body = stream(provider, "It is Oslo, in Norway.")
    half = re.sub(rb"(event: \w+\n)?[^\n]*Norwa.*", b"", body, flags=re.S)
    server.routes[CHAT[provider]] = Response(half + ending)
    with pytest.raises(ModelError, match=cause):
        converse(server, provider)


def test_an_overload_at_the_start_of_a_stream_is_tried_again(server):
    overloaded = b'event: error\ndata: {"type": "error", "error": {"type": "overloaded_error", "message": "x"}}\n\n'
    server.routes["/v1/messages"] = in_turn(
        Response(overloaded, headers={"retry-after": 0}), streamed("anthropic", "Oslo.")
    )
    assert converse(server, "anthropic")[0].text == "Oslo."


@each_provider
def test_a_stream_that_falls_silent_times_out(server, provider):
    server.routes[CHAT[provider]] = Raw(lambda socket, stopping: (socket.sendall(HEAD), stopping.wait(20)))
    with pytest.raises(ModelError, match="silent"):
        converse(server, provider, llm_timeout=0.3)


@pytest.mark.parametrize(
    ("provider", "said"),
    [
        ("ollama", "registry.ollama.ai/library/tiny does not support tools"),
        ("openai", '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
    ],
)
def test_a_server_without_tools_is_recognised(server, provider, said):
    server.routes[CHAT[provider]] = fails(provider, 400, said)
    with pytest.raises(NoTools):
        converse(server, provider)


def test_a_model_that_thinks_unasked_gets_room_for_it(server):
    def chat(request):
        short = request.json()["max_tokens"] < 3000
        choice = {"message": {"content": None if short else GOOD, "reasoning": "Hm."}}
        return {"choices": [choice | {"finish_reason": "length" if short else "stop"}]}

    async def twice(model):
        return [await model.ask(PROMPT, City) for _ in range(2)]

    server.routes[CHAT["openai"]] = chat
    assert use(server, "openai", twice)[1].calls == 3


SHOWN = {"capabilities": ["tools"], "model_info": {"general.architecture": "q", "q.context_length": 262_144}}
PROPS = {"chat_template_caps": {"supports_tools": False}, "default_generation_settings": {"n_ctx": 4096}}


@pytest.mark.parametrize(
    ("provider", "routes", "wanted", "expected"),
    [
        ("ollama", {"/api/show": SHOWN}, None, (32_768, True)),
        ("ollama", {"/api/show": SHOWN}, 65_536, (65_536, True)),
        ("ollama", {"/api/show": {"capabilities": ["completion"]}}, None, (32_768, False)),
        ("openai", {"/props": PROPS}, 8192, (4096, False)),
        ("openai", {"/v1/models": {"data": [{"id": "tiny", "max_model_len": 131_072}]}}, None, (131_072, None)),
        ("anthropic", {"/v1/models": {"data": [{"id": "tiny", "max_input_tokens": 10**6}]}}, None, (200_000, True)),
    ],
)
def test_the_context_and_the_use_of_tools_follow_the_model(server, provider, routes, wanted, expected):
    server.routes |= routes
    _, model = use(server, provider, LanguageModel.verify, llm_context=wanted)
    assert (model.context, model.calls_tools) == expected


def test_denied_access_is_told_in_the_servers_words(server):
    server.routes["*"] = fails("openai", 403, "Country, region, or territory not supported for sk-te***6789")
    with pytest.raises(ModelError, match=r"region, or territory not supported for \[key\]"):
        use(server, "openai", llm_key=KEY)


def test_a_workspace_is_named(server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "wrkspc_1")
    server.routes["/v1/messages"] = whole("anthropic", GOOD)
    use(server, "anthropic")
    assert server.requests[0].headers["anthropic-workspace-id"] == "wrkspc_1"


def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch):
    assert [ollama_address(host) for host in ("0.0.0.0", ":8000", "[::1]", "https://box.example/llm/")] == [
        "http://localhost:11434",
        "http://localhost:8000",
        "http://[::1]:11434",
        "https://box.example/llm",
    ]
    monkeypatch.setenv("OLLAMA_HOST", "box:port")
    with pytest.raises(InputError, match="OLLAMA_HOST"):
        LanguageModel(load_settings(llm="ollama:tiny"), http=None)
