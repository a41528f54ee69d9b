"""Search results in a terminal."""

import shutil
import textwrap
from collections.abc import Iterator
from typing import Any

from typer import style

from siftwell.report.places import place_words
from siftwell.text.safe import one_line

Data = dict[str, Any]

_WIDEST = 100
_SNIPPET_LINES = 3
_BEST_PASSAGES = 5  # these are shown even where their document has a better one


def listing_lines(listing: Data, explain: bool) -> Iterator[str]:
    indent = " " * (len(str(len(listing["results"]))) + 2)
    for number, result in enumerate(listing["results"], 1):
        title, *rest = _result_lines(result, explain, len(indent))
        yield f"{number}. ".rjust(len(indent)) + title
        yield from (indent + line for line in rest)
        yield ""
    if explain and listing["dropped"]:
        yield style("Dropped", bold=True)
        for dropped in listing["dropped"]:
            yield one_line(f"- {dropped['url'] or dropped['title'] or '(an empty result)'}: {dropped['reason']}")
        yield ""
    if not listing["results"]:
        yield "No results."
    yield style(_summary(listing, explain), dim=True)


def _result_lines(result: Data, explain: bool, indent: int) -> Iterator[str]:
    width = max(20, min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST) - indent)
    yield style(one_line(result["title"]) or "(no title)", bold=True)
    yield style(one_line(result["doc_id"]), fg="cyan")
    for passage in result["passages"][:1] + [
        passage for passage in result["passages"][1:] if passage["rank"] <= _BEST_PASSAGES
    ]:
        yield style(place_words(passage), dim=True)
        yield from _wrapped(passage["text"], width)
    if not result["passages"]:
        yield from _wrapped(result["best_snippet"], width)
    sources = ", ".join(dict.fromkeys(hit["source"] for hit in result["sources"]))
    facts = (
        f"relevance {result['relevance']:.2f}",
        f"trust {result['trust_score']:.2f}",
        result["published_date"],
        sources,
    )
    yield style(one_line(" · ".join(filter(None, facts))), dim=True)
    if not explain:
        return
    for hit in result["sources"]:
        line = f"{hit['source']}: rank {hit['rank']}, {hit['share']:.0%} of the fused score"
        merged = f"; merged ({hit['merged_by']}): {hit['doc_id']}" if hit["merged_by"] else ""
        yield "  " + one_line(line + merged)
    yield "  " + one_line(f"fused score {result['fused_score']:.5f}; families: {', '.join(result['families'])}")
    yield "  trust: " + ", ".join(f"{name.replace('_', ' ')} {part:.2f}" for name, part in result["trust"].items())


def _wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(one_line(text[:2000]), width, max_lines=_SNIPPET_LINES, placeholder=" …")


def _summary(listing: Data, explain: bool) -> str:
    counts = "{total_found:,} found, {after_dedup:,} after merging, {after_filter:,} after filters".format_map(
        listing["summary"]
    )
    hint = " (--explain says why)" if listing["dropped"] and not explain else ""
    sources = ", ".join(_source_state(source, explain) for source in listing["sources"])
    return one_line(f"{counts}{hint}. {sources}")


def _source_state(source: Data, explain: bool) -> str:
    state = source["count"] if source["status"] == "ok" else source["status"].replace("_", " ")
    sent = f" for “{source['query']}”" if explain and source["query"] else ""
    return f"{source['source']}: {state}{sent}{' (cached)' if source['cached'] else ''}"


def remarks(listing: Data) -> Iterator[str]:
    """What goes to standard error, whatever the format."""
    yield from map(one_line, listing["notes"])
    for typed, used in listing["corrections"].items():
        yield one_line(f"Searched for “{used}” in place of “{typed}”.")
    for problem in listing["problems"]:
        yield one_line(f"{problem['where']}: {problem['cause']}")
