"""`siftwell setup`, through the command line, and where keys go."""

import stat
import tomllib

import pytest
from typer.testing import CliRunner

import siftwell
from siftwell.cli import app
from siftwell.errors import InputError
from siftwell.llm.trial import audience_of
from siftwell.llm.vendors import VENDORS, endpoint_of
from siftwell.settings.loading import load_settings
from siftwell.sources.base import SourceSpec
from siftwell.sources.registry import open_source
from tests.llm.test_providers import KEY, fails
from tests.support.llm import streamed, whole
from tests.support.server import Server


def ready(provider, key=None):
    def chat(request):
        if key and request.headers.get("authorization") != f"Bearer {key}":
            return fails(provider, 401, "Wrong key")
        if "tools" in request.json():
            return streamed(provider, calls=[("search", {"query": "opening hours"})])
        return whole(provider, '{"ready": true}')

    return chat


def setup(*arguments, typed=""):
    return CliRunner().invoke(app, ["setup", *arguments], input=typed)


def saved(home):
    return tomllib.loads((home / "siftwell.toml").read_text())


def test_it_finds_servers_and_keys_tries_a_model_and_saves_it(server, home, monkeypatch):
    names = [{"name": name} for name in ("qwen3:8b", "tiny:latest", "nomic-embed-text:latest")]
    server.routes |= {"/api/version": {"version": "1"}, "/api/tags": {"models": names}, "/api/chat": ready("ollama")}
    (home / "siftwell.toml").write_text('# mine\nmax_rounds = 2\nLLM = "openai:old"\nllm-key = "old-key"\n')
    with Server({"/v1/models": {"data": [{"id": "a", "owned_by": "llamacpp"}]}}) as other, Server() as no_model:
        monkeypatch.setenv("SIFTWELL_LLM_SERVERS", ",".join(place.url() for place in (server, other, no_model)))
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
        shown = setup(typed="1\n2\ny\n").output
    assert f"1  Ollama at 127.0.0.1:{server.port} (2 models)" in shown and "2  llama.cpp at" in shown
    assert "3  Anthropic (ANTHROPIC_API_KEY is set)" in shown and "embed" not in shown and KEY not in shown
    assert shown.index("work as an agent") < shown.index("on this machine") < shown.index("Use it from now on?")
    assert saved(home) == {"max_rounds": 2, "llm": "ollama:tiny", "llm_url": server.url()}
    assert "# mine" in (home / "siftwell.toml").read_text()
    assert not any("authorization" in request.headers for request in server.requests + other.requests)


def test_a_typed_key_can_be_corrected_and_is_kept_for_its_own_server_alone(server, home):
    listed = {"data": [{"id": f"model-{number}"} for number in range(40)]}
    server.routes |= {"/v1/models": listed, "/v1/chat/completions": ready("openai", KEY)}
    shown = setup(typed=f"9\n{server.url()}\nwrong\nmodel-7\n9\n{server.url()}\n{KEY}\nl-3\n2\ny\ny\n").output
    assert "refused the key" in shown and KEY not in shown
    assert saved(home) == {"llm": "openai:model-30", "llm_url": server.url(), "llm_key": KEY}
    assert stat.S_IMODE((home / "siftwell.toml").stat().st_mode) == 0o600
    assert load_settings(llm="openai:model-1").llm_key
    assert not load_settings(llm_url="http://127.0.0.1:1").llm_key
    elsewhere = load_settings(llm="anthropic:any")
    assert (elsewhere.llm_url, elsewhere.llm_key) == (None, None)
    assert setup("--llm", "off").exit_code == 0 and saved(home) == {"llm": "off"}


def test_an_address_that_was_saved_with_no_model_serves_any(home):
    (home / "siftwell.toml").write_text('llm = "off"\nllm_url = "http://localhost:1"')
    assert load_settings(llm="openai:any").llm_url == "http://localhost:1"


