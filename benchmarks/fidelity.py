"""The share of a reference reader's words and numbers that siftwell keeps, page furniture aside.

    python benchmarks/fidelity.py FILE_OR_FOLDER... [--missed 15] [--against OTHER/.venv/bin/python]

A word counts as kept if it is on the same page or the one before, as often as the reference has it. `--against` names
the Python of another installed siftwell, whose processor time for the same files is compared.
"""

import argparse
import re
import subprocess
import sys
import unicodedata
import zipfile
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from siftwell.extraction.documents import extract

UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"  # lines may break after any of these, so each is a word
TOKEN = re.compile(rf"\d+(?:[.,]\d+)*|[{UNSPACED}]|[^\W\d_{UNSPACED}]+")
LEADER = re.compile(r"(?:\. {0,3}){6,}")
BROKEN_WORD = re.compile(r"(?<=[^\W\d])-\n *(?=[a-zß-ÿ])")
CONTENTS_PAGE = re.compile(r"(?:^|/)(?:toc|nav|genindex|index)\.x?html$")
NOTE_MARK = re.compile(rb'<a [^>]*href="[^"]*#[^>]*>\s*\d+\s*</a>')
EVERY_SHEET_AS_SHOWN = "csv:Text - txt - csv (StarCalc):9,34,76,1,,0,false,true,true,false,false,-1"
TIMING = """
import sys, time
from pathlib import Path
from siftwell.extraction.documents import extract
for name in sys.argv[1:]:
    data, times = Path(name).read_bytes(), []
    for _ in range(2):
        started = time.process_time()
        extract(data, url=name)
        times.append(time.process_time() - started)
    print(min(times))
"""


def output_of(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout.decode(errors="replace")


def poppler(path):
    """Without contents and indexes, known by their dots, or lines at a page's edge that recur but for numbers."""
    pages = [page.splitlines() for page in output_of("pdftotext", "-layout", path, "-").split("\f")]
    pages = [[line for line in lines if line.strip()] for lines in pages]
    pages = [lines if sum(bool(LEADER.search(line)) for line in lines) < 5 else [] for lines in pages]

    def shape(line):
        return "".join(re.sub(r"\d+|^\W*[ivx]+\W*$", "", line).split())

    seen = Counter(each for lines in pages for each in {shape(line) for line in lines[:3] + lines[-2:]})
    return [
        BROKEN_WORD.sub(
            "",
            "\n".join(line for at, line in enumerate(lines) if 3 <= at < len(lines) - 2 or seen[shape(line)] < 3),
        )
        for lines in pages
    ]


def libreoffice(path, target):
    with TemporaryDirectory() as folder:
        profile = f"-env:UserInstallation={Path(gettempdir(), 'siftwell-benchmark-office').as_uri()}"
        output_of("soffice", profile, "--headless", "--convert-to", target, "--outdir", folder, path)
        files = sorted(Path(folder).iterdir())
        text = "\n".join("\n".join(poppler(one)) if target == "pdf" else one.read_text("utf-8") for one in files)
    # A date in the locale's format is the same date as siftwell's 2025-03-04.
    return (
        re.sub(r"\b(\d\d?)/(\d\d?)/(\d{4})\b", lambda day: f"{day[3]}-{day[1]:0>2}-{day[2]:0>2}", text)
        if "csv" in target
        else text
    )


def w3m(path):
    """A book's pages as a browser shows them, without its contents and index, or numbers that are only links."""
    with TemporaryDirectory() as folder, zipfile.ZipFile(path) as book:
        names = [name for name in book.namelist() if name.endswith("html") and not CONTENTS_PAGE.search(name)]
        show = ("w3m", "-dump", "-T", "text/html", "-I", "utf-8", "-O", "utf-8", "-cols", 1000)
        pages = [Path(book.extract(name, folder)) for name in names]
        for page in pages:
            page.write_bytes(NOTE_MARK.sub(b"", page.read_bytes()))
        return "\n".join(output_of(*show, page) for page in pages)


REFERENCES = {
    ".pdf": poppler,
    **dict.fromkeys((".docx", ".doc", ".odt", ".rtf"), partial(libreoffice, target="txt:Text (encoded):UTF8")),
    ".pptx": partial(libreoffice, target="pdf"),
    **dict.fromkeys((".xlsx", ".xls", ".ods"), partial(libreoffice, target=EVERY_SHEET_AS_SHOWN)),
    ".epub": w3m,
    ".txt": lambda path: path.read_text("utf-8"),
}
"""By a file's ending: a function from its path to the text of each page, or to one text if it has no pages."""


def tokens(text):
    return Counter(TOKEN.findall(unicodedata.normalize("NFKC", text).casefold()))


def compare(path):
    """The reference's tokens, and those of them that are missing, by page."""
    pages = REFERENCES[path.suffix.lower()](path)
    pages = [pages] if isinstance(pages, str) else pages
    document = extract(path.read_bytes(), url=str(path))
    found = defaultdict(Counter)
    for block in document.blocks:
        found[block.page or 1 if len(pages) > 1 else 1].update(tokens(document.text[block.start : block.end]))
    expected, missed = Counter(), {}
    for number, text in enumerate(pages, 1):
        wanted = tokens(text)
        expected.update(wanted)
        missed[number] = wanted - found[number] - found[number - 1]
        found[number] -= wanted - found[number - 1]
    return expected, missed


def counts(bag):
    numbers = sum(count for token, count in bag.items() if token[0].isdigit())
    return Counter(words=bag.total() - numbers, numbers=numbers)


def report(name, expected, missed):
    shares = (
        f"{1 - missed[kind] / max(1, expected[kind]):7.2%} of {expected[kind]:9,} {kind}"
        for kind in ("words", "numbers")
    )
    print(f"{name[:36]:36}", *shares, sep="  ")


def compare_times(paths, other):
    def show(name, ours, theirs):
        print(f"{name[:36]:36}  {ours:6.2f} s against {theirs:6.2f} s: {ours / theirs:.2f}")

    totals = Counter()
    for path in paths:
        ours, theirs = (float(output_of(python, "-c", TIMING, path)) for python in (sys.executable, other))
        totals.update(ours=ours, theirs=theirs)
        show(path.name, ours, theirs)
    show("all", **totals)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("places", nargs="+", type=Path)
    parser.add_argument("--missed", type=int, default=0, help="show this many of the pages that miss most")
    parser.add_argument("--against", type=Path, help="compare processor time with this Python's siftwell instead")
    options = parser.parse_args()
    paths = [path for place in options.places for path in (sorted(place.rglob("*")) if place.is_dir() else [place])]
    paths = [path for path in paths if path.suffix.lower() in REFERENCES]
    if options.against:
        return compare_times(paths, options.against)
    totals = defaultdict(lambda: (Counter(), Counter()))
    for path in paths:
        expected, missed = compare(path)
        figures = counts(expected), sum(map(counts, missed.values()), Counter())
        report(path.name, *figures)
        for total, figure in zip(totals[path.suffix.lower()], figures, strict=True):
            total.update(figure)
        for number in sorted(missed, key=lambda number: -missed[number].total())[: options.missed]:
            if missed[number]:
                print(f"    page {number}: {missed[number].total()}:", *list(missed[number])[:14])
    for ending, figures in totals.items():
        report(f"all {ending}", *figures)
    return None


if __name__ == "__main__":
    main()
