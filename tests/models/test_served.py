"""Each provider's form of request and reply, from a stand-in that has the default models behind it."""

import functools

import httpx2
import numpy as np
import pytest

import siftwell
from siftwell.errors import InputError, ModelError
from siftwell.models import served
from siftwell.models.registry import Models
from siftwell.settings.loading import load_settings
from tests.models.test_models import QUESTION, TEXTS
from tests.support.server import Response, Server
from tests.support.town import write_notes

VIADUCT = "How long is the Harlow Viaduct?"


def indexed(field, values):
    return [{"index": index, field: value} for index, value in enumerate(values)][::-1]


@pytest.fixture(scope="module")
def routes(models):
    vector = functools.cache(lambda text: (3 * models.embedder().embed([text])[0]).tolist())
    logit = functools.cache(lambda query, text: float(models.reranker().score(query, [text])[0]))

    def vectors(request, field):
        return [vector(text) for text in request.json()[field]]

    def logits(request, field):
        return np.array([logit(request.json()["query"], text) for text in request.json()[field]])

    def ranked(request):
        return indexed("relevance_score", (1 / (1 + np.exp(-logits(request, "documents") / 3 - 1))).tolist())

    return {
        "/api/embed": lambda request: {"embeddings": vectors(request, "input")},
        "/embed": lambda request: vectors(request, "inputs"),
        "/v1/embeddings": lambda request: {"data": indexed("embedding", vectors(request, "input"))},
        "/v2/embed": lambda request: {"embeddings": {"float": vectors(request, "texts")}},
        "/rerank": lambda request: indexed("score", (logits(request, "texts") / 4 + 5).tolist()),
        "/v1/rerank": lambda request: {"data" if "voyage" in request.json()["model"] else "results": ranked(request)},
        "/v2/rerank": lambda request: {"results": ranked(request)},
    }


@pytest.fixture
def server(routes):
    with Server(routes) as server:
        yield server


@pytest.fixture
def chosen(server, tmp_path):
    def choose(job, name, **more):
        settings = {job: name, f"{job}_url": server.url(), "model_folder": tmp_path} | more
        return getattr(Models(load_settings(**settings)), job)()

    return choose


@pytest.mark.parametrize("provider", ["ollama", "llamacpp", "tei", "openai", "cohere", "jina", "voyage"])
def test_every_provider_embeds(chosen, server, models, provider):
    texts = TEXTS * 20
    assert chosen("embedder", f"{provider}:m").embed(texts) == pytest.approx(models.embedder().embed(texts), abs=1e-5)
    assert all(
        len(value) <= 32 for request in server.requests for value in request.json().values() if value is not True
    )


@pytest.mark.parametrize("provider", ["llamacpp", "tei", "openai", "cohere", "jina", "voyage"])
def test_probabilities_and_shifted_logits_come_back_to_the_common_scale(chosen, models, provider):
    scores = chosen("reranker", f"{provider}:{provider}-1").score(QUESTION, TEXTS)
    assert scores == pytest.approx(models.reranker().score(QUESTION, TEXTS), abs=0.3)


@pytest.mark.parametrize(
    ("name", "settings", "query", "passage"),
    [
        ("ollama:nomic-embed-text:latest", {}, '"search_query: q"', '"search_document: p"'),
        ("tei:intfloat/multilingual-e5-large", {"query_prefix": "Q "}, '"Q q"', '"passage: p"'),
        ("cohere:embed-v4.0", {}, '"search_query"', '"search_document"'),
        ("voyage:voyage-4", {}, '"query"', '"document"'),
    ],
)
def test_a_query_is_told_from_a_passage(chosen, server, name, settings, query, passage):
    embedder = chosen("embedder", name, **settings)
    embedder.embed_queries(["q"]), embedder.embed(["p"])
    assert query in server.requests[-2].body.decode() and passage in server.requests[-1].body.decode()


def test_a_model_is_calibrated_once_and_again_if_another_takes_its_name(chosen, server, routes):
    first = chosen("embedder", "tei:m").identity
    server.requests.clear()
    assert chosen("embedder", "tei:m").identity == first and len(server.requests) == 2
    server.routes["/embed"] = lambda request: [vector[::-1] for vector in routes["/embed"](request)]
    assert chosen("embedder", "tei:m").identity != first


