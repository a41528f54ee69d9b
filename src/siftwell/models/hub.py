"""Finds a model by name or folder, and converts it once."""

import hashlib
import json
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from siftwell.errors import ModelError
from siftwell.models.download import AbsentError, Download
from siftwell.models.tokens import write_pieces
from siftwell.records.events import OnProgress

if TYPE_CHECKING:
    from siftwell.models.graph import Head

_PARTIAL = ".partial"
_GRAPH_VERSION = 3
_WEIGHTS = "model.safetensors"
_READY_GRAPHS = ("onnx/model.onnx", "model.onnx")
_POOLING = "1_Pooling/config.json"  # where sentence-transformers records it
_PROMPTS = "config_sentence_transformers.json"

Fetch = Callable[[str], Path]
"""Gives one of a model's files, or raises `ModelError`."""


def converted(name: str, head: "Head", models_folder: Path, on_progress: OnProgress, proxy: str | None = None) -> Path:
    """A folder with model.onnx, tokenizer.json and config.json. Once it exists, nothing is asked of the hub."""
    local = Path(name).expanduser()
    target = models_folder / _folder_name(name, local, head)
    _clear_abandoned(models_folder)
    if target.is_dir():
        return target
    models_folder.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if not target.is_dir():
            fetch = partial(_local_file, local) if local.is_dir() else Download(name, proxy, on_progress).file
            _convert(fetch, head, target)
            for version in range(1, _GRAPH_VERSION):
                shutil.rmtree(f"{str(target).rpartition('-v')[0]}-v{version}", ignore_errors=True)
    return target


def is_converted(name: str, head: "Head", models_folder: Path) -> bool:
    return (models_folder / _folder_name(name, Path(name).expanduser(), head)).is_dir()


def _folder_name(name: str, local: Path, head: str) -> str:
    weights = next((local / file for file in (_WEIGHTS, *_READY_GRAPHS) if (local / file).is_file()), None)
    identity = f"{local.resolve()} {weights.stat().st_mtime_ns}" if weights else name
    readable = re.sub(r"[^\w.-]", "-", local.name)
    return f"{readable}-{head}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}-v{_GRAPH_VERSION}"


def _local_file(folder: Path, file: str) -> Path:
    if not (folder / file).is_file():
        raise AbsentError(f"the folder lacks {file}")
    return folder / file


def _convert(fetch: Fetch, head: "Head", target: Path) -> None:
    from safetensors import SafetensorError

    from siftwell.models.graph import can_convert, write_graph

    # Made beside the target and then renamed, so that a killed process leaves no half of a model.
    folder = target.with_name(target.name + _PARTIAL)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        config = json.loads(fetch("config.json").read_bytes())
        shutil.copyfile(fetch("tokenizer.json"), folder / "tokenizer.json")
        write_pieces(folder)
        if head == "embedding" and (pooling := _first_of(fetch, _POOLING)):
            config["pooling"] = _pooling_in(json.loads(pooling.read_bytes()))
        if head == "embedding" and (prompts := _first_of(fetch, _PROMPTS)):
            config["prompts"] = json.loads(prompts.read_bytes()).get("prompts") or {}
        # The graph that is built here is the faster one, so a ready one serves only where none can be built.
        weights = _first_of(fetch, _WEIGHTS) if can_convert(config, head) else None
        if not weights and (ready := _first_of(fetch, *_READY_GRAPHS)):
            shutil.copyfile(ready, folder / "model.onnx")
            if apart := _first_of(fetch, *(f"{graph}_data" for graph in _READY_GRAPHS)):  # a large model's weights
                shutil.copyfile(apart, folder / "model.onnx_data")
        else:
            write_graph(weights or fetch(_WEIGHTS), config, head, folder / "model.onnx")
        (folder / "config.json").write_text(json.dumps(config), encoding="utf-8")
        folder.rename(target)
    except (SafetensorError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise ModelError(f"its files cannot be read ({error})") from error
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _pooling_in(saved: dict[str, Any]) -> str:
    """sentence-transformers writes the mode's name; before version 6 it wrote a flag for each mode."""
    flags = [re.fullmatch(r"pooling_mode_(.+?)(_tokens?)?", flag) for flag, is_set in saved.items() if is_set]
    modes = saved.get("pooling_mode") or [flag[1] for flag in flags if flag]
    return modes if isinstance(modes, str) else "+".join(modes)


def _first_of(fetch: Fetch, *files: str) -> Path | None:
    for file in files:
        with suppress(AbsentError):
            return fetch(file)
    return None


def _clear_abandoned(models_folder: Path) -> None:
    """Remove what killed conversions left. A conversion that is still running holds its model's lock."""
    for abandoned in models_folder.glob(f"*{_PARTIAL}"):
        with suppress(OSError), FileLock(abandoned.with_suffix(".lock"), timeout=0):  # a lock's Timeout is an OSError
            shutil.rmtree(abandoned)
