import os
import shutil
import subprocess

import numpy as np
import pytest

import siftwell
from siftwell.models.registry import Models
from siftwell.settings.models import ModelSettings
from tests.conftest import MODEL_FOLDER
from tests.models.llama import free_port, llama_server, running, write_gguf
from tests.models.test_models import QUESTION, TEXTS
from tests.support.town import write_notes

OLLAMA = os.environ.get("SIFTWELL_TEST_OLLAMA") or shutil.which("ollama")
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
UNRELATED = "Knead the dough for ten minutes."
TOO_MANY_TOKENS = TEXTS[0] + " 1,2;" * 400


@pytest.fixture(scope="module")
def llama_cpp(tmp_path_factory):
    folder = tmp_path_factory.mktemp
    with (
        llama_server(EMBEDDER, folder("embedder"), "--embeddings") as embedder,
        llama_server(ModelSettings().reranker, folder("reranker"), "--reranking", "--api-key", "k3y") as reranker,
    ):
        yield {
            "embedder": "llamacpp:minilm",
            "embedder_url": f"{embedder}/v1",
            "reranker": "llamacpp:marco",
            "reranker_url": reranker,
            "reranker_key": "k3y",
            "model_folder": MODEL_FOLDER,
        }


@pytest.fixture
def ollama(tmp_path):
    if not OLLAMA:
        pytest.skip("ollama is not installed")
    host = f"127.0.0.1:{free_port()}"
    env = {"OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1", "HOME": str(tmp_path)}
    write_gguf(EMBEDDER, tmp_path / "model.gguf")
    (tmp_path / "Modelfile").write_text("FROM model.gguf\nPARAMETER num_thread 1")
    with running([OLLAMA, "serve"], f"http://{host}", "/api/version", tmp_path / "log", env) as url:
        subprocess.run([OLLAMA, "create", "minilm"], cwd=tmp_path, env=env, check=True, capture_output=True)
        yield {"embedder": "ollama:minilm", "embedder_url": url, "model_folder": MODEL_FOLDER}


@pytest.mark.parametrize("server", ["llama_cpp", "ollama"])
def test_vectors_and_similarities_are_those_of_the_same_model_in_this_process(request, server):
    served = Models(ModelSettings(**request.getfixturevalue(server))).embedder()
    here = Models(ModelSettings(embedder=EMBEDDER, model_folder=MODEL_FOLDER)).embedder()
    assert (served.embed(TEXTS) * here.embed(TEXTS)).sum(axis=1) == pytest.approx(1, abs=0.03)
    found = [model.similarities(model.embed_queries([QUESTION])[0], model.embed(TEXTS)) for model in (served, here)]
    assert found[0] == pytest.approx(found[1], abs=0.03)
    assert np.linalg.norm(served.embed(["", TOO_MANY_TOKENS, "lone \ud800"]), axis=1) == pytest.approx(1, abs=1e-4)


def test_its_scores_are_on_the_common_scale_even_for_a_text_that_it_refuses_as_too_long(llama_cpp):
    reranker = Models(ModelSettings(**llama_cpp)).reranker()
    unrelated, answers, other, long = reranker.score(QUESTION, [UNRELATED, *TEXTS, TOO_MANY_TOKENS])
    assert answers > 0 > other and unrelated < -9 and -13 <= long <= 13


def test_a_question_is_answered_with_both(llama_cpp, tmp_path):
    report = siftwell.ask("How long is the Harlow Viaduct?", within=write_notes(tmp_path / "notes"), **llama_cpp)
    assert "412 metres" in siftwell.render(report, "text")
    assert not report.problems
