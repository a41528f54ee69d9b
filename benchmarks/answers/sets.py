"""The question sets: the project's own, and any folder with queries.jsonl beside corpus.jsonl or docs/."""

import json
import subprocess
import sys
import tarfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
SCRATCH = platformdirs.user_cache_path("siftwell") / "benchmarks"
MODELS = platformdirs.user_cache_path("siftwell") / "models"
_HERE = Path(__file__).parent
ON_THE_MANUALS = {"manuals": _HERE / "questions" / "other", "manuals-held-out": _HERE / "questions"}
MANUALS = {  # Debian's package, and the folder in it
    "postgresql": ("postgresql-doc-15", "usr/share/doc/postgresql-doc-15/html"),
    "python": ("python3.11-doc", "usr/share/doc/python3.11/html"),
    "sqlite": ("sqlite3-doc", "usr/share/doc/sqlite3"),
    "apache": ("apache2-doc", "usr/share/doc/apache2-doc/manual/en"),
    "postfix": ("postfix-doc", "usr/share/doc/postfix/html"),
    "debian-reference": ("debian-reference-en", "usr/share/debian-reference"),
    "git": ("git-doc", "usr/share/doc/git-doc"),
}


def rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


@contextmanager
def opened(name: str, data: Path, scratch: Path) -> Iterator[list[dict]]:
    """Its questions, each with the `settings` that say where to search. `manuals:apache` keeps to one manual."""
    name, _, manual = name.partition(":")
    folder = Path(name) if Path(name, "queries.jsonl").exists() else data / name
    if name in ON_THE_MANUALS:
        questions = [row for file in sorted(ON_THE_MANUALS[name].glob("**/*.jsonl")) for row in rows(file)]
        others = {row["id"] for file in ON_THE_MANUALS["manuals"].glob("*.jsonl") for row in rows(file)}
        chosen = (row for row in questions if (row["id"] in others) == (name == "manuals"))
        yield [on_its_manual(row, scratch) for row in chosen if manual in ("", row["manual"])]
    elif name == "notes":
        files = sorted((_HERE / "notes").glob("*.jsonl"))
        yield [row | {"settings": {"within": [file.with_suffix("")]}} for file in files for row in rows(file)]
    elif (folder / "results.json.xz").exists():
        with replayed_web(folder) as settings:
            yield [row | {"settings": settings} for row in rows(folder / "queries.jsonl")]
    else:
        relevant, settings = _judgments(folder / "qrels.txt"), {"within": [_documents(folder, scratch)]}
        yield [row | {"settings": settings, "relevant": relevant[row["id"]]} for row in rows(folder / "queries.jsonl")]


def on_its_manual(question: dict, scratch: Path) -> dict:
    """Fetches the manual's Debian package, unless that is unpacked in `scratch`."""
    (package, folder), root = MANUALS[question["manual"]], scratch / "manuals"
    if not (root / folder).is_dir():
        root.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", package], cwd=root, check=True)
        subprocess.run(["dpkg", "-x", next(root.glob(f"{package}_*.deb")), root], check=True)
    return question | {"settings": {"within": [root / folder]}}


@contextmanager
def replayed_web(folder: Path) -> Iterator[dict]:
    """Recorded results and their pages, served on loopback by the script that comes with them."""
    command = [sys.executable, folder.parents[1] / "replay_web.py", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            sources = [f"searxng={server.stdout.readline().strip()}"]
            yield {"sources": sources, "allow_private": True, "browser": "off", "requests_per_second": 200}
        finally:
            server.terminate()


def _documents(folder: Path, scratch: Path) -> Path:
    if (folder / "docs.tar.xz").exists():
        target = scratch / folder.name.removesuffix("-docs")
        if not (target / "docs").is_dir():
            with tarfile.open(folder / "docs.tar.xz") as archive:
                archive.extractall(target, filter="data")
        return target / "docs"
    return folder / "docs" if (folder / "docs").is_dir() else folder / "corpus.jsonl"


def _judgments(qrels: Path) -> dict[str, dict[str, int]]:
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for line in qrels.read_text().splitlines() if qrels.exists() else ():
        question, _, document, grade = line.split()
        if int(grade) > 0:
            found[question][document] = int(grade)
    return found
