"""Wikipedia, in the query's language."""

import asyncio
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from siftwell.records.results import Query, Reply
from siftwell.sources.base import Rate, SourceError
from siftwell.sources.mediawiki import WikiSearch
from siftwell.sources.web import reply_of

if TYPE_CHECKING:
    from siftwell.net.wire import Response

# The codes that name no edition, with the same language's edition or else the one nearest to its readers.
_EDITIONS = {"fuv": "ff", "gug": "gn", "kik": "ki", "nb": "no", "uzs": "uz", "yue": "zh-yue"}
_EDITIONS |= {"gcf": "fr", "grc": "el", "hbo": "he", "sdh": "ckb", "zxx": "en", "und": "en"}

_ANONYMOUS = Rate(10, 60)


class Wikipedia(WikiSearch):
    endpoint = "https://{language}.wikipedia.org/w/api.php"
    family = "wikipedia"
    quota_advice = "Set `contact` to your e-mail address, for 200 requests a minute instead of 10."

    def own_rate(self) -> Rate:
        return Rate(3, 1) if self.settings.contact else _ANONYMOUS

    async def search(self, query: Query) -> Reply:
        if not self.settings.contact and not self.address:
            await asyncio.to_thread(take_turn, self.settings.cache_folder / "wikipedia-requests", time.time())
        endpoint = self.endpoint.format(language=edition_of(query.language))
        body = await self.api(self.searching_for(query), endpoint)
        return reply_of(self.hits(body, self.locate(endpoint)[0], "../wiki/$1"), query)

    def failure(self, response: "Response") -> SourceError:
        if response.status == 403 and not self.settings.contact:
            advice = "Wikimedia may refuse programs that name no contact: set `contact` to your e-mail address."
            return SourceError("blocked", f"{self.said(response)}. {advice}")
        return super().failure(response)


def take_turn(log: Path, now: float) -> None:
    """Wikimedia counts the requests of all processes together, so they do too. Raises SourceError if none is left."""
    with suppress(OSError), FileLock(f"{log}.lock"):
        earlier = map(int, re.findall(r"\d+", log.read_text())) if log.exists() else ()
        recent = [moment for moment in earlier if 0 <= now - moment < _ANONYMOUS.seconds]
        if len(recent) >= _ANONYMOUS.requests:
            cause = f"not asked, to keep to its limit. {Wikipedia.quota_advice}"
            raise SourceError("over_quota", cause, recent[0] + _ANONYMOUS.seconds - now)
        log.write_text(" ".join(map(str, [*recent, int(now)])))


def edition_of(language: str) -> str:
    return _EDITIONS.get(language, language) if re.fullmatch("[a-z]{2,3}", language) else "en"
