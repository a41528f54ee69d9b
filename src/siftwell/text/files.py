"""Turning users' files into text."""

from pathlib import Path

from charset_normalizer import from_bytes

from siftwell.errors import InputError


def decode(data: bytes, name: str) -> str:
    """Decode bytes of any usual encoding, with every line ending as a newline."""
    best = from_bytes(data).best()
    if best is None:
        raise InputError(f"{name} is not text. Save it as UTF-8.")
    return str(best).replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
