"""Turns a BERT, RoBERTa, XLM-R, MPNet, DeBERTa-v3 or ModernBERT checkpoint into 8-bit ONNX, with no PyTorch."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from siftwell.errors import ModelError

Head = Literal["embedding", "classes"]

_FAMILIES = {
    "bert": "bert.",
    "roberta": "roberta.",
    "xlm-roberta": "roberta.",
    "mpnet": "mpnet.",
    "deberta-v2": "deberta.",
    "modernbert": "model.",
}
# Weights keep to seven bits: with eight, processors that lack VNNI overflow and give other scores.
_WEIGHT_RANGE = 63
_BLOCK = 128  # weights, and activations, that share a scale in a blockwise product
_TABLE_ROWS_AT_ONCE = 16384
_MAPPED_FROM = 1 << 16  # bytes
_LONGEST = 512  # tokens
_MODERN_BIASES = ("attention_bias", "mlp_bias", "norm_bias")


def can_convert(config: Mapping[str, Any], head: Head) -> bool:
    family = config.get("model_type")
    if family == "modernbert" and (head != "embedding" or any(map(config.get, _MODERN_BIASES))):
        return False
    if family == "deberta-v2" and (not config.get("share_att_key") or config.get("conv_kernel_size")):
        return False  # older than v3
    is_plain = config.get("position_embedding_type", "absolute") == "absolute" or family == "modernbert"
    return family in _FAMILIES and is_plain and config.get("hidden_activation", config.get("hidden_act")) == "gelu"


def write_graph(weights_file: Path, config: Mapping[str, Any], head: Head, target: Path) -> None:
    """The graph takes one unpadded text, as `ids` and `types`, and gives one array."""
    family = config.get("model_type")
    if not can_convert(config, head):
        known = "BERT, RoBERTa, XLM-R, MPNet and DeBERTa-v3 models and ModernBERT embedders"
        raise ModelError(f"it is a {family} model with no ONNX file, and only plain {known} can be converted")
    with safe_open(weights_file, framework="numpy") as weights:
        special = {"mpnet": _MpnetGraph, "deberta-v2": _DebertaGraph, "modernbert": _ModernGraph}
        graph = special.get(str(family), _Graph)(weights, config)
        hidden = graph.embed()
        layers = config["num_hidden_layers"]
        # Where only the first token is read, the last layer can skip the others.
        reads_first = head == "classes" or (head == "embedding" and config.get("pooling") == "cls")
        for number in range(layers):
            hidden = graph.layer(hidden, number, reads_first and number == layers - 1)
        # Weights in a file of their own are mapped, not read: of the table of words, only the rows in use take memory.
        model = graph.finish(graph.head(hidden, head))
        onnx.save(model, target, save_as_external_data=True, location="weights", size_threshold=_MAPPED_FROM)


class _Graph:
    attention_bias: tuple[str, ...] = ()  # the inputs of MultiHeadAttention after its values

    def __init__(self, weights: Any, config: Mapping[str, Any]) -> None:
        self.weights = weights
        self.config = config
        prefix = _FAMILIES[config["model_type"]]
        self.stored_names = {name.removeprefix(prefix): name for name in weights.keys()}  # noqa: SIM118 (no dict)
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def embed(self) -> str:
        positions = self.tensor("embeddings.position_embeddings.weight")
        if self.config["model_type"] != "bert":
            positions = positions[self.config["pad_token_id"] + 1 :]  # RoBERTa counts from after its padding id
        length = self.node("Shape", "ids", start=1)
        placed = self.node("Slice", self.constant(positions), self.constant(np.array([0])), length)
        return self.add_and_norm(self.word_vectors(), self.with_types(placed), "embeddings.")

    def with_types(self, placed: str) -> str:
        kinds = self.tensor("embeddings.token_type_embeddings.weight")
        typed = self.node("Gather", self.constant(kinds), "types") if len(kinds) > 1 else self.constant(kinds)
        return self.node("Add", placed, typed)

    def word_vectors(self, name: str = "embeddings.word_embeddings.weight") -> str:
        """A multilingual table is most of its model, so it too is kept in 8 bits, and converted in slices."""
        stored = self.weights.get_slice(self.stored_name(name))
        rows, width = stored.get_shape()
        table, scales = np.empty((rows, width), np.int8), np.empty((rows, 1), np.float32)
        for start in range(0, rows, _TABLE_ROWS_AT_ONCE):
            part = slice(start, min(rows, start + _TABLE_ROWS_AT_ONCE))
            table[part], scales[part] = _quantise_rows(stored[part].astype(np.float32), 127)
        vectors = self.node("Cast", self.node("Gather", self.constant(table), "ids"), to=TensorProto.FLOAT)
        return self.node("Mul", vectors, self.node("Gather", self.constant(scales), "ids"))

    def layer(self, hidden: str, number: int, first_token_only: bool) -> str:
        name = f"encoder.layer.{number}."
        kept = self.first_token(hidden) if first_token_only else hidden
        attended = self.attend(kept, hidden, name + "attention.self.")
        mixed = self.add_and_norm(
            self.dense(attended, name + "attention.output.dense"), kept, name + "attention.output."
        )
        widened = self.node("com.microsoft.Gelu", self.dense(mixed, name + "intermediate.dense"))
        return self.add_and_norm(self.dense(widened, name + "output.dense"), mixed, name + "output.")

    def attend(self, kept: str, hidden: str, name: str) -> str:
        query = self.dense(kept, name + "query")
        key, value = self.dense(hidden, name + "key"), self.dense(hidden, name + "value")
        heads = self.config["num_attention_heads"]
        return self.node("com.microsoft.MultiHeadAttention", query, key, value, *self.attention_bias, num_heads=heads)

    def head(self, hidden: str, head: Head) -> str:
        if head == "embedding":
            return self.node("Identity", hidden)
        pooler, classifier = ("pooler.dense", "classifier")
        if self.config["model_type"] != "bert":
            pooler, classifier = ("classifier.dense", "classifier.out_proj")
        return self.exact_dense(self.node("Tanh", self.exact_dense(hidden, pooler)), classifier)

    def for_token_pairs(self, table: NDArray[Any]) -> str:
        """The table, with its last two axes cut to the text's length."""
        length = self.node("Shape", "ids", start=1)
        corners = self.constant(np.array([0, 0])), self.node("Concat", length, length, axis=0)
        return self.node("Slice", self.constant(table), *corners, self.constant(np.arange(table.ndim)[-2:]))

    def first_token(self, hidden: str) -> str:
        return self.node("Gather", hidden, self.constant(np.array([0])), axis=1)

    def dense(self, value: str, name: str) -> str:
        matrix, scales = _quantise_rows(self.tensor(name + ".weight"), _WEIGHT_RANGE)
        parameters = (self.constant(matrix.T), self.constant(scales[:, 0]), "", self.stored(name + ".bias"))
        return self.node("com.microsoft.DynamicQuantizeMatMul", value, *parameters)

    def blockwise_dense(self, value: str, name: str) -> str:
        """Slower, for where a few activations dwarf the rest, so that one scale cannot serve a whole text."""
        weights = self.tensor(name + ".weight")
        rows, width = weights.shape
        block = math.gcd(width, _BLOCK)
        blocks, scales = _quantise_rows(weights.reshape(-1, block), 127)
        unsigned = (blocks.astype(np.int16) + 128).astype(np.uint8).reshape(rows, -1, block)
        parameters = self.constant(unsigned), self.constant(scales.reshape(rows, -1))
        shape = {"K": width, "N": rows, "bits": 8, "block_size": block}
        product = self.node("com.microsoft.MatMulNBits", value, *parameters, **shape, accuracy_level=4)  # 8-bit sums
        return self.node("Add", product, self.stored(name + ".bias"))

    def exact_dense(self, value: str, name: str) -> str:
        product = self.node("MatMul", value, self.constant(self.tensor(name + ".weight").T))
        return self.node("Add", product, self.stored(name + ".bias"))

    def add_and_norm(self, value: str, skipped: str, name: str) -> str:
        scale, bias = self.stored(name + "LayerNorm.weight"), self.stored(name + "LayerNorm.bias")
        epsilon = float(self.config["layer_norm_eps"])
        return self.node("LayerNormalization", self.node("Add", value, skipped), scale, bias, epsilon=epsilon)

    def stored_name(self, name: str) -> str:
        if name not in self.stored_names:
            raise ModelError(f"it has no weights named {name}, so it was made for another job")
        return str(self.stored_names[name])

    def tensor(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self.weights.get_tensor(self.stored_name(name)), dtype=np.float32)

    def stored(self, name: str) -> str:
        return self.constant(self.tensor(name))

    def constant(self, values: NDArray[Any]) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(values), name))
        return name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        domain, _, kind = operator.rpartition(".")
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], domain=domain, **attributes))
        return output

    def finish(self, output: str) -> onnx.ModelProto:
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in ("ids", "types")]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self.nodes, "encoder", inputs, outputs, self.constants)
        operator_sets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=operator_sets, ir_version=9)


