"""Sources by name: the built-in ones, and those that other packages register."""

from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING, cast

from siftwell.errors import InputError, SiftwellError
from siftwell.results.urls import host_of
from siftwell.settings.search import SearchSettings
from siftwell.sources.base import Source, SourceSpec

if TYPE_CHECKING:
    from siftwell.net.client import HttpClient
    from siftwell.reading.site_apis import SiteApi

ENTRY_POINT_GROUP = "siftwell.sources"

BUILT_IN = {
    "arxiv": "arxiv:Arxiv",
    "brave": "brave:Brave",
    "brave-html": "engines:BraveHtml",
    "crossref": "crossref:Crossref",
    "duckduckgo": "engines:DuckDuckGo",
    "duckduckgo-news": "engines:DuckDuckGoNews",
    "europepmc": "europepmc:EuropePmc",
    "exa": "exa:Exa",
    "github": "github:GitHub",
    "hackernews": "hackernews:HackerNews",
    "keenable": "keenable:Keenable",
    "mediawiki": "mediawiki:MediaWiki",
    "mwmbl": "mwmbl:Mwmbl",
    "naver": "naver:NaverWeb",
    "naver-blog": "naver:NaverBlog",
    "naver-news": "naver:NaverNews",
    "openalex": "openalex:OpenAlex",
    "parallel": "parallel:Parallel",
    "searxng": "searxng:Searxng",
    "semanticscholar": "semanticscholar:SemanticScholar",
    "serper": "serper:Serper",
    "stackexchange": "stackexchange:StackExchange",
    "tavily": "tavily:Tavily",
    "wikipedia": "wikipedia:Wikipedia",
    "yahoo": "engines:Yahoo",
}
RESERVES = ("mwmbl", "semanticscholar")  # each is asked when a default of its type fails
DEFAULTS = (
    *("keenable", "parallel", "exa", "wikipedia"),
    *("arxiv", "crossref", "openalex", "europepmc", "github", "stackexchange", "hackernews"),  # by type
    *RESERVES,
)
_PUBLIC_SITE_APIS = ("stackexchange", "europepmc")


def open_sources(settings: SearchSettings, http: "HttpClient") -> list[Source]:
    """The sources that the settings name, or else the defaults. Nothing is asked yet."""
    return [open_source(spec, settings, http) for spec in parse_choices(settings.sources or ("default",))]


def open_site_apis(settings: SearchSettings, http: "HttpClient") -> list["SiteApi"]:
    """The APIs through which pages are read: the named wikis', and those of two sites that turn other readers away."""
    named = [spec for spec in parse_choices(settings.sources) if spec.kind in ("mediawiki", *_PUBLIC_SITE_APIS)]
    specs = [*named, *(SourceSpec(kind) for kind in _PUBLIC_SITE_APIS)]
    return [cast("SiteApi", open_source(spec, settings, http)) for spec in specs]


def parse_choices(choices: Iterable[str]) -> list[SourceSpec]:
    """`default` stands for the default sources that are not named beside it."""
    chosen = dict.fromkeys(_parse_choice(choice) for choice in choices)
    if ("default", None) in chosen:
        del chosen["default", None]
        named = {name for name, _ in chosen}
        chosen.update(dict.fromkeys((name, None) for name in DEFAULTS if name not in named))
    seen: Counter[str] = Counter()
    specs = []
    for name, url in chosen:
        seen[name] += 1
        specs.append(SourceSpec(name if seen[name] == 1 else f"{name}.{seen[name]}", url))
    return specs


def _parse_choice(choice: str) -> tuple[str, str | None]:
    name, has_url, url = (part.strip() for part in choice.partition("="))
    if "://" in name:
        raise InputError("A source's address needs its name in front, as in --source searxng=http://localhost:8080")
    if has_url and name.lower() == "default":
        raise InputError("`default` stands for several sources, and takes no address. Name the one that is there.")
    if has_url and not (host_of(url) if name.lower() in BUILT_IN else url):
        raise InputError(f"The address of the source {name} must be a whole one, such as http://localhost:8080")
    return name.lower(), url or None


def open_source(spec: SourceSpec, settings: SearchSettings, http: "HttpClient") -> Source:
    if spec.kind in BUILT_IN:
        entry = EntryPoint(spec.kind, f"siftwell.sources.{BUILT_IN[spec.kind]}", ENTRY_POINT_GROUP)
    else:
        registered = {entry.name.lower(): entry for entry in entry_points(group=ENTRY_POINT_GROUP)}
        if spec.kind not in registered:
            names = sorted({*BUILT_IN, *registered, "default"})
            similar = "".join(f" Did you mean {name}?" for name in get_close_matches(spec.kind, names, n=1))
            raise InputError(f"There is no source `{spec.name}`.{similar} The sources are: {', '.join(names)}.")
        entry = registered[spec.kind]
    try:
        factory = entry.load()
    except (ImportError, AttributeError) as error:
        raise SiftwellError(f"Cannot load the source {spec.kind} from {entry.value}: {error}. Reinstall it.") from error
    source: Source = factory(spec, settings, http)
    return source
