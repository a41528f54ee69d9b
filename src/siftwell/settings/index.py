"""Indexes of folders."""

from pathlib import Path

from pydantic import Field

from siftwell.settings.base import BaseGroup


class IndexSettings(BaseGroup):
    within: tuple[Path, ...] = Field((), description="Files, folders and JSON Lines corpora to search.")
    include: tuple[str, ...] = Field((), description="Keep only the files of a folder that match one of these globs.")
    exclude: tuple[str, ...] = Field((), description="Leave out the files that match one of these globs.")
