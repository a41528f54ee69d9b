"""Addresses of results. A key is only for comparing: the original is what gets fetched and cited."""

import base64
import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, parse_qs, unquote, urlsplit

if TYPE_CHECKING:
    from tldextract import TLDExtract

_TRACKING = re.compile(
    r"(?:utm_\w+|[fg]b?clid|[dy]clid|msclkid|[gw]braid|gad_source|igshid|mc_[ce]id|_ga|_gl|_hs(?:enc|mi)|mkt_tok"
    r"|ref_(?:src|url)|cmpid|ocid|spm|srsltid|smid|phpsessid|jsessionid)(?:=|$)|ref=(?!main$|master$|dev|v?\d)|amp(?:=1|=true)?$",
    re.I,
)
_MIRROR_LABEL = re.compile(r"^(?:www\d?|m|mobile|amp)\.(?=[^.]+\.)|(?<=\.)m\.(?=[^.]+\.[^.]+$)")
_PATH_ENDING = re.compile(r"(?:;jsessionid=.*|/(?:index|default)\.(?:html?|php|aspx?))$", re.I)
_ESCAPES = re.compile(r"(?:%(?!2[356BF]|3[DF])[0-9A-F]{2})+", re.I)  # all but those of # % & + / = ?
_ARXIV = re.compile(r"/(?:abs|pdf|html)/(.+?)(?:v\d+)?(?:\.pdf)?")
_WRAPPERS = (  # host and path, and the parameters that may hold the target
    (re.compile(r"(?:\w+\.)?duckduckgo\.com/l/?"), ("uddg",)),
    (re.compile(r"(?:\w+\.)?google\.(?:com?\.)?[a-z]{2,3}/url"), ("q", "url")),
    (re.compile(r"(?:www\.)?bing\.com/(?:ck/a|news/apiclick\.aspx)"), ("u", "url")),
    (re.compile(r"(?:l|lm|www)\.(?:facebook|instagram)\.com/(?:l\.php)?"), ("u",)),
    (re.compile(r"(?:www\.)?youtube\.com/redirect"), ("q",)),
    (re.compile(r"out\.reddit\.com/.*|[\w.]+\.safelinks\.protection\.outlook\.com/?"), ("url",)),
    (re.compile(r"link\.zhihu\.com/?"), ("target",)),
)
_YAHOO_TARGET = re.compile(r"/RU=(.+?)(?:/R[KS]=|$)")
_SHORTENERS = frozenset(
    "bit.ly buff.ly cutt.ly dlvr.it goo.gl is.gd lnkd.in me2.do naver.me ow.ly rb.gy rebrand.ly shorturl.at "  # noqa: SIM905
    "t.co t.ly tiny.cc tinyurl.com trib.al".split()
)


def _split(url: str) -> SplitResult | None:
    try:
        parts = urlsplit(url.strip().replace("\\", "/"))  # as browsers read it
        parts.port  # noqa: B018 - raises if it is no port
    except ValueError:
        return None
    return parts if parts.scheme in ("http", "https") and (parts.hostname or "").strip(".") else None


def ascii_host(host: str) -> str:
    host = host.lower().rstrip(".")
    try:
        return host if host.isascii() else host.encode("idna").decode()
    except UnicodeError:
        return host


@lru_cache(maxsize=65536)
def host_of(url: str) -> str:
    """The host of a web address in lower-case ASCII, or "" for anything else, such as a path or an id."""
    parts = _split(url) if "://" in url else None
    return ascii_host(parts.hostname or "") if parts else ""


def enclosing_domains(host: str) -> list[str]:
    """`a.b.c`, `b.c`, `c`."""
    labels = host.split(".")[-127:]  # no real name has more
    return [".".join(labels[start:]) for start in range(len(labels))]


@cache
def _suffix_list() -> "TLDExtract":
    from tldextract import TLDExtract

    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)


def registered_domain(url: str) -> str:
    """`bbc.co.uk` for `https://news.bbc.co.uk/x`; the host where there is no public suffix; "" for a path or id."""
    host = host_of(url)
    return host and (_suffix_list()(host).top_domain_under_public_suffix or host.removeprefix("www."))


def url_key(url: str) -> str:
    """Equal for addresses of one page. A path or id is its own key."""
    parts = _split(url)
    if parts is None:
        return url
    host = _MIRROR_LABEL.sub("", ascii_host(parts.hostname or ""))
    path = _PATH_ENDING.sub("", _unescaped(parts.path)).rstrip("/")
    if host in ("doi.org", "dx.doi.org"):
        return f"doi.org{unquote(path).lower()}"
    if host in ("arxiv.org", "export.arxiv.org") and (paper := _ARXIV.fullmatch(path)):
        return f"arxiv.org/abs/{paper[1]}"
    port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
    pairs = sorted(_unescaped(pair.replace("+", " ")) for pair in parts.query.split("&") if pair)
    query = "&".join(pair for pair in pairs if not _TRACKING.match(pair))
    route = f"#{parts.fragment}" if parts.fragment.startswith(("/", "!")) else ""  # a single-page site's own path
    return f"{host}{port}{path}{'?' if query else ''}{query}{route}"


def _unescaped(text: str) -> str:
    if "%" not in text:
        return text
    decoded = _ESCAPES.sub(lambda run: unquote(run[0], errors="backslashreplace"), text)
    return re.sub(r"%[0-9a-f]{2}", lambda escape: escape[0].upper(), decoded, flags=re.I)


def unwrap(url: str) -> str:
    """The target of a search engine's or social site's redirect link; any other address as it is."""
    url = f"https:{url}" if url.startswith("//") else url
    for _ in range(5):
        target = _target(url)
        if not host_of(target):
            break
        url = target
    return url


def _target(url: str) -> str:
    parts = _split(url)
    if parts is None:
        return ""
    if parts.hostname == "r.search.yahoo.com" and (found := _YAHOO_TARGET.search(parts.path)):
        return unquote(found[1])
    for wrapper, names in _WRAPPERS if parts.query else ():
        if wrapper.fullmatch(f"{parts.hostname}{parts.path}"):
            values = (_decoded(value) for name in names for value in parse_qs(parts.query).get(name, ()))
            return next((value for value in values if host_of(value)), "")
    return ""


def _decoded(value: str) -> str:
    """Bing writes its targets as `a1` and base 64."""
    try:
        return base64.urlsafe_b64decode(value[2:] + "==").decode() if value.startswith("a1") else value
    except ValueError:
        return ""


def is_short_link(url: str) -> bool:
    return host_of(url).removeprefix("www.") in _SHORTENERS
