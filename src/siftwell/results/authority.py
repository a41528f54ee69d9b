"""How much weight a domain carries."""

import re
from pathlib import Path

from siftwell.errors import InputError
from siftwell.results.site_files import load, rows, site_key
from siftwell.results.urls import enclosing_domains, host_of
from siftwell.settings.search import SearchSettings

_BUILT_IN = Path(__file__).with_name("authority.txt")
# Short labels such as `go` are official only under some countries: anyone can register go.to or ac.me.
_NATIONAL = re.compile(
    r"(?:gov|edu|mil|gouv|gob|govt)\.[a-z]{2}|go\.(?:cr|id|jp|ke|kr|th|tz|ug)|gv\.at"
    r"|ac\.(?:ae|at|bd|be|cn|cr|cy|id|il|in|ir|jp|ke|kr|lk|ma|nz|rs|rw|th|tz|ug|uk|za|zw)"
)


class Authority:
    """The built-in table under the user's own. It scores a URL from 0 to 1, and a path or id as the user's file."""

    def __init__(self, settings: SearchSettings) -> None:
        self._settings = settings
        self._built_in = load(_BUILT_IN, _read_scores)
        self._own: dict[str, float] = {}
        for path in settings.authority_files:
            self._own |= load(path, _read_scores)

    def __call__(self, url: str) -> float:
        host = host_of(url)
        if not host:
            return self._settings.own_files_authority / 100
        domains = enclosing_domains(host)
        for table in (self._own, self._built_in):
            for domain in domains:
                if domain in table:
                    return table[domain] / 100
        if len(domains) > 1 and _NATIONAL.fullmatch(domains[-2]):
            return self._own.get("gov", self._built_in["gov"]) / 100
        return self._settings.unknown_authority / 100


def _read_scores(path: Path) -> dict[str, float]:
    scores: dict[str, float] = {}
    for place, site, rest in rows(path):
        domain = site_key(site, place)
        found = re.search(r"(?<![^\s,;=:\"'|])-?\d+(?:[.,]\d+)?(?![\w.-])", rest)
        score = float(found[0].replace(",", ".")) if found else -1
        if "/" in domain or not 0 <= score <= 100:
            raise InputError(f"{place}: expected a domain and a score from 0 to 100, such as `example.org 85`.")
        if 0 < score < 1:
            raise InputError(f"{place}: scores run from 0 to 100, not to 1. Write {score * 100:g} for {score:g}.")
        scores[domain] = score
    return scores
