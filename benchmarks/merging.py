"""How well results are merged, on the 4,400 real results of the AMBIENT collection (Carpineto and Romano, 2008).

Precision: of the merged pairs in which people gave both results a subtopic, the share with a subtopic in common.
Recall: every fifth result is added again as another engine or a reprint would show it; the share that rejoins its
original. The bare thresholds, titles 80% or snippets 70% alike, are measured beside it.
"""

import argparse
import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from rapidfuzz import fuzz

from siftwell.records.results import Hit
from siftwell.results.convert import to_hit
from siftwell.results.duplicates import group_duplicates
from siftwell.results.urls import url_key
from siftwell.settings.search import SearchSettings

Pairs = set[tuple[int, int]]

SITES = ("Daily Courier", "The Morning Ledger", "InfoHub", "Web Archive Mirror", "Metro Wire")


def merged_by_siftwell(hits: list[Hit], query: str) -> Pairs:
    groups = group_duplicates(hits, query, SearchSettings())
    return {pair for group in groups for pair in combinations(sorted(member.position for member in group), 2)}


def merged_by_thresholds(hits: list[Hit], query: str) -> Pairs:
    keys = [url_key(hit.url) for hit in hits]
    return {
        (left, right)
        for (left, first), (right, second) in combinations(enumerate(hits), 2)
        if keys[left] == keys[right]
        or fuzz.ratio(first.title.lower(), second.title.lower()) >= 80
        or (first.snippet and fuzz.ratio(first.snippet.lower(), second.snippet.lower()) >= 70)
    }


def shortened(text: str, share: float) -> str:
    words = text.split()
    kept = max(3, round(len(words) * share))
    return text if kept >= len(words) else " ".join(words[:kept]) + " ..."


def copies(hit: Hit, stranger: Hit, chance: random.Random) -> Iterator[tuple[str, Hit]]:
    """`stranger` lends its snippet: another engine's may have nothing in common with the first."""
    site = chance.choice(SITES)
    elsewhere = f"https://{re.sub(r'[^a-z]', '', site.lower())}.example/{chance.randrange(10**6)}"
    tracked = hit.url.replace("http://", "https://").replace("//www.", "//") + "?&"["?" in hit.url] + "utm_source=feed"
    short, suffixed = shortened(hit.title, 0.7), f"{hit.title} {chance.choice('-|')} {site}"
    words = hit.snippet.split()
    window = "... " + " ".join(words[len(words) // 4 :])
    yield "same page: short title, other snippet", replace(hit, url=tracked, title=short, snippet=stranger.snippet)
    yield "reprint: unchanged", replace(hit, url=elsewhere)
    yield "reprint: short title", replace(hit, url=elsewhere, title=short)
    yield "reprint: site suffix", replace(hit, url=elsewhere, title=suffixed)
    yield (
        "reprint: suffix, snippet cut",
        replace(hit, url=elsewhere, title=suffixed, snippet=shortened(hit.snippet, 0.6)),
    )
    yield "reprint: short title, snippet moved", replace(hit, url=elsewhere, title=short, snippet=window)
    yield "reprint: other snippet", replace(hit, url=elsewhere, snippet=stranger.snippet)
    yield "reprint: suffix, no snippet", replace(hit, url=elsewhere, title=suffixed, snippet="")


def load(folder: Path) -> tuple[dict[str, list[Hit]], dict[str, list[set[str]]]]:
    """Each query's results, and their subtopics."""

    def rows(name: str) -> list[dict[str, str]]:
        return [json.loads(line) for line in (folder / name).read_text("utf-8").splitlines()]

    queries = {row["id"]: row["text"] for row in rows("queries.jsonl")}
    judged = defaultdict(set)
    for line in (folder / "qrels.subtopics.txt").read_text().splitlines():
        _, subtopic, result, _ = line.split()
        judged[result].add(subtopic)
    hits, subtopics = defaultdict(list), defaultdict(list)
    for row in rows("corpus.jsonl"):
        query = queries[row["id"].partition(".")[0]]
        hits[query].append(to_hit({"url": row["url"], "title": row["title"], "snippet": row["text"]}, "engine", None))
        subtopics[query].append(judged[row["id"]])
    return hits, subtopics


def measure(
    folder: Path, merge: Callable[[list[Hit], str], Pairs], planted_in: int | None = None
) -> tuple[Counter[bool], dict[str, Counter[bool]]]:
    """`planted_in` limits the planting, which takes most of the time, to the first queries."""
    hits, subtopics = load(folder)
    chance = random.Random(1)
    everything = [hit for listed in hits.values() for hit in listed]
    right: Counter[bool] = Counter()
    rejoined: dict[str, Counter[bool]] = defaultdict(Counter)
    for number, (query, listed) in enumerate(hits.items()):
        labels = subtopics[query]
        right.update(bool(labels[a] & labels[b]) for a, b in merge(listed, query) if labels[a] and labels[b])
        if planted_in is not None and number >= planted_in:
            continue
        originals = range(0, len(listed), 5)
        planted = [dict(copies(listed[original], chance.choice(everything), chance)) for original in originals]
        for kind in planted[0]:
            pairs = merge(listed + [kinds[kind] for kinds in planted], query)
            rejoined[kind].update((original, len(listed) + at) in pairs for at, original in enumerate(originals))
    return right, rejoined


def share(outcomes: Counter[bool]) -> str:
    return f"{outcomes[True] / outcomes.total():.1%} of {outcomes.total():,}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared" / "data")
    folder = parser.parse_args().data / "ambient"
    columns = [measure(folder, merge) for merge in (merged_by_siftwell, merged_by_thresholds)]
    table = {"merged pairs with a common subtopic": [right for right, _ in columns]}
    table["all planted duplicates merged"] = [sum(rejoined.values(), Counter()) for _, rejoined in columns]
    table |= {f"  {kind}": [rejoined[kind] for _, rejoined in columns] for kind in columns[0][1]}
    print(f"{'':42}{'siftwell':>18}{'bare thresholds':>18}")
    for name, cells in table.items():
        print(f"{name:42}" + "".join(f"{share(cell):>18}" for cell in cells))


if __name__ == "__main__":
    main()
