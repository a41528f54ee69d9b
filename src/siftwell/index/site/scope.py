"""Which addresses belong to a site, and which of them are one page."""

import mimetypes
import re
from pathlib import PurePosixPath
from urllib.parse import unquote

import httpx2

from siftwell.errors import InputError
from siftwell.extraction.formats import ARCHIVE, CODE, HTML, MARKDOWN, Format, format_named
from siftwell.index.corpus import is_corpus
from siftwell.net import guard
from siftwell.net.failures import Refused
from siftwell.results.urls import url_key
from siftwell.text.safe import one_line

_LONGEST_ADDRESS = 2000
_PAGE_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml", ".php", ".asp", ".aspx", ".jsp")
_LISTS_OF_PAGES = ("llms.txt", "sitemap.xml")
_TYPES = mimetypes.MimeTypes()  # Python's own table, which is the same on every machine
_MARKDOWN_TWIN = re.compile(r"(?:/index(?:\.html)?)?\.md$")  # llms.txt leads to PAGE.md, a copy of PAGE


class Scope:
    """The pages at or below an address. For a page such as `guide/intro.html`, those of its folder."""

    def __init__(self, address: str) -> None:
        try:
            self.start = guard.web_url(address).copy_with(fragment=None)
        except Refused as error:
            raise InputError(f"{address.rpartition('@')[2][:300]} is {error}.") from None
        self.address = one_line(address)
        if self.start.userinfo:
            raise InputError(
                "A site's address cannot hold a user or password. Download its pages, and name the folder."
            )
        folder, _, name = self.start.path.rpartition("/")
        is_page = name.lower().endswith(_PAGE_SUFFIXES) or name in _LISTS_OF_PAGES
        self._folder = folder if is_page or not name else self.start.path
        self.is_one_file = not is_page and _format(self.start) not in (None, CODE)
        if name in _LISTS_OF_PAGES:
            self.start = self.start.join("./")

    @property
    def root(self) -> httpx2.URL:
        return self.start.copy_with(path=self._folder + ("" if self.is_one_file else "/"), query=None)

    @property
    def is_local(self) -> bool:
        """By its spelling alone, which no name server can change."""
        return guard.is_private_host(guard.host_of(self.start))

    def same_host(self, url: httpx2.URL) -> bool:
        """With or without `www.`, by http or https."""
        return _server(url) == _server(self.start) and not url.userinfo

    def holds(self, url: httpx2.URL) -> bool:
        climbs = ".." in re.split(r"[/\\;]", unquote(url.path))  # escaped, so that only the server would resolve it
        return self.same_host(url) and f"{url.path}/".startswith(f"{self._folder}/") and not climbs

    def resolve(self, link: str, base: httpx2.URL | None = None) -> httpx2.URL | None:
        """Where a link leads on the site's host, or None."""
        try:
            url = guard.web_url(link.partition("#")[0], base) if len(link) <= _LONGEST_ADDRESS else None
        except Refused:
            return None
        if url is None or not self.same_host(url) or len(str(url)) > _LONGEST_ADDRESS:
            return None
        return url.copy_with(scheme="https") if self.start.scheme == "https" != url.scheme else url

    def path_of(self, url: httpx2.URL) -> str:
        """From the site's root, as a file's path is from its folder."""
        return url.path[len(self._folder) :].lstrip("/")


def page_key(url: httpx2.URL) -> str:
    """Equal for the addresses of one page."""
    return url_key(_MARKDOWN_TWIN.sub("", str(url)))


def is_document(url: httpx2.URL) -> bool:
    """Whether it may be worth a request: its name does not show it to be a picture, a script or an archive."""
    suffix = _suffix(url)
    if is_corpus(str(url)) or url.path.endswith(("/llms.txt", "/llms-full.txt")):
        return False
    media_type, packing = _TYPES.guess_type(f"name{suffix}")
    is_readable = _format(url) not in (None, ARCHIVE) and not (media_type or "").startswith("image/")
    return is_readable or suffix in _PAGE_SUFFIXES or not (media_type or packing)


def is_download(url: httpx2.URL) -> bool:
    """A PDF or the like, which often repeats the pages around it."""
    return _format(url) not in (None, HTML, MARKDOWN) and _suffix(url) not in _PAGE_SUFFIXES


def _format(url: httpx2.URL) -> Format | None:
    return format_named(f"name{suffix}") if (suffix := _suffix(url)) else None


def _suffix(url: httpx2.URL) -> str:
    return "" if url.path.endswith("/") else PurePosixPath(url.path).suffix.lower()


def _server(url: httpx2.URL) -> tuple[str, int | None]:
    return guard.host_of(url).removeprefix("www."), url.port
