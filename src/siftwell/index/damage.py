"""Finding damage in an index's files, before it shows as a crash or as a wrong answer."""

import json
import struct
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np

from siftwell.index.files import stamp_of
from siftwell.index.vectors import VectorFile

_SEGMENT_PARTS = ("idx", "term", "pos", "store", "fast", "fieldnorm")
_FOOTER_END = struct.Struct("<II")  # the length of the footer's JSON, and a magic number
_STEP = 1 << 20


class DamageError(ValueError):
    """Of the same class as all that tantivy raises."""


def is_panic(error: BaseException) -> bool:
    """Rust's panics are no Exception, and their class cannot be imported."""
    return type(error).__name__ == "PanicException"


def check_segments(folder: Path, thorough: bool) -> None:
    """Compare tantivy's files with the checksums that it writes, but does not read. The caller holds the lock.

    Unless `thorough`, a file that was found sound is read again only once it has been touched.
    """
    record, sound = folder / "checked.json", {}
    with suppress(OSError, ValueError, TypeError):
        sound = dict(json.loads(record.read_bytes()))
    try:
        stamps = {path.name: stamp_of(path.stat()) for path in _segment_files(folder)}
        for name, stamp in stamps.items():
            if (thorough or sound.get(name) != stamp) and not _has_its_checksum(folder / name):
                raise DamageError(f"{name} does not match its checksum")
    except (FileNotFoundError, IsADirectoryError, KeyError, TypeError, AttributeError, struct.error) as error:
        raise DamageError("a file is missing or cut short") from error
    if stamps != sound:
        record.write_text(json.dumps(stamps), encoding="ascii")


def drop_unfinished_segments(folder: Path) -> None:
    """Free the space of a commit that failed. The caller holds the lock."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        listed = _segment_files(folder)
        for path in folder.iterdir():
            if path.suffix[1:] in (*_SEGMENT_PARTS, "del", "temp") and path not in listed:
                path.unlink()


def _segment_files(folder: Path) -> list[Path]:
    if not (folder / "meta.json").exists():
        return []
    names = []
    for segment in json.loads((folder / "meta.json").read_bytes())["segments"]:
        stem = segment["segment_id"].replace("-", "")
        names += [f"{stem}.{part}" for part in _SEGMENT_PARTS]
        names += [f"{stem}.{segment['deletes']['opstamp']}.del"] if segment["deletes"] else []
    return [folder / name for name in names]


def _has_its_checksum(path: Path) -> bool:
    with path.open("rb") as file:
        end = file.seek(max(0, path.stat().st_size - _FOOTER_END.size))
        length, _ = _FOOTER_END.unpack(file.read())
        left = file.seek(max(0, end - length))
        stated = json.loads(file.read(min(length, 1000)))["crc"]
        file.seek(0)
        checksum = 0
        while left and (chunk := file.read(min(left, _STEP))):
            checksum, left = zlib.crc32(chunk, checksum), left - len(chunk)
    return bool(checksum == stated)


def drop_damaged_vectors(file: VectorFile) -> int:
    """How many were dropped, to be embedded again. The caller holds the file's lock."""
    records = file.records()
    bad = np.zeros(len(records), bool)
    for start in range(0, len(records), 16_384):
        step = records[start : start + 16_384]
        most, least = step["vector"].max(axis=1), step["vector"].min(axis=1)
        # Each vector is scaled so that its greatest magnitude is 127.
        bad[start : start + len(step)] = (step["key"] == 0) | (least == -128) | ((most != 127) & (least != -127))
    if not bad.any():
        return 0
    bad = np.convolve(bad, [1, 1, 1])[1:-1] > 0  # damage seldom ends where a record does
    draft = file.path.with_suffix(".draft")
    records[~bad].tofile(draft)
    del records, step
    draft.replace(file.path)
    return int(bad.sum())
