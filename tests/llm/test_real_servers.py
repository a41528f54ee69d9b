"""The real Ollama and llama.cpp, with SmolLM2-135M. Its template has no tools, so each is given another."""

import asyncio
import os
import shutil
import subprocess
from dataclasses import replace

import pytest

from benchmarks.smollm2_gguf import write_gguf
from siftwell.api.engine import Engine
from siftwell.llm.chat import Chat, Completion, Tool, ToolCall, ToolResult, UserTurn
from siftwell.llm.discovery import find_servers
from siftwell.llm.failures import Overflow
from siftwell.llm.model import LanguageModel
from siftwell.llm.prompts import Prompt
from siftwell.settings.loading import load_settings
from tests.llm.test_providers import City
from tests.models import llama

pytestmark = pytest.mark.xdist_group("real language models")
OLLAMA = os.environ.get("SIFTWELL_TEST_OLLAMA") or shutil.which("ollama")
JINJA = """{% for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or '' }}
{%- if loop.first and tools %} Tools:{% for tool in tools %} {{ tool.function.name }}{% endfor %}{% endif %}
{%- for call in message.tool_calls or [] %}<tool_call>{"name": "{{ call.function.name }}", \
"arguments": {{ call.function.arguments | tojson }}}</tool_call>{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""
GO = """{{ range $at, $_ := .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if and (eq $at 0) $.Tools }} Tools:{{ range $.Tools }} {{ .Function.Name }}{{ end }}{{ end }}
{{- if .ToolCalls }}<tool_call>{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", \
"arguments": {{ .Function.Arguments }}}{{ end }}</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
SEARCH = Tool(
    "search", "Search.", {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
)


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    if not (OLLAMA or llama.PROGRAM):
        pytest.skip("neither ollama nor llama-server is installed")
    write_gguf(file := tmp_path_factory.mktemp("weights") / "tiny.gguf", "135M")
    return file


@pytest.fixture
def llama_cpp(weights, tmp_path):
    if not llama.PROGRAM:
        pytest.skip("llama-server is not installed")
    with llama.serving(weights, tmp_path, "-c", "1024", "-np", "1", "-a", "tiny", "--chat-template", JINJA) as url:
        yield {"llm": "openai:tiny", "llm_url": url}


@pytest.fixture
def ollama(weights, tmp_path):
    if not OLLAMA:
        pytest.skip("ollama is not installed")
    host = f"127.0.0.1:{llama.free_port()}"
    env = {"OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1", "HOME": str(tmp_path)}
    (tmp_path / "Modelfile").write_text(f'FROM {weights}\nPARAMETER num_thread 1\nTEMPLATE """{GO}"""')
    with llama.running([OLLAMA, "serve"], f"http://{host}", "/api/version", tmp_path / "log", env) as url:
        subprocess.run([OLLAMA, "create", "tiny"], cwd=tmp_path, env=env, check=True, capture_output=True)
        yield {"llm": "ollama:tiny", "llm_url": url, "llm_context": 1024}


def shown_how():
    """So small a model calls a tool only after examples."""
    for number, (thing, colour) in enumerate([("grass", "green"), ("snow", "white")]):
        call = ToolCall(f"call_{number}", "search", {"query": thing})
        yield UserTurn(f"Look up {thing}.")
        yield Completion("", (call,))
        yield UserTurn(results=(ToolResult(call, f"The {thing} is {colour}."),))
        yield Completion(f"It is {colour}.")


@pytest.mark.parametrize(("server", "label"), [("llama_cpp", "llama.cpp at"), ("ollama", "Ollama at")])
def test_it_is_found_streams_a_tool_call_answers_in_json_and_refuses_a_long_prompt(request, server, label):
    chosen = request.getfixturevalue(server)

    async def use():
        async with Engine(load_settings(**chosen, llm_servers=[chosen["llm_url"]])) as engine:
            (found,) = await find_servers(engine.settings, engine.http)
            assert found.label.startswith(label) and found.label.endswith("(1 model)")
            model = LanguageModel(engine.settings, engine.http)
            await model.verify()
            assert (model.context, model.calls_tools, model.calls) == (1024, True, 0)

            chat = Chat("Use the tool.", (*shown_how(), UserTurn("Look up coal.")), 40, tools=(SEARCH,))
            turn = await model.converse(chat)
            assert [(call.name, call.arguments) for call in turn.calls] == [("search", {"query": "coal"})]
            result, pieces = UserTurn(results=(ToolResult(turn.calls[0], "The coal is purple."),)), []
            answer = await model.converse(replace(chat, turns=(*chat.turns, turn, result)), pieces.append)
            assert "purple" in answer.text and len(pieces) > 1 and answer.input_tokens > turn.input_tokens

            prompt = Prompt("Name the city.", {"text": "The city is Oslo."}, reply_tokens=30)
            assert (await model.ask(prompt, City)).reply.city
            with pytest.raises(Overflow):
                await model.converse(Chat("Answer.", (UserTurn("1 " * 800),), 5))

    asyncio.run(use())
