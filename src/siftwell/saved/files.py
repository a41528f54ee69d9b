"""Writing a result to the file that the user named."""

import os
from pathlib import Path

from siftwell.errors import InputError


def write_file(path: Path, data: bytes) -> None:
    """A full disk or a kill leaves an earlier file of that name as it was."""
    path = path.expanduser()
    try:
        if path.exists() and not path.is_file():  # a pipe or a device, which must not be replaced
            path.write_bytes(data)
            return
        target = path.resolve()
        partial = target.with_name(f".siftwell-{os.getpid()}.part")
        try:
            partial.write_bytes(data)
            if target.exists():
                partial.chmod(target.stat().st_mode)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Check the path.") from None
