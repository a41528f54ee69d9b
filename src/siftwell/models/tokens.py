"""Text to token ids. A unigram vocabulary runs on SentencePiece, in a fifth of the memory that `tokenizers` takes."""

import base64
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

_PIECES, _TEMPLATES = "pieces.model", "templates.json"


class Tokens(NamedTuple):
    ids: list[int]
    types: list[int]


Tokenize = Callable[[Sequence[str]], Tokens]
"""Of one text or a pair. "[SEP]" in a page is text, not the separator."""


def load_tokenizer(folder: Path, max_tokens: int) -> Tokenize:
    return _unigram(folder, max_tokens) if (folder / _PIECES).exists() else _any_kind(folder, max_tokens)


def _any_kind(folder: Path, max_tokens: int) -> Tokenize:
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
    tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=max_tokens)
    compiled = tokenizer.compile()

    def tokenize(texts: Sequence[str]) -> Tokens:
        encoding = compiled.encode(list(texts) if len(texts) > 1 else texts[0], encode_special_tokens=True)
        return Tokens(encoding.ids, encoding.type_ids)

    return tokenize


def _unigram(folder: Path, max_tokens: int) -> Tokenize:
    from sentencepiece import SentencePieceProcessor

    pieces = SentencePieceProcessor(model_proto=(folder / _PIECES).read_bytes())
    templates = json.loads((folder / _TEMPLATES).read_bytes())

    def tokenize(texts: Sequence[str]) -> Tokens:
        template, parts = templates["pair" if len(texts) > 1 else "single"], [pieces.encode(text) for text in texts]
        room = max_tokens - sum("SpecialToken" in slot for slot in template)
        for part in sorted(parts, key=len):  # the longer text is cut first
            del part[max(room // len(parts), room - sum(len(other) for other in parts if other is not part)) :]
        tokens = Tokens([], [])
        for slot in template:
            ((kind, what),) = slot.items()
            ids = (
                parts["AB".index(what["id"])] if kind == "Sequence" else templates["special_tokens"][what["id"]]["ids"]
            )
            tokens.ids.extend(ids)
            tokens.types.extend([what["type_id"]] * len(ids))
        return tokens

    return tokenize


def write_pieces(folder: Path) -> None:
    """Turns `tokenizer.json` back into the SentencePiece model that it was made from, if it was."""
    from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined, unused-ignore]

    saved: dict[str, Any] = json.loads((folder / "tokenizer.json").read_bytes())
    normalizer, templates, model = saved.get("normalizer") or {}, saved.get("post_processor") or {}, saved["model"]
    steps = {step.get("type"): step for step in normalizer.get("normalizers", [normalizer])}
    is_plain = steps.keys() - {"Strip", "Replace"} == {"Precompiled"} and not model.get("byte_fallback")
    if not (is_plain and model.get("type") == "Unigram" and templates.get("type") == "TemplateProcessing"):
        return
    proto, kinds = ModelProto(), ModelProto.SentencePiece
    proto.normalizer_spec.precompiled_charsmap = base64.b64decode(steps["Precompiled"]["precompiled_charsmap"])
    special = {token["id"]: kinds.CONTROL for token in saved["added_tokens"]} | {model["unk_id"]: kinds.UNKNOWN}
    for index, (piece, score) in enumerate(model["vocab"]):
        proto.pieces.add(piece=piece, score=score, type=special.get(index, kinds.NORMAL))
    (folder / _TEMPLATES).write_text(json.dumps(templates), encoding="utf-8")
    (folder / _PIECES).write_bytes(proto.SerializeToString())
