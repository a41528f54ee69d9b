"""The settings file and the home folder. Quick to import, for what is decided before the settings are loaded."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import platformdirs

from siftwell.errors import InputError
from siftwell.text.files import read_text


def home_from_environment() -> Path | None:
    home = os.environ.get("SIFTWELL_HOME")
    return Path(home).expanduser() if home else None


def settings_file() -> Path:
    if named := os.environ.get("SIFTWELL_CONFIG"):
        return Path(named).expanduser()
    return (home_from_environment() or platformdirs.user_config_path("siftwell")) / "siftwell.toml"


def read_settings_file(path: Path) -> dict[str, Any]:
    if not path.exists() and not os.environ.get("SIFTWELL_CONFIG"):
        return {}
    text = read_text(path)
    try:
        return {_plain(name): value for name, value in tomllib.loads(text).items()}
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    except (RecursionError, ValueError):
        advice = "Write each setting as `name = value`."
        raise InputError(f"{path} is nested too deeply, or holds a number that is too long. {advice}") from None


def update_settings_file(path: Path, changes: Mapping[str, str | None]) -> None:
    """None removes a setting. Comments stay. The file may hold keys, so only its owner can read it afterwards."""
    import tempfile

    import tomlkit

    path = path.resolve()  # a link into someone's dotfiles stays a link
    document = tomlkit.parse(read_text(path) if path.exists() else "")
    for written in list(document):
        name = _plain(written)
        if name in changes and (changes[name] is None or written != name):
            del document[written]
    document.update({name: value for name, value in changes.items() if value is not None})
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="", dir=path.parent, delete=False) as draft:
        draft.write(tomlkit.dumps(document))
    Path(draft.name).replace(path)


def _plain(name: str) -> str:
    return name.lower().replace("-", "_")
