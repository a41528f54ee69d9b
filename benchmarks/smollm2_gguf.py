"""Writes a SmolLM2 model as an 8-bit GGUF file for llama.cpp and Ollama, without PyTorch.

python benchmarks/smollm2_gguf.py TARGET.gguf [135M|360M|1.7B]
"""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401 - teaches NumPy bfloat16
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file


def fetched(size, name):
    return Path(hf_hub_download(f"HuggingFaceTB/SmolLM2-{size}-Instruct", name))


def add_shape(writer, config):
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])


def add_tokenizer(writer, config, size):
    tokenizer = json.loads(fetched(size, "tokenizer.json").read_bytes())
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    special = {token["id"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    kinds = gguf.TokenType
    writer.add_token_types([int(kinds.CONTROL if at in special else kinds.NORMAL) for at in range(len(vocabulary))])
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(json.loads(fetched(size, "tokenizer_config.json").read_bytes())["chat_template"])


def add_weights(writer, config, size):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    eight_bits = gguf.GGMLQuantizationType.Q8_0
    for stored, weights in load_file(fetched(size, "model.safetensors")).items():
        weights = weights.astype(np.float32)
        if heads := rotated.get(stored.split(".")[-2]):  # llama.cpp rotates neighbouring pairs, not the two halves
            weights = weights.reshape(heads, 2, len(weights) // heads // 2, -1).swapaxes(1, 2).reshape(weights.shape)
        name = names.get_name(stored, try_suffixes=(".weight",))
        if weights.ndim == 1:
            writer.add_tensor(name, weights)
        else:
            writer.add_tensor(name, gguf.quants.quantize(weights, eight_bits), raw_dtype=eight_bits)


def write_gguf(target, size="1.7B"):
    writer, config = gguf.GGUFWriter(target, "llama"), json.loads(fetched(size, "config.json").read_bytes())
    writer.add_name(f"SmolLM2-{size}-Instruct")
    add_shape(writer, config)
    add_tokenizer(writer, config, size)
    add_weights(writer, config, size)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    write_gguf(*sys.argv[1:])
