"""The cache."""

from pydantic import Field

from siftwell.settings.base import BaseGroup

MEGABYTE = 1_000_000


class CacheSettings(BaseGroup):
    cache_hours: float = Field(24, ge=0, description="How long searches, pages and robots.txt files are reused.")
    cache_megabytes: float = Field(500, ge=0, description="The cache's size, apart from what saved reports cite.")