class _MpnetGraph(_Graph):
    """RoBERTa under other names, without types, and with one bias on attention for how far apart two tokens are."""

    def with_types(self, placed: str) -> str:
        return placed

    def embed(self) -> str:
        offsets = np.arange(_LONGEST)[None, :] - np.arange(_LONGEST)[:, None]
        # Each way, eight near offsets have a bucket each, and those up to 128 share eight on a logarithmic scale.
        far = 8 + (2 * np.log2(np.maximum(np.abs(offsets / 8), 1.0))).astype(np.int32)
        buckets = np.minimum(np.abs(offsets), far.clip(max=15)) + 16 * (offsets > 0)
        places = self.for_token_pairs(buckets.astype(np.int32))
        by_head = self.constant(self.tensor("encoder.relative_attention_bias.weight").T[None])
        self.attention_bias = ("", "", self.node("Gather", by_head, places, axis=2))
        return super().embed()

    def layer(self, hidden: str, number: int, first_token_only: bool) -> str:
        hidden = super().layer(hidden, number, first_token_only=False)
        return self.first_token(hidden) if first_token_only else hidden

    def dense(self, value: str, name: str) -> str:
        has_outliers = name.endswith("output.dense") and "attention" not in name
        return self.blockwise_dense(value, name) if has_outliers else super().dense(value, name)

    def stored_name(self, name: str) -> str:
        name = re.sub(r"self\.(?=(.))(?:query|key|value)", r"attn.\1", name)
        name = name.replace("attention.output.dense", "attention.attn.o").replace("attention.output.", "attention.")
        return super().stored_name(name)


