"""The HTTP client."""

from siftwell.settings.base import BaseGroup


class NetSettings(BaseGroup):
    pass
