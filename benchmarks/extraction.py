"""Main text of real articles: siftwell beside bare trafilatura, as F1 on four-word shingles."""

import argparse
import gzip
import json
import re
import time
from collections import Counter
from pathlib import Path
from statistics import mean

import trafilatura

from siftwell.extraction.confidence import LOW_CONFIDENCE
from siftwell.extraction.documents import extract


def shingles(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[at : at + 4]) for at in range(max(1, len(words) - 3)) if words)


def precision_recall(text: str, truth: str) -> tuple[float, float]:
    found, wanted = shingles(text), shingles(truth)
    shared = (found & wanted).total()
    return shared / max(1, found.total()), shared / max(1, wanted.total())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared/data/article-extraction")
    folder = parser.parse_args().data
    truths = json.loads((folder / "ground-truth.json").read_text(encoding="utf-8"))
    low = []

    def siftwell(data: bytes, url: str) -> str:
        document = extract(data, url=url, content_type="text/html")
        if document.confidence < LOW_CONFIDENCE:
            low.append(f"{url}: {document.notes[0]}")
        return document.text

    readers = {
        "siftwell": siftwell,
        "trafilatura": lambda data, url: trafilatura.extract(data, url=url) or "",
        "trafilatura, no comments": lambda data, url: trafilatura.extract(data, url=url, include_comments=False) or "",
    }
    scores: dict[str, list[tuple[float, float]]] = {name: [] for name in readers}
    seconds = dict.fromkeys(readers, 0.0)
    pages = sorted(folder.glob("html/*.html.gz"))
    for path in pages:
        data, truth = gzip.decompress(path.read_bytes()), truths[path.name.partition(".")[0]]
        for name, read in readers.items():
            began = time.process_time()
            text = read(data, truth["url"])
            seconds[name] += time.process_time() - began
            scores[name].append(precision_recall(text, truth["articleBody"]))
    for name, pairs in scores.items():
        precision, recall = (mean(column) for column in zip(*pairs, strict=True))
        f1 = 2 * precision * recall / (precision + recall)
        cost = seconds[name] / seconds["trafilatura"]
        print(f"{name:25} F1 {f1:.4f}  precision {precision:.4f}  recall {recall:.4f}  CPU {cost:.2f}x")
    print(f"Low in confidence: {len(low)} of {len(pages)}", *low, sep="\n  ")


if __name__ == "__main__":
    main()