class _DebertaGraph(_Graph):
    """DeBERTa-v3 has no position embeddings: each layer adds scores for how far apart two tokens are."""

    def embed(self) -> str:
        buckets, longest = self.config["position_buckets"], self.config["max_position_embeddings"]
        offsets, near = np.arange(longest)[:, None] - np.arange(longest)[None, :], buckets // 2
        # Near offsets have a bucket each; far ones share buckets on a logarithmic scale.
        far = np.ceil(np.log(np.maximum(np.abs(offsets), near) / near) / np.log((longest - 1) / near) * (near - 1))
        table = np.where(np.abs(offsets) <= near, offsets, np.sign(offsets) * (far + near)) + buckets
        places = self.for_token_pairs(table.clip(0, 2 * buckets - 1).astype(np.int32))
        each_head = self.constant(np.array([1, self.config["num_attention_heads"], 1, 1]))
        self.places = [
            self.node("Expand", positions, each_head) for positions in (places, self.node("Transpose", places))
        ]
        epsilon = float(self.config["layer_norm_eps"])
        raw = self.tensor("encoder.rel_embeddings.weight")
        normal = (raw - raw.mean(axis=1, keepdims=True)) / np.sqrt(raw.var(axis=1, keepdims=True) + epsilon)
        self.distances = normal * self.tensor("encoder.LayerNorm.weight") + self.tensor("encoder.LayerNorm.bias")
        norm = self.stored("embeddings.LayerNorm.weight"), self.stored("embeddings.LayerNorm.bias")
        return self.node("LayerNormalization", self.word_vectors(), *norm, epsilon=epsilon)

    def attend(self, kept: str, hidden: str, name: str) -> str:
        heads = self.config["num_attention_heads"]
        scale = (3 * self.config["hidden_size"] / heads) ** -0.5
        query, key, value = (self.dense(hidden, f"{name}{part}_proj") for part in ("query", "key", "value"))

        def against_distances(tokens: str, projection: str, places: str) -> str:
            projected = self.distances @ self.tensor(projection + ".weight").T + self.tensor(projection + ".bias")
            by_head = (scale * projected).reshape(len(projected), heads, -1).transpose(1, 2, 0).astype(np.float32)
            split = self.node("Reshape", tokens, self.constant(np.array([1, 0, heads, -1])))
            scores = self.node("MatMul", self.node("Transpose", split, perm=[0, 2, 1, 3]), self.constant(by_head))
            return self.node("GatherElements", scores, places, axis=3)

        from_queries = against_distances(query, name + "key_proj", self.places[0])
        from_keys = against_distances(key, name + "query_proj", self.places[1])
        bias = self.node("Add", from_queries, self.node("Transpose", from_keys, perm=[0, 1, 3, 2]))
        inputs = (query, key, value, "", "", bias)
        attended = self.node("com.microsoft.MultiHeadAttention", *inputs, num_heads=heads, scale=scale)
        return attended if kept == hidden else self.first_token(attended)

    def dense(self, value: str, name: str) -> str:
        return self.blockwise_dense(value, name)  # or it overlooks negations

    def head(self, hidden: str, head: Head) -> str:
        if head != "classes":
            return super().head(hidden, head)
        return self.exact_dense(self.node("com.microsoft.Gelu", self.exact_dense(hidden, "pooler.dense")), "classifier")


