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
from lxml import etree

from siftwell.extraction.confidence import LOW_CONFIDENCE
from siftwell.extraction.documents import extract
from siftwell.extraction.tree import letters, parse, text_of


def shingles(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[at : at + 4]) for at in range(max(1, len(words) - 3)) if words)


def precision_recall(text: str, truth: str) -> tuple[float, float]:
    found, wanted = shingles(text), shingles(truth)
    shared = (found & wanted).total()
    return shared / max(1, found.total()), shared / max(1, wanted.total())


def without_article(data: bytes, truth: str) -> bytes:
    """The page as it would come if a script or a paywall held its article back."""
    root, article = parse(data.decode("utf-8", "replace")), letters(truth)
    for element in list(root.iter("script", "p", "li", "h2", "h3", "h4", "blockquote", "td", "div", "span", "pre")):
        text = letters(text_of(element))
        if "articleBody" in text if element.tag == "script" else len(text) > 15 and text in article:
            element.clear(keep_tail=True)
    for element in root.iter():
        for side in () if element.tag in ("title", "h1") else ("text", "tail"):
            if len(text := letters(getattr(element, side) or "")) > 25 and text in article:
                setattr(element, side, "")
    return etree.tostring(root, method="html", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared/data/article-extraction")
    folder = parser.parse_args().data
    truths = json.loads((folder / "ground-truth.json").read_text(encoding="utf-8"))
    low = []
    noticed = 0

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
        shell = without_article(data, truth["articleBody"])
        noticed += extract(shell, url=truth["url"], content_type="text/html; charset=utf-8").confidence < LOW_CONFIDENCE
    for name, pairs in scores.items():
        precision, recall = (mean(column) for column in zip(*pairs, strict=True))
        f1 = 2 * precision * recall / (precision + recall)
        cost = seconds[name] / seconds["trafilatura"]
        print(f"{name:25} F1 {f1:.4f}  precision {precision:.4f}  recall {recall:.4f}  CPU {cost:.2f}x")
    print(f"Low in confidence: {len(low)} of {len(pages)}", *low, sep="\n  ")
    print(f"Low in confidence with the article removed: {noticed} of {len(pages)}")


if __name__ == "__main__":
    main()
