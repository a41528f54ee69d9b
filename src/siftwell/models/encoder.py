"""Runs one converted model: each text unpadded, on a thread of its own."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from siftwell.errors import ModelError
from siftwell.models.tokens import Tokens, load_tokenizer
from siftwell.text.safe import printable

Floats = NDArray[np.float32]

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_THREADS = ThreadPoolExecutor(CORES, thread_name_prefix="siftwell-model")
_CHARACTERS_A_TOKEN = 12  # more than any real text has: longer input is cut before it is tokenised
_PROVIDER = "ExecutionProvider"
_SLOWER_FUSED = ["SkipLayerNormFusion"]  # the fused kernel takes five times as long as its two parts


class Encoder:
    def __init__(self, folder: Path, max_tokens: int, accelerator: str | None = None) -> None:
        offered = [name.removesuffix(_PROVIDER) for name in onnxruntime.get_available_providers()]
        chosen = [name for name in offered if accelerator and name.lower() == accelerator.lower()]
        if accelerator and not chosen:
            raise ModelError(f"`accelerator` is {accelerator}, but this ONNX Runtime offers only {', '.join(offered)}")
        providers = [name + _PROVIDER for name in dict.fromkeys((*chosen, "CPU"))]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # lengths vary, and a pattern would be kept for each
        options.enable_cpu_mem_arena = False  # it saves no time, and would keep what the longest text needed
        options.log_severity_level = 3
        try:
            self.config: dict[str, Any] = json.loads((folder / "config.json").read_bytes())
            self._session = onnxruntime.InferenceSession(
                folder / "model.onnx", options, providers, disabled_optimizers=_SLOWER_FUSED
            )
            longest = self.config.get("max_position_embeddings", 512) - 2
            self._tokenize = load_tokenizer(folder, min(max_tokens, longest))
        except Exception as error:  # ONNX Runtime's errors share no narrower class
            raise ModelError(f"its converted copy is damaged; delete {folder} ({error})") from error
        self._inputs = [given.name for given in self._session.get_inputs()]
        outputs = [output.name for output in self._session.get_outputs()]
        self._outputs = ["sentence_embedding"] if "sentence_embedding" in outputs else outputs  # already pooled
        self._max_characters = max_tokens * _CHARACTERS_A_TOKEN

    def encode(self, *texts: str) -> Tokens:
        """One text or a pair."""
        return self._tokenize([printable(text[: self._max_characters]) for text in texts])

    def run(self, encodings: Sequence[Tokens]) -> list[Floats]:
        """For each text, a row for each token that the model's head keeps."""
        return list(_THREADS.map(self._run_one, encodings))

    def _run_one(self, encoding: Tokens) -> Floats:
        ids, types = np.array([encoding.ids], np.int64), np.array([encoding.types], np.int64)
        # The graphs that are built here use the first two names, and Hugging Face's exports the others.
        known = {"ids": ids, "types": types, "input_ids": ids, "token_type_ids": types, "attention_mask": ids * 0 + 1}
        try:
            outputs = self._session.run(self._outputs, {name: known[name] for name in self._inputs})
        except Exception as error:  # a ready ONNX file may want other inputs
            raise ModelError(f"its ONNX graph cannot be run ({error})") from error
        return np.atleast_2d(np.asarray(outputs[0][0], np.float32))
