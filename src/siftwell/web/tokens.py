"""The token that every call to a server needs."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from siftwell.errors import SiftwellError
from siftwell.settings.server import ServerSettings


def token_file(settings: ServerSettings) -> Path:
    return settings.data_folder / "token"


def token_of(settings: ServerSettings) -> str:
    """The one that the user set, or else the one in their data folder, which is made on first use."""
    if settings.token:
        return settings.token.get_secret_value()
    file = token_file(settings)
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(f"{file}.lock"):  # two servers may start at once
            with suppress(FileNotFoundError, ValueError):
                kept = file.read_text("utf-8-sig").strip()
                ServerSettings.model_validate({"token": kept})
                file.chmod(0o600)
                return kept
            handle, draft = tempfile.mkstemp(dir=file.parent)  # which only its owner can read
            with os.fdopen(handle, "w", encoding="ascii") as written:
                written.write(token := secrets.token_urlsafe(24))
            Path(draft).replace(file)
            return token
    except OSError as error:
        raise SiftwellError(f"Cannot keep the token in {file}: {error.strerror}. SIFTWELL_TOKEN sets one.") from None