def test_nothing_is_saved_that_failed_or_was_declined(server, home):
    named = ("--llm", "ollama:tiny", "--llm-url", server.url())
    server.routes["/api/chat"] = fails("ollama", 404, "model 'tiny' not found")
    assert "ollama pull tiny" in str(setup(*named).exception)
    server.routes |= {"/api/version": {"version": "1"}, "/api/tags": {"models": [{"name": "tiny"}]}}
    server.routes["/api/chat"] = ready("ollama")
    assert "Nothing was saved" in setup(*named[2:], typed="1\n1\nn\n").output
    assert setup().exit_code == 1 and not (home / "siftwell.toml").exists()
    assert setup(*named).exit_code == 0 and load_settings().llm == "ollama:tiny"


@pytest.mark.parametrize(
    ("llm", "url", "who"),
    [
        ("openai:any", None, "OpenAI will see"),
        ("openai:any", "https://openrouter.ai/api/v1", "OpenRouter, and the company"),
        ("ollama:any", "https://box.example", "Whoever runs box.example will see"),
    ],
)
def test_who_will_see_the_passages_is_named(llm, url, who):
    assert audience_of(endpoint_of(load_settings(llm=llm, llm_url=url, llm_key=KEY))).startswith(who)


@pytest.fixture
def vendors_keys(monkeypatch):
    for name in (*(name for vendor in VENDORS.values() for name in vendor.key_variables), "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, f"secret-{name}")


@pytest.mark.parametrize("provider", sorted(VENDORS.keys() - {"bedrock"}))
def test_no_vendor_s_key_goes_to_another_address(server, vendors_keys, tmp_path, provider):
    (tmp_path / "tea.md").write_text("The kettle stands in the pantry.")
    server.routes["*"] = lambda request: fails(provider, 401 if request.method == "POST" else 404, "Who are you?")
    with pytest.raises(InputError, match=r"wants a key .* Set SIFTWELL_LLM_KEY|ollama signin"):
        siftwell.ask("Where is the kettle?", within=tmp_path, llm=f"{provider}:some/model", llm_url=server.url())
    assert "POST" in {request.method for request in server.requests} and "secret-" not in repr(server.requests)


@pytest.mark.parametrize(
    ("llm", "url", "key"),
    [
        ("openai:any", None, "secret-OPENAI_API_KEY"),
        ("openai:any", "https://eu.api.openai.com/v1", "secret-OPENAI_API_KEY"),
        ("openai:any", "https://api.deepseek.com", "secret-DEEPSEEK_API_KEY"),
        ("openai:any", "http://api.openai.com", ""),
        ("openai:any", "https://api.openai.com.example", ""),
        ("openai:any", "https://api.openai.com@box.example", ""),
        ("ollama:any", None, ""),
        ("ollama:any", "https://ollama.com", "secret-OLLAMA_API_KEY"),
        ("bedrock:any", "https://box.example", ""),
    ],
)
def test_a_vendor_s_key_is_chosen_by_the_address(vendors_keys, llm, url, key):
    assert endpoint_of(load_settings(llm=llm, llm_url=url)).key == key


def test_no_key_crosses_the_network_unencrypted_without_leave():
    settings = {"llm": "openai:any", "llm_url": "http://box.example:8000", "llm_key": KEY}
    with pytest.raises(InputError, match="unencrypted"):
        endpoint_of(load_settings(**settings))
    assert endpoint_of(load_settings(**settings, key_hosts=["Box.example"])).key == KEY


def test_a_source_s_key_goes_to_its_vendor_or_to_a_relay_that_is_trusted(server, monkeypatch):
    def key_for(url, **settings):
        return open_source(SourceSpec("github", url), load_settings(github_token=KEY, **settings), None).key(
            "github_token"
        )

    elsewhere = ("http://api.github.com", "https://box.example")
    assert [key_for(url) for url in (None, "https://api.github.com", server.url(), *elsewhere)] == [KEY] * 3 + [
        None
    ] * 2
    assert key_for("https://box.example", key_hosts=["box.example"]) == KEY
    monkeypatch.setenv("BRAVE_API_KEY", KEY)
    with pytest.raises(InputError, match="SIFTWELL_BRAVE_KEY"):
        siftwell.search("tides", sources=[f"brave={server.url()}"])
    assert not server.requests
