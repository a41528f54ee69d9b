"""What the user is told of a folder's index."""

from collections import Counter

from siftwell.index.files import Listing
from siftwell.index.snapshot import Snapshot
from siftwell.index.updating import NO_MAIN_TEXT
from siftwell.index.vectors import Vectors
from siftwell.records.results import Problem
from siftwell.sources.base import Readiness
from siftwell.text.safe import one_line

_TYPES_NAMED = 8
_FILES_NAMED = 3


def readiness(name: str, listing: Listing, snapshot: Snapshot, vectors: Vectors | None) -> Readiness:
    causes = [(path, cause) for path, file in snapshot.contents.files.items() for cause in file.problems]
    notes = []
    if vectors and len(vectors.missing):
        total = len(snapshot.contents)
        notes.append(
            f"{total - len(vectors.missing):,} of {total:,} passages are embedded, so the search leans on keywords."
            " `siftwell index` completes them."
        )
    if listing.skipped:
        notes.append(f"skipped {other_types(listing.skipped)}.")
    if thin := [path for path, cause in causes if cause == NO_MAIN_TEXT]:
        more = f" and {len(thin) - _FILES_NAMED:,} more" if len(thin) > _FILES_NAMED else ""
        notes.append(f"found no main text in {', '.join(thin[:_FILES_NAMED])}{more}.")
    problems = [
        Problem(snapshot.shown(path), cause)
        for path, cause in [*listing.unreadable.items(), *causes]
        if cause != NO_MAIN_TEXT
    ]
    return Readiness(tuple(one_line(f"{name}: {note}") for note in notes), tuple(problems))


def other_types(skipped: Counter[str]) -> str:
    named = skipped.most_common(_TYPES_NAMED)
    counts = [f"{count:,} {suffix or 'without a suffix'}" for suffix, count in named]
    if others := skipped.total() - sum(count for _, count in named):
        counts.append(f"{others:,} more")
    return f"files of other types ({', '.join(counts)})"
