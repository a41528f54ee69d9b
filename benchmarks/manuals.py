"""Extraction of a folder of HTML: its cost, and how much of the prose reaches a passage, beside bare trafilatura."""

import argparse
import json
import re
import time
from pathlib import Path

import lxml.html
import trafilatura

from siftwell.extraction.confidence import LOW_CONFIDENCE
from siftwell.extraction.documents import extract
from siftwell.extraction.passages import split_passages


def letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def prose(data: bytes) -> list[str]:
    """The page's innermost paragraphs, code blocks, items and cells, but for short ones and those mostly of links."""
    found = []
    tags = ("p", "pre", "li", "dd", "td")
    for element in lxml.html.fromstring(data).iter(*tags):
        if next(element.iterdescendants(*tags, "div", "dl", "svg", "script", "h1", "h2", "h3"), None) is None:
            text = letters(element.text_content())
            if len(text) >= 50 and sum(len(letters(link.text_content())) for link in element.iter("a")) < len(text) / 2:
                found.append(text)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--questions", type=Path, help="JSON Lines whose `points` have a `match` pattern")
    options = parser.parse_args()
    low = []

    def siftwell(data: bytes, path: Path) -> list[str]:
        document = extract(data, url=str(path))
        if document.confidence < LOW_CONFIDENCE:
            low.append(path)
        return [passage.text for passage in split_passages(document)]

    readers = {"siftwell": siftwell, "trafilatura": lambda data, _: [trafilatura.extract(data) or ""]}
    texts: dict[str, list[str]] = {name: [] for name in readers}
    seconds, kept, total = dict.fromkeys(readers, 0.0), dict.fromkeys(readers, 0), 0
    pages = sorted(options.folder.rglob("*.html"))
    for path in pages:
        data = path.read_bytes()
        wanted = prose(data)
        total += sum(map(len, wanted))
        for name, read in readers.items():
            began = time.process_time()
            parts = read(data, path)
            seconds[name] += time.process_time() - began
            texts[name] += (" ".join(part.split()) for part in parts)
            found = letters("".join(parts))
            kept[name] += sum(len(text) for text in wanted if text in found)
    lines = options.questions.read_text(encoding="utf-8").splitlines() if options.questions else []
    patterns = [re.compile(point["match"], re.I) for line in lines for point in json.loads(line).get("points", [])]
    print(f"{len(pages)} pages, {len(texts['siftwell'])} passages, {len(low)} pages low in confidence")
    for name in readers:
        matched = sum(any(map(pattern.search, texts[name])) for pattern in patterns)
        print(f"{name:12} kept {kept[name] / total:.2%}  points {matched}/{len(patterns)}  CPU {seconds[name]:.1f} s")


if __name__ == "__main__":
    main()
