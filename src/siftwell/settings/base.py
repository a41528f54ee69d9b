"""Folders and the cache. Every group of settings shares these."""

from pathlib import Path

import platformdirs
from pydantic import BaseModel, ConfigDict, Field

from siftwell.settings.file import home_from_environment


class BaseGroup(BaseModel):
    # Only the whole set is ever validated, so each group need not build a validator at every start.
    model_config = ConfigDict(
        defer_build=True, frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True
    )

    home: Path | None = Field(default_factory=home_from_environment, description="Holds the store, caches and indexes.")
    refresh: bool = Field(False, description="Pass over the cache.")

    @property
    def data_folder(self) -> Path:
        """For what cannot be made again: the store."""
        return self.home.expanduser() if self.home else platformdirs.user_data_path("siftwell")

    @property
    def store_file(self) -> Path:
        return self.data_folder / "siftwell.db"

    @property
    def cache_folder(self) -> Path:
        """For what can: indexes and converted models."""
        return self.home.expanduser() / "cache" if self.home else platformdirs.user_cache_path("siftwell")
