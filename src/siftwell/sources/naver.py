"""Naver's web, news and blog search, with an API HUB key or an older Developer Center one."""

from typing import TYPE_CHECKING, ClassVar

from siftwell.records.results import Query, Reply
from siftwell.settings.search import SearchSettings
from siftwell.sources.base import Rate, SourceError, SourceSpec
from siftwell.sources.web import WebSource, entries, reply_of

if TYPE_CHECKING:
    from siftwell.net.client import HttpClient
    from siftwell.net.wire import Response

_KINDS_OF_KEY = (  # the endpoint, and the setting for each header
    (
        "https://naverapihub.apigw.ntruss.com/search/v1/{}",
        {"X-NCP-APIGW-API-KEY-ID": "naver_hub_key_id", "X-NCP-APIGW-API-KEY": "naver_hub_key"},
    ),
    (
        "https://openapi.naver.com/v1/search/{}.json",
        {"X-Naver-Client-Id": "naver_client_id", "X-Naver-Client-Secret": "naver_client_secret"},
    ),
)


class _Naver(WebSource):
    section: ClassVar[str]
    family = "naver"
    rate = Rate(3, 1)  # three sections together stay under its 10 a second

    def __init__(self, spec: SourceSpec, settings: SearchSettings, http: "HttpClient") -> None:
        super().__init__(spec, settings, http)
        for endpoint, headers in _KINDS_OF_KEY:
            self.endpoint = endpoint.format(self.section)
            self._headers = {header: self.key(setting) for header, setting in headers.items()}
            if all(self._headers.values()):
                self.key_settings = tuple(headers.values())
                return
        raise self.needs_key(
            "Set SIFTWELL_NAVER_HUB_KEY_ID and SIFTWELL_NAVER_HUB_KEY, "
            "or for an older key SIFTWELL_NAVER_CLIENT_ID and SIFTWELL_NAVER_CLIENT_SECRET."
        )

    async def search(self, query: Query) -> Reply:
        # It has no time range: the newest first is the nearest thing.
        order = None if self.section == "webkr" else "date" if query.time_range in ("day", "week") else "sim"
        body = await self.request_json(
            {"query": query.text, "display": min(query.limit, 100), "start": 1, "sort": order}, headers=self._headers
        )
        hits = (
            self.hit(
                item.get("originallink") or item.get("link"),
                item.get("title"),
                item.get("description"),
                published=item.get("pubDate") or item.get("postdate"),
            )
            for item in entries(body, "items")
        )
        return reply_of(hits, query)

    def bad_key(self, response: "Response") -> SourceError:
        return SourceError("bad_key", f"{super().bad_key(response)} The app must have this kind of search enabled.")


class NaverWeb(_Naver):
    section = "webkr"


class NaverNews(_Naver):
    section = "news"
    types = ("news",)


class NaverBlog(_Naver):
    section = "blog"
    types = ("discussion",)
