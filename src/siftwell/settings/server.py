"""The web app, REST and MCP."""

from siftwell.settings.base import BaseGroup


class ServerSettings(BaseGroup):
    pass
