"""Starting from a saved run."""

from typing import Any

from siftwell.api.history import saved_runs
from siftwell.records.request import Earlier
from siftwell.saved.setups import seen_from_here, settings_to_search
from siftwell.settings.loading import Settings, load_settings


def starting_point(follow: str | None, **flags: Any) -> tuple[Settings, Earlier | None]:
    """A follow-up starts from the earlier run's pages, and searches where that run did unless told otherwise."""
    if not follow:
        return load_settings(**flags), None
    with saved_runs(**flags) as runs:
        return settings_to_search(runs, follow, **flags), seen_from_here(runs.earlier(follow), runs.setup(follow))
