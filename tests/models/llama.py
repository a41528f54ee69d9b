"""A real llama.cpp server, on a BERT checkpoint that is converted here."""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import gguf
import httpx2
import pytest
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

PROGRAM = os.environ.get("SIFTWELL_TEST_LLAMA_SERVER") or shutil.which("llama-server")


def write_gguf(name, target):
    config = json.loads(Path(hf_hub_download(name, "config.json")).read_bytes())
    vocabulary = json.loads(Path(hf_hub_download(name, "tokenizer.json")).read_bytes())["model"]["vocab"]
    weights = load_file(hf_hub_download(name, "model.safetensors"))
    is_reranker = "classifier.weight" in weights
    writer = gguf.GGUFWriter(target, "bert")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.RANK if is_reranker else gguf.PoolingType.MEAN)
    writer.add_tokenizer_model("bert")
    writer.add_token_type_count(2)
    # WordPiece marks what continues a word, and llama.cpp what begins one.
    tokens = sorted(vocabulary, key=vocabulary.get)
    is_special = [token[0] + token[-1] == "[]" for token in tokens]
    pieces = [token[2:] if token.startswith("##") else "▁" + token for token in tokens]
    writer.add_token_list([[piece, token][flag] for piece, token, flag in zip(pieces, tokens, is_special, strict=True)])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    head = {"pooler.dense": "cls", "classifier": "cls.output"} if is_reranker else {}
    for stored, tensor in weights.items():
        part, _, kind = stored.removeprefix("bert.").rpartition(".")
        if kind in ("weight", "bias") and (is_reranker or part != "pooler.dense"):
            writer.add_tensor(f"{head.get(part) or names.get_name(part)}.{kind}", tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextmanager
def llama_server(name, folder, *options):
    if not PROGRAM:
        pytest.skip("llama-server is not installed")
    write_gguf(name, folder / "model.gguf")
    with serving(folder / "model.gguf", folder, *options) as url:
        yield url


def serving(model, folder, *options):
    port = free_port()
    command = [PROGRAM, "-m", model, "--host", "127.0.0.1", "--port", str(port), "-t", "1", *options]
    return running(command, f"http://127.0.0.1:{port}", "/health", folder / "log")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(command, url, health, log, env=None):
    """In a process group of its own, so that its children end with it."""
    with (
        log.open("wb") as output,
        subprocess.Popen(command, stdout=output, stderr=output, env=env, start_new_session=True) as process,
    ):
        try:
            while not _is_ready(url + health):
                assert process.poll() is None, log.read_text()
                time.sleep(0.05)
            yield url
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def _is_ready(url):
    with suppress(httpx2.TransportError):
        return httpx2.get(url, trust_env=False).is_success
    return False
