import json
import shutil
import subprocess
import sys
import threading
import weakref
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import hf_hub_download

from siftwell.errors import ModelError
from siftwell.models import graph, loaded
from siftwell.models.calibration import Scale, quantiles
from siftwell.models.hub import converted
from siftwell.models.prefixes import prefixes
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


def test_mpnet_gives_the_similarities_that_pytorch_gives():
    named = ModelSettings(embedder="sentence-transformers/all-mpnet-base-v2", model_folder=MODEL_FOLDER)
    other, dog, cat = (
        Models(named)
        .embedder()
        .embed(["The weather is lovely today.", "The dog chased the cat.", "The cat chased the dog."])
    )
    assert [dog @ cat, dog @ other] == pytest.approx([0.976, -0.147], abs=0.04)


def test_a_ready_onnx_file_gives_the_vectors_of_the_converted_model(models):
    ready = Models(ModelSettings(embedder="Xenova/all-MiniLM-L6-v2", model_folder=MODEL_FOLDER)).embedder()
    converted = Models(
        ModelSettings(embedder="sentence-transformers/all-MiniLM-L6-v2", model_folder=MODEL_FOLDER)
    ).embedder()
    assert (ready.embed(TEXTS) * converted.embed(TEXTS)).sum(axis=1) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize(
    ("saved", "pooling"),
    [
        ({"pooling_mode": "cls"}, "cls"),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, "cls"),
        ({"word_embedding_dimension": 384, "pooling_mode_mean_tokens": True}, "mean"),
        ({"pooling_mode_lasttoken": True}, "lasttoken"),
    ],
)
def test_a_model_s_own_pooling_and_prompts_are_read(model_copy, tmp_path, monkeypatch, saved, pooling):
    monkeypatch.setattr(graph, "write_graph", lambda *_: None)
    (model_copy / "1_Pooling").mkdir()
    (model_copy / "1_Pooling/config.json").write_text(json.dumps(saved))
    (model_copy / "config_sentence_transformers.json").write_text(json.dumps({"prompts": {"query": "Q: "}}))
    config = json.loads((converted(str(model_copy), "embedding", tmp_path, print) / "config.json").read_text())
    assert (config["pooling"], prefixes("e5-small", config["prompts"])) == (pooling, ("Q: ", ""))


def test_a_ready_file_is_used_where_the_weights_cannot_be_converted(model_copy, tmp_path):
    (model_copy / "config.json").write_text(json.dumps({"model_type": "modernbert", "hidden_activation": "gelu"}))
    (model_copy / "model.onnx").write_bytes(b"ready")
    assert (converted(str(model_copy), "classes", tmp_path, print) / "model.onnx").read_bytes() == b"ready"


def test_the_shipped_scales_are_those_of_the_default_models(models):
    cosines, logits = models.embedder().cosines_of_pairs(), models.reranker().scores_of_pairs()
    assert Scale(quantiles(cosines), "embedder")(cosines) == pytest.approx(cosines, abs=0.01)
    assert Scale(quantiles(logits), "reranker")(logits) == pytest.approx(logits, abs=0.4)


def test_an_embedder_whose_cosines_are_all_high_is_brought_to_the_common_scale(models):
    texts = [*TEXTS, "Knead the dough for ten minutes."]
    other = Models(ModelSettings(embedder="intfloat/e5-small-v2", model_folder=MODEL_FOLDER)).embedder()
    query, vectors = other.embed_queries([QUESTION])[0], other.embed(texts)
    default = models.embedder().embed(texts) @ models.embedder().embed([QUESTION])[0]
    assert min(vectors @ query) > min(default) + 0.15
    assert other.similarities(query, vectors) == pytest.approx(default, abs=0.1)


def test_an_idle_model_is_let_go_unless_it_is_the_last_in_its_role_or_in_use(monkeypatch):
    monkeypatch.setattr(loaded, "IDLE_SECONDS", 0)
    held = loaded.loaded("held", threading.Event)
    roles = {"idle": None, "held": None, "earlier": "test", "last": "test"}
    alive = {key: weakref.ref(loaded.loaded(key, threading.Event, role)) for key, role in roles.items()}
    loaded.sweep()
    assert [key for key, model in alive.items() if model()] == ["held", "last"]
    assert loaded.loaded("held", threading.Event) is held


def test_an_accelerator_that_is_not_offered_is_refused_with_those_that_are():
    assert Models(ModelSettings(accelerator="cpu", model_folder=MODEL_FOLDER)).reranker().score(QUESTION, TEXTS)[0] > 8
    with pytest.raises(ModelError, match=r"`accelerator` is abacus.*CPU"):
        Models(ModelSettings(accelerator="abacus", model_folder=MODEL_FOLDER)).reranker()
