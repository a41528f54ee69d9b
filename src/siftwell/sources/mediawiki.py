"""Any wiki that runs MediaWiki. Its pages are read through its API too, as it may be private or want a password."""

import asyncio
import html
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, quote, unquote, urljoin, urlsplit, urlunsplit

from siftwell.errors import InputError, ReadError
from siftwell.net.budget import Budget
from siftwell.net.failures import NetError
from siftwell.net.guard import is_private_host
from siftwell.reading.site_apis import ApiPage
from siftwell.records.results import Hit, Query, Reply
from siftwell.records.works import Work
from siftwell.results.markup import plain_line
from siftwell.settings.search import SearchSettings
from siftwell.sources.base import Rate, SourceError, SourceSpec
from siftwell.sources.keywords import shortened
from siftwell.sources.web import WebSource, entries, field, reply_of, text_of
from siftwell.text.safe import one_line

if TYPE_CHECKING:
    from siftwell.net.client import HttpClient

_FORMAT = {"format": "json", "formatversion": 2}
_FOLDERS_TRIED = 3
_WIKITEXT = re.compile(r"'{2,}|={2,}|\[\[(?:[^\]|]*\|)?|\]\]")  # a wiki without a search extension shows its source


class WikiSearch(WebSource):
    """The search that Wikipedia and other wikis share."""

    max_words = 8

    async def api(self, params: dict[str, Any], endpoint: str | None = None) -> dict[str, Any]:
        body = await self.request_json(params | _FORMAT, endpoint=endpoint)
        if not body.get("error"):
            return body
        code, info = (self.quoted(text_of(field(body, "error", name))) for name in ("code", "info"))
        if code == "readapidenied":
            raise SourceError(
                "blocked", f"{code}: {info}. Only wikis that can be read without logging in are searched."
            )
        if "too-busy" in code or "too busy" in info:
            raise SourceError("unreachable", f"{code}: {info}")
        raise SourceError("over_quota" if code == "ratelimited" else "bad_reply", f"{code}: {info}")

    def searching_for(self, query: Query) -> dict[str, Any]:
        # Without `srwhat`, a wiki on a plain database looks only at titles.
        text = shortened(query.text, 300)
        return {"action": "query", "list": "search", "srsearch": text, "srwhat": "text", "srlimit": query.limit}

    def hits(self, body: dict[str, Any], api: str, article_path: str) -> list[Hit]:
        """Without dates: a page's timestamp is its last edit, which says nothing of the age of its facts."""
        return [
            self.hit(
                urljoin(_without_password(api), article_path).replace("$1", quote(title.replace(" ", "_"), "/:(),'!")),
                title,
                _WIKITEXT.sub("", text_of(page.get("snippet")).replace("&#039;", "'")),
            )
            for page in entries(body, "query", "search")
            if (title := one_line(text_of(page.get("title"))))
        ]


class MediaWiki(WikiSearch):
    endpoint = "/w/api.php"
    rate = Rate(5, 1)

    def __init__(self, spec: SourceSpec, settings: SearchSettings, http: "HttpClient") -> None:
        if not spec.url:
            raise InputError("Give the wiki's address, as in --source mediawiki=https://wiki.archlinux.org")
        super().__init__(spec, settings, http)
        self._given = urlsplit(spec.url)
        is_wikipedia = (self._given.hostname or "").endswith(".wikipedia.org")
        self.family = "wikipedia" if is_wikipedia else f"mediawiki {self._given.hostname}"
        self.is_internal = bool(self._given.username) or is_private_host(self._given.hostname or "")
        self._api = ""
        self._site: dict[str, Any] = {}
        self._finding = asyncio.Lock()

    def locate(self, endpoint: str) -> tuple[str, dict[str, str]]:
        return endpoint, {name: value for name, value in parse_qsl(self._given.query) if name != "title"}

    async def search(self, query: Query) -> Reply:
        await self._find_api()
        body = await self.api(self.searching_for(query), self._api)
        return reply_of(self.hits(body, self._api, self._article_path), query)

    def serves(self, url: str) -> bool:
        return url.startswith(_without_password(urljoin(self.address, "/")))

    async def page(self, url: str, budget: Budget) -> ApiPage | None:
        async with self.reading(budget):
            try:
                await self._find_api()
            except SourceError:
                return None  # its search says why, and the page may be open to visitors
            start = urljoin(_without_password(self._api), self._article_path).partition("$1")[0]
            if not url.startswith(start):
                return None
            title = unquote(re.split("[?#&]", url.removeprefix(start))[0])
            asked = {"action": "parse", "page": title, "prop": "text", "redirects": 1}
            try:
                body = await self.api(asked | {"disableeditsection": 1, "disabletoc": 1}, self._api)
            except SourceError as error:
                if str(error).startswith("missingtitle"):
                    raise ReadError("the page is gone: the wiki has none of that title") from None
                raise
        title = one_line(text_of(field(body, "parse", "title")))
        name, rights = (field(self._site, *path) for path in (("general", "sitename"), ("rightsinfo", "text")))
        work = Work("entry", venue=plain_line(text_of(name)), license=plain_line(text_of(rights)))
        return ApiPage(f"<h1>{html.escape(title)}</h1>{text_of(field(body, 'parse', 'text'))}", title, work=work)

    @property
    def _article_path(self) -> str:
        path = text_of(field(self._site, "general", "articlepath"))
        return path if re.match(r"/(?![/\\]).*\$1", path) else "index.php?title=$1"

    async def _find_api(self) -> None:
        async with self._finding:
            if not self._api and not self.is_internal:  # a company's wiki may have a name that looks public
                with suppress(NetError):
                    self.is_internal = await self.http.is_private(self.address)
            errors: list[SourceError] = []
            for api in () if self._api else self._candidates():
                try:
                    body = await self.api({"action": "query", "meta": "siteinfo", "siprop": "general|rightsinfo"}, api)
                except SourceError as error:
                    # A server may refuse a path that it does not have.
                    if error.failure not in ("bad_reply", "blocked") or str(error).startswith("readapidenied"):
                        raise
                    errors.append(error)
                    continue
                if isinstance(site := body.get("query"), dict):
                    self._api, self._site = api, site
                    return
            if refusals := [error for error in errors if error.failure == "blocked"]:
                raise refusals[0]
            if not self._api:
                cause = str(errors[0]).partition(". ")[0] if errors else "the reply describes no wiki"
                advice = "Give the address of its api.php, which its page Special:Version shows."
                raise SourceError("bad_reply", f"no MediaWiki API was found there ({cause}). {advice}")

    def _candidates(self) -> list[str]:
        """People give the front page, an article or the API. It stands in a folder above, or in `w` there."""
        path = self._given.path.rstrip("/")
        if path.endswith("/api.php"):
            paths = [path]
        else:
            steps = re.sub(r"/[^/]*\.php(?:/.*)?$", "", path).split("/")[:_FOLDERS_TRIED]
            folders = ("/".join(steps[:end]) for end in range(len(steps), 0, -1))
            paths = [f"{folder}{ending}" for folder in folders for ending in ("/api.php", "/w/api.php")]
        return [urlunsplit((self._given.scheme, self._given.netloc, path, "", "")) for path in paths]


def _without_password(url: str) -> str:
    parts = urlsplit(url)
    return urlunsplit(parts._replace(netloc=parts.netloc.rpartition("@")[2]))
