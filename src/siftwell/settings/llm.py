"""Language models and the checker."""

from siftwell.settings.base import BaseGroup


class LlmSettings(BaseGroup):
    pass