class _ModernGraph(_Graph):
    """ModernBERT: rotary positions, a window on most layers, norms before each part, and a gated feed-forward."""

    def embed(self) -> str:
        offsets = np.abs(np.arange(_LONGEST)[:, None] - np.arange(_LONGEST)[None, :])
        window = np.where(offsets <= self.config["local_attention"] // 2, 0, -1e4).astype(np.float32)[None, None]
        self.window = self.for_token_pairs(window)
        return self.norm(self.word_vectors("embeddings.tok_embeddings.weight"), "embeddings.norm")

    def layer(self, hidden: str, number: int, first_token_only: bool) -> str:
        name, kinds = f"layers.{number}.", self.config.get("layer_types")
        is_global = (
            kinds[number] == "full_attention" if kinds else not number % self.config["global_attn_every_n_layers"]
        )
        normed = self.norm(hidden, name + "attn_norm") if number else hidden
        query, key, value = (self.product(normed, part) for part in np.split(self.tensor(name + "attn.Wqkv.weight"), 3))
        if rope := self.config.get("rope_parameters"):  # as transformers 5 writes it
            theta = rope["full_attention" if is_global else "sliding_attention"]["rope_theta"]
        else:
            theta = self.config["global_rope_theta" if is_global else "local_rope_theta"]
        inputs = (self.rotated(query, theta), self.rotated(key, theta), value)
        bias = () if is_global else ("", "", self.window)
        heads = self.config["num_attention_heads"]
        attended = self.node("com.microsoft.MultiHeadAttention", *inputs, *bias, num_heads=heads)
        if first_token_only:
            hidden, attended = self.first_token(hidden), self.first_token(attended)
        hidden = self.node("Add", hidden, self.product(attended, self.tensor(name + "attn.Wo.weight")))
        normed = self.norm(hidden, name + "mlp_norm")
        widened, gate = (self.product(normed, part) for part in np.split(self.tensor(name + "mlp.Wi.weight"), 2))
        gated = self.node("Mul", self.node("com.microsoft.Gelu", widened), gate)
        return self.node("Add", hidden, self.product(gated, self.tensor(name + "mlp.Wo.weight")))

    def head(self, hidden: str, head: Head) -> str:
        return super().head(self.norm(hidden, "final_norm"), head)

    def rotated(self, value: str, theta: float) -> str:
        width = self.config["hidden_size"] // self.config["num_attention_heads"]
        angles = np.outer(np.arange(_LONGEST), theta ** -(np.arange(0, width, 2) / width)).astype(np.float32)
        tables = self.constant(np.cos(angles)), self.constant(np.sin(angles))
        return self.node("com.microsoft.RotaryEmbedding", value, self.constant(np.array([0])), *tables)

    def norm(self, value: str, name: str) -> str:
        return self.node("LayerNormalization", value, self.stored(name + ".weight"), epsilon=self.config["norm_eps"])

    def product(self, value: str, weights: NDArray[np.float32]) -> str:
        matrix, scales = _quantise_rows(weights, _WEIGHT_RANGE)
        return self.node(
            "com.microsoft.DynamicQuantizeMatMul", value, self.constant(matrix.T), self.constant(scales[:, 0])
        )


def _quantise_rows(matrix: NDArray[np.float32], limit: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    scales = np.maximum(np.abs(matrix).max(axis=1, keepdims=True), 1e-12) / limit
    return np.rint(matrix / scales).astype(np.int8), scales.astype(np.float32)
