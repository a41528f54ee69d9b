"""Sources, merging and trust."""

from pydantic import Field

from siftwell.settings.base import BaseGroup


class SearchSettings(BaseGroup):
    sources: tuple[str, ...] = Field((), description="Sources to search, each NAME or NAME=URL.")
    results_per_query: int = Field(10, ge=1, le=100, description="Results wanted from each source.")
