"""All groups as one flat set of names, and where their values come from."""

import os
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import ValidationError

from siftwell.errors import InputError
from siftwell.settings.file import read_settings_file, settings_file
from siftwell.settings.index import IndexSettings
from siftwell.settings.llm import LlmSettings
from siftwell.settings.models import ModelSettings
from siftwell.settings.net import NetSettings
from siftwell.settings.reading import ReadingSettings
from siftwell.settings.research import ResearchSettings
from siftwell.settings.resident import ResidentSettings
from siftwell.settings.search import SearchSettings
from siftwell.settings.server import ServerSettings


class Settings(
    ResearchSettings,
    SearchSettings,
    IndexSettings,
    ReadingSettings,
    ModelSettings,
    LlmSettings,
    NetSettings,
    ServerSettings,
    ResidentSettings,
):
    """Every setting. `max_rounds` is `SIFTWELL_MAX_ROUNDS` in the environment."""


def load_settings(**flags: Any) -> Settings:
    """Layer the flags over the environment and the file. A flag that is None or an empty list was not given."""
    path = settings_file()
    given = {name: value for name, value in flags.items() if value is not None and value not in ([], ())}
    values: dict[str, Any] = {}
    origins: dict[str, str] = {}
    environment = _from_environment()
    for origin, layer in (
        (f"in {path}", _for_the_model(read_settings_file(path), environment | given)),
        ("in the environment", environment),
        ("", given),
    ):
        # Where to search is one choice: `--in notes` must not also send the question to a saved web source.
        if layer.keys() & {"within", "sources"}:
            values.pop("within", None)
            values.pop("sources", None)
        values |= {name: _tidied(name, value) for name, value in layer.items()}
        origins |= dict.fromkeys(layer, origin)
    try:
        settings = Settings(**values)
    except ValidationError as error:
        raise InputError("; ".join(_explain(fault, origins) for fault in error.errors())) from None
    for name, value in settings:
        for item in value if isinstance(value, tuple) else (value,):
            if isinstance(item, Path) and (fault := _fault_of(item)):
                raise InputError(_explain({"type": "path", "loc": [name], "msg": fault}, origins))
    return settings


def _for_the_model(saved: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The address and key that were saved with one model do not serve another provider or server."""
    if ":" not in str(saved.get("llm")):
        return saved
    before, now = (str(layer["llm"]).partition(":")[0].strip().lower() for layer in (saved, saved | dict(given)))
    url = str(saved.get("llm_url", "")).rstrip("/")
    is_same_url = str(given.get("llm_url", url)).rstrip("/") == url
    dropped = ("llm_url", "llm_key") if before != now else () if is_same_url else ("llm_key",)
    return {name: value for name, value in saved.items() if name not in dropped}


def _fault_of(path: Path) -> str | None:
    if "\0" in str(path):
        return "a path cannot hold a NUL"
    try:
        path.expanduser()
    except RuntimeError:
        return f"there is no home folder {path.parts[0]}. For a file of that name, write ./{path}"
    return None


def _from_environment() -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name in Settings.model_fields:
        if text := os.environ.get(f"SIFTWELL_{name.upper()}"):
            values[name] = [part.strip() for part in text.split(",") if part.strip()] if _is_list(name) else text
    return values


def _is_list(name: str) -> bool:
    return name in Settings.model_fields and get_origin(Settings.model_fields[name].annotation) is tuple


def _tidied(name: str, value: Any) -> Any:
    """A lone value where a list is wanted is a list of one, and a choice may be written in any case."""
    if name not in Settings.model_fields:
        return value
    kind = Settings.model_fields[name].annotation
    if not _is_list(name):
        return _chosen(kind, value)
    items = [value] if isinstance(value, str | Path) else value
    return [_chosen(get_args(kind)[0], item) for item in items] if isinstance(items, list | tuple) else value


def _chosen(kind: Any, value: Any) -> Any:
    return value.strip().lower() if get_origin(kind) is Literal and isinstance(value, str) else value


def _explain(fault: Mapping[str, Any], origins: Mapping[str, str]) -> str:
    message = str(fault["msg"]).removeprefix("Value error, ")
    if not fault["loc"]:
        return message
    name = str(fault["loc"][0])
    place = f"`{name}` {origins.get(name, '')}".strip()
    if fault["type"] != "extra_forbidden":
        return f"Bad setting {place}: {message}"
    similar = get_close_matches(name, Settings.model_fields, n=1)
    return f"Unknown setting {place}" + (f": did you mean `{similar[0]}`?" if similar else "")