def test_a_folder_is_embedded_again_if_another_model_takes_the_name(server, routes, tmp_path):
    settings = {"within": write_notes(tmp_path / "notes"), "embedder": "tei:swapped", "embedder_url": server.url()}
    siftwell.search(VIADUCT, **settings)
    server.routes["/embed"] = lambda request: [vector[::-1] for vector in routes["/embed"](request)]
    server.requests.clear()
    siftwell.search(VIADUCT, **settings)
    assert any(b"412 metres" in request.body for request in server.requests)


def test_a_vendor_s_key_goes_to_that_vendor_alone(chosen, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-vendor")
    chosen("embedder", "openai:m")
    assert not any("authorization" in request.headers for request in server.requests)
    sent = []
    transport = httpx2.MockTransport(lambda request: sent.append(request) or httpx2.Response(401, text="sk-ven***"))
    monkeypatch.setattr(served, "_client", lambda proxy: httpx2.Client(transport=transport))
    for url in (None, "http://api.openai.com", "https://api.openai.com.example", "https://api.openai.com:8443"):
        with pytest.raises(ModelError, match=r"HTTP 401 Unauthorized\.$"):
            chosen("embedder", "openai:m", embedder_url=url)
    assert str(sent[0].url) == "https://api.openai.com/v1/embeddings"
    assert [request.headers.get("authorization") for request in sent] == ["Bearer sk-vendor", None, None, None]
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(ModelError, match="set OPENAI_API_KEY"):
        chosen("embedder", "openai:m", embedder_url=None)


def test_a_busy_server_is_asked_again(chosen, server, routes):
    refusals = [Response("", 429, {"Retry-After": "0"})] * 2
    server.routes["/embed"] = lambda request: refusals.pop() if refusals else routes["/embed"](request)
    assert chosen("embedder", "tei:m").dimensions == 384


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Response({"error": "no model for s3cret"}, 404), "HTTP 404.*no model for"),
        (Response("", 307, {"Location": "/elsewhere"}), "HTTP 307"),
        ("<p>Sign in</p>", "not in the form"),
        ([], "a number or vector for each"),
        (b"[[NaN]]", "a number or vector for each"),
        ([[0, 0]], "empty vector"),
        (lambda request: [[1, 2]] * len(request.json()["inputs"]), "does not tell answers"),
    ],
)
def test_a_bad_reply_is_named_with_its_server_and_never_with_the_key(chosen, server, reply, cause):
    server.routes["/embed"] = reply
    with pytest.raises(ModelError, match=rf"`embedder` tei:m at 127.0.0.1:{server.port} failed: .*{cause}") as raised:
        chosen("embedder", "tei:m", embedder_key="s3cret")
    assert "s3cret" not in str(raised.value) and set(server.paths) == {"/embed"}


@pytest.mark.parametrize(("job", "path"), [("embedder", "/embed"), ("reranker", "/rerank")])
def test_a_server_that_fails_midway_is_asked_once_and_shows_in_the_report(server, routes, tmp_path, job, path):
    server.routes[path] = lambda request: (
        Response("no memory", 500) if b"412" in request.body else routes[path](request)
    )
    settings = {"within": write_notes(tmp_path / "notes"), job: "tei:m", f"{job}_url": server.url()}
    text = " ".join(siftwell.render(siftwell.ask(VIADUCT, **settings), "text").split())
    assert "412 metres" in text and f"`{job}` tei:m" in text and "no memory" in text
    assert sum(b"412" in request.body for request in server.requests) == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"embedder": "olama:m"}, "PROVIDER:MODEL with ollama"),
        ({"reranker": "Ollama:m"}, "cannot rerank"),
        ({"embedder": "llamacpp:m"}, "Set `embedder_url`"),
        ({"embedder_url": "http://127.0.0.1:1"}, "as PROVIDER:MODEL"),
        ({"embedder": "cohere:m", "multilingual_embedder": "jina:m", "embedder_key": "k"}, "one provider"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        load_settings(**settings)
