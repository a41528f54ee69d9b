"""What the user is told of a site: what was taken in, what was not, and why."""

import datetime as dt
from collections import Counter

from siftwell.index.site.crawler import limit_reached
from siftwell.index.site.mirror import Mirror
from siftwell.records.results import Problem, SkippedFile
from siftwell.settings.loading import Settings
from siftwell.sources.base import Readiness
from siftwell.text.safe import one_line

_MOST_PROBLEMS = 5
_MOST_REASONS = 6


def account_of(name: str, mirror: Mirror, settings: Settings, halt: str, of_index: Readiness) -> Readiness:
    """`halt` is why the crawl ended early, if it did."""
    pages = mirror.pages()
    kept = [page for page in pages if page.state == "kept"]
    queued = sum(page.state == "queued" for page in pages)
    left_out = [page for page in pages if page.state in ("skipped", "failed")]

    taken = f"{len(kept):,} page{' is' if len(kept) == 1 else 's are'} taken in"
    if queued and (limit := limit_reached(mirror, settings)):
        notes = [
            f"{taken}, and {queued:,} more are not: the limit {limit} is reached. Raise it, or name a longer path."
        ]
    elif queued:
        notes = [f"{taken} so far, and {queued:,} more are known. `siftwell index {name}` takes in the rest."]
    else:
        notes = [f"{taken}."]
    skipped = (*(SkippedFile(page.url, page.cause) for page in left_out), *of_index.skipped)
    if reasons := Counter(page.reason.partition(": ")[0] for page in skipped):
        counts = [f"{count:,} ({reason})" for reason, count in reasons.most_common(_MOST_REASONS)]
        notes.append(f"left out {', '.join(counts)}{', and others' if len(reasons) > _MOST_REASONS else ''}.")
    if limits := mirror.fact("limits", []):
        notes.append(f"did not follow {'; '.join(limits[:_MOST_REASONS])}.")

    problems = [Problem(page.url, page.cause) for page in left_out if page.state == "failed"][:_MOST_PROBLEMS]
    unconfirmed = [Problem(page.url, f"{page.cause}; the earlier copy is used") for page in kept if page.cause]
    problems += unconfirmed[:_MOST_PROBLEMS]
    if halt and kept:
        oldest = dt.datetime.fromtimestamp(min(page.checked for page in kept), dt.UTC)
        problems.append(Problem(name, f"{halt}; the pages taken in since {oldest:%Y-%m-%d} are used"))
    others = [note for note in of_index.notes if not note.startswith(f"{name}: skipped ")]  # they are counted above
    return Readiness(
        (*(one_line(f"{name}: {note}") for note in notes), *others), (*problems, *of_index.problems), skipped
    )
