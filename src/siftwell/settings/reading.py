"""Reading pages and files."""

import re

from pydantic import Field, field_validator

from siftwell.settings.net import NetSettings

WAYBACK_MACHINE = "https://archive.org"


class ReadingSettings(NetSettings):
    archive: str = Field(WAYBACK_MACHINE, description="The Wayback Machine's address, or `off`.")
    archive_unlisted: bool = Field(
        False, description="Ask the archive for addresses that no search engine listed too, if they have no query."
    )
    browser: str = Field("auto", description="The Chromium or Chrome program, `auto` to look on PATH, or `off`.")
    browser_sandbox: bool = Field(True, description="Use the browser's sandbox. It has none when run as root.")
    browser_pages: int = Field(3, ge=1, description="Pages open in the browser at once.")
    browser_requests: int = Field(100, ge=1, description="The most requests that one page's scripts may make.")
    max_alternatives: int = Field(3, ge=0, description="Other URLs of one result that are tried when it fails.")
    reads_at_once: int = Field(32, ge=1, description="Pages and files that `read` works on at once.")

    @field_validator("archive", "browser", mode="before")
    @classmethod
    def _switched_off(cls, value: object) -> object:
        return "off" if str(value).strip().lower() in ("off", "false", "no", "none") else value

    @field_validator("archive")
    @classmethod
    def _address_or_off(cls, archive: str) -> str:
        if not re.fullmatch(r"(?i)off|https?://[^\s/?#]+[^\s?#]*", archive.strip()):
            raise ValueError(f"give an address such as {WAYBACK_MACHINE}, or `off`")
        return archive.strip().rstrip("/")
