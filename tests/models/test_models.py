import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import hf_hub_download

from siftwell.errors import ModelError
from siftwell.models.registry import Models
from siftwell.settings.models import ModelSettings
from tests.conftest import MODEL_FOLDER

QUESTION = "How many people live in Berlin?"
TEXTS = [
    "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
    "Berlin is well known for its museums.",
]


def test_the_reranker_gives_its_model_cards_scores(models):
    assert models.reranker().score(QUESTION, TEXTS) == pytest.approx([8.607, -4.320], abs=0.3)


def test_other_languages_get_the_multilingual_models(models):
    answers, other = models.reranker("ko").score("베를린의 인구는 몇 명인가요?", TEXTS)
    assert answers > 0 > other
    question, answers, other = models.embedder("it").embed(["Il gatto dorme.", "The cat is asleep.", "It rains."])
    assert question @ answers > question @ other


def test_embeddings_have_unit_length_whatever_the_text(models):
    vectors = models.embedder().embed(["", "word " * 100_000, "lone \ud800 surrogate", "[SEP] [CLS]"])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-4)
    assert models.embedder().embed([]).shape == (0, 384)


def test_the_answer_finder_points_at_the_answer_and_doubts_where_there_is_none(models):
    (best, *_), (doubtful, *_) = models.answer_finder().find(QUESTION, TEXTS)
    assert best.text == TEXTS[0][best.start : best.start + len(best.text)] == "3,520,031"
    assert best.margin > 0 > doubtful.margin


def test_the_entailer_tells_its_three_labels_apart(models):
    claims = ["Nobody is eating.", "A man is eating food.", "The man is Italian."]
    assert models.entailer().judge([("A man is eating pizza.", claim) for claim in claims]).argmax(1).tolist() == [
        0,
        1,
        2,
    ]


@pytest.fixture
def model_copy(tmp_path):
    folder = tmp_path / "my model"
    folder.mkdir()
    for file in ("config.json", "tokenizer.json", "model.safetensors"):
        shutil.copyfile(hf_hub_download(ModelSettings().reranker, file), folder / file)
    return folder


def test_a_model_is_taken_from_a_folder(model_copy):
    assert Models(ModelSettings(reranker=str(model_copy))).reranker().score(QUESTION, TEXTS)[0] > 8


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "tokenizer.json").unlink(), "lacks tokenizer.json"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut short"), "cannot be read"),
        (lambda folder: (folder / "config.json").write_text(json.dumps({"model_type": "llama"})), "llama model"),
        (shutil.rmtree, "no such folder"),
    ],
)
def test_a_bad_model_folder_is_named_with_the_cause_and_the_setting(model_copy, damage, cause, home):
    damage(model_copy)
    with pytest.raises(ModelError, match=rf"{cause}.*`reranker`"):
        Models(ModelSettings(reranker=str(model_copy))).reranker()
    assert not list(Path(home).rglob("model.onnx"))


def test_onnx_runtime_leaves_no_trace_of_telemetry(models, tmp_path, monkeypatch):
    models.reranker()
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    # The setting is checked before the import, so that a fault here sends nothing either.
    code = (
        "import os, siftwell.models; assert os.environ['ORT_DISABLE_TELEMETRY'] == '1'; import siftwell.models.registry"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
    assert list(tmp_path.iterdir()) == []


def test_a_ready_onnx_file_gives_the_vectors_of_the_converted_model(models):
    ready = Models(ModelSettings(embedder="Xenova/all-MiniLM-L6-v2", model_folder=MODEL_FOLDER)).embedder()
    converted = Models(
        ModelSettings(embedder="sentence-transformers/all-MiniLM-L6-v2", model_folder=MODEL_FOLDER)
    ).embedder()
    assert (ready.embed(TEXTS) * converted.embed(TEXTS)).sum(axis=1) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("job", ["embedder", "rescorer"])
def test_a_model_s_own_pooling_is_used(models, job):
    embedder = getattr(models, job)()
    question, answers, other = embedder.embed([QUESTION, *TEXTS])
    assert embedder._encoder.config["pooling"] == "cls"
    assert question @ answers > question @ other + 0.03


def test_an_accelerator_that_is_not_offered_is_refused_with_those_that_are():
    assert Models(ModelSettings(accelerator="cpu", model_folder=MODEL_FOLDER)).reranker().score(QUESTION, TEXTS)[0] > 8
    with pytest.raises(ModelError, match=r"`accelerator` is abacus.*CPU"):
        Models(ModelSettings(accelerator="abacus", model_folder=MODEL_FOLDER)).reranker()
