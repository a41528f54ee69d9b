"""Reading pages and files."""

from siftwell.settings.base import BaseGroup


class ReadingSettings(BaseGroup):
    pass
