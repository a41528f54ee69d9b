"""The user's lists of allowed, blocked and misleading sites."""

import re
from collections.abc import Iterable
from pathlib import Path

from siftwell.errors import InputError
from siftwell.results.site_files import load, page_part, rows, site_key
from siftwell.results.urls import enclosing_domains, host_of
from siftwell.settings.search import SearchSettings


class _SiteList:
    """A domain covers its subdomains, and an address the pages below it."""

    def __init__(self, setting: str, sites: Iterable[str], files: Iterable[Path]) -> None:
        self._sets = [frozenset(site_key(site, f"In `{setting}`") for site in sites)]
        self._sets += [load(path, _read_sites) for path in files]

    def __bool__(self) -> bool:
        return any(self._sets)

    def entry_for(self, url: str) -> str | None:
        if not self:
            return None
        page = page_part(url)
        paths = [page[: cut.start()] for cut in re.finditer(r"[/?&#]|$", page)]
        entries = (domain + path for domain in enclosing_domains(host_of(url)) for path in paths)
        return next((entry for entry in entries if any(entry in sites for sites in self._sets)), None)


def _read_sites(path: Path) -> frozenset[str]:
    sites = set()
    for place, site, rest in rows(path):
        others = [cell for cell in re.split(r"""[\s,;|"']+""", rest) if cell]
        if "." not in site and others:
            raise InputError(f"{place}: expected a domain or a web address. Start a comment with #.")
        if not all(re.fullmatch(r"(?:https?://)?[\w*.-]+\.[^\W\d_]{2,}(?:/\S*)?", cell) for cell in others):
            others = []  # a note on the site, not more sites
        sites |= {site_key(entry, place) for entry in (site, *others)}
    return frozenset(sites)


class SiteRules:
    def __init__(self, settings: SearchSettings) -> None:
        self._allowed = _SiteList("allow_domains", settings.allow_domains, settings.allow_files)
        self._blocked = _SiteList("block_domains", settings.block_domains, settings.block_files)
        self._misleading = _SiteList("misinformation", settings.misinformation, settings.misinformation_files)
        if settings.allow_files and not self._allowed:
            raise InputError(f"{settings.allow_files[0]} allows no site. List some, or take it out of `allow_files`.")

    def misinformation(self, url: str, *, pages_only: bool = False) -> str | None:
        entry = self._misleading.entry_for(url)
        if entry is None or (pages_only and "/" not in entry):
            return None
        return f"known misinformation: {entry} is on your list"

    def refusal(self, url: str) -> str | None:
        """Why a web address must not be shown or read, or None. The lists do not apply to paths and ids."""
        if not host_of(url):
            return None
        if reason := self.misinformation(url):
            return reason
        if entry := self._blocked.entry_for(url):
            return f"blocked domain: {entry}"
        if self._allowed and not self._allowed.entry_for(url):
            return "not among the allowed domains"
        return None
