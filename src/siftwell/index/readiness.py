"""What the user is told of a folder's index."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from siftwell.index.files import BY_CHOICE, Listing
from siftwell.index.snapshot import Snapshot
from siftwell.index.updating import LEFT_OUT, NO_MAIN_TEXT, PARTLY_READ
from siftwell.index.vectors import Vectors
from siftwell.records.results import Problem, SkippedFile
from siftwell.sources.base import Readiness
from siftwell.text.safe import one_line

_FILES_NAMED = 5


def readiness(
    name: str, listing: Listing, snapshot: Snapshot, vectors: Vectors | None, repairs: Sequence[str] = ()
) -> Readiness:
    notes = list(repairs)
    if vectors and len(vectors.missing):
        total = len(snapshot.contents)
        notes.append(
            f"{total - len(vectors.missing):,} of {total:,} passages are embedded, so the search leans on keywords."
            " `siftwell index` completes them."
        )
    skipped, losses, unread = dict(listing.skipped), [], list(listing.unreadable.items())
    for path, file in snapshot.contents.files.items():
        for cause in file.problems:
            if cause == NO_MAIN_TEXT:
                skipped[path] = "it has no main text"
            elif cause.startswith(LEFT_OUT):
                skipped[path] = cause.removeprefix(LEFT_OUT)
            elif cause.startswith(PARTLY_READ):
                losses.append(f"in {path}, {cause.removeprefix(PARTLY_READ)}.")
            else:
                unread.append((path, cause))
    if summary := skipped_summary(skipped):
        notes.append(f"skipped {summary}.")
    notes += losses[:_FILES_NAMED]
    if len(losses) > _FILES_NAMED:
        notes.append(f"{len(losses) - _FILES_NAMED:,} more such remarks are omitted; `siftwell read` shows them.")
    return Readiness(
        tuple(one_line(f"{name}: {note}") for note in notes),
        tuple(Problem(snapshot.shown(path), cause) for path, cause in unread),
        tuple(SkippedFile(snapshot.shown(path), reason) for path, reason in sorted(skipped.items())),
    )


def skipped_summary(skipped: Mapping[str, str]) -> str:
    """A few names for each reason. What the user hid or ignored goes without saying."""
    by_reason = defaultdict(list)
    for path, reason in sorted(skipped.items()):
        if reason not in BY_CHOICE:
            by_reason[reason].append(path)
    return "; ".join(
        ", ".join(paths[:_FILES_NAMED])
        + (f" and {len(paths) - _FILES_NAMED:,} more" if len(paths) > _FILES_NAMED else "")
        + f" ({reason})"
        for reason, paths in by_reason.items()
    )
