"""The question sets, and how a set is scored."""

import importlib.util
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import platformdirs

SHARED = Path(__file__).resolve().parents[3] / "shared"
SCRATCH = platformdirs.user_cache_path("siftwell") / "benchmarks"
MODELS = platformdirs.user_cache_path("siftwell") / "models"
CORPORA = (
    "2wikimultihopqa", "hotpotqa", "musique", "scifact", "cranfield", "xquad-en", "xquad-zh", "squad-it",
)  # fmt: skip
_OWN_QUESTIONS = Path(__file__).with_name("questions")
ON_THE_MANUALS = {"manuals": None, "manuals-extra": _OWN_QUESTIONS, "manuals-held-out": _OWN_QUESTIONS / "held-out"}
MANUALS = {
    "postgresql-doc-15": "postgresql-doc-15/html",
    "python3.11-doc": "python3.11/html",
    "sqlite3-doc": "sqlite3",
}


@dataclass(frozen=True)
class QuestionSet:
    name: str
    within: tuple[Path, ...]
    questions: tuple[dict, ...]
    folder: Path | None = None  # with corpus.jsonl and qrels.txt

    def half(self, which: str) -> "QuestionSet":
        """Weights are fitted on every other question, from the first; the rest are held out."""
        if which == "all" or self.folder is None:
            return self
        return QuestionSet(self.name, self.within, self.questions[which == "held-out" :: 2], self.folder)

    def relevant(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for line in (self.folder / "qrels.txt").read_text().splitlines() if self.folder else ():
            question, _, document, grade = line.split()
            if int(grade) > 0:
                found.setdefault(question, set()).add(document)
        return found


def rows(path: Path) -> tuple[dict, ...]:
    return tuple(json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip())


def load(name: str, shared: Path, manuals: Path) -> QuestionSet:
    """`name` is one of the usual sets, one of `ON_THE_MANUALS`, or any folder in the same layout."""
    if name in ON_THE_MANUALS:
        folder = ON_THE_MANUALS[name] or shared / "data" / "manuals"
        questions = tuple(question for file in sorted(folder.glob("*.jsonl")) for question in rows(file))
        return QuestionSet(name, unpacked_manuals(manuals), questions)
    folder = Path(name) if Path(name).is_dir() else shared / "data" / name
    return QuestionSet(folder.name, (folder / "corpus.jsonl",), rows(folder / "queries.jsonl"), folder)


def unpacked_manuals(root: Path) -> tuple[Path, ...]:
    """Fetches each Debian package that is not yet unpacked under `root`."""
    for package, folder in MANUALS.items():
        if not (root / "usr/share/doc" / folder).is_dir():
            root.mkdir(parents=True, exist_ok=True)
            subprocess.run(["apt-get", "download", package], cwd=root, check=True)
            subprocess.run(["dpkg", "-x", next(root.glob(f"{package}_*.deb")), root], check=True)
    return tuple(root / "usr/share/doc" / folder for folder in MANUALS.values())


def scorer(shared: Path):
    spec = importlib.util.spec_from_file_location("score", shared / "score.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def score(chosen: QuestionSet, results: list[dict], shared: Path) -> dict[str, float]:
    """The scorer reads a folder, so it is given one with just these questions."""
    with tempfile.TemporaryDirectory() as scratch:
        questions = Path(scratch) / "queries.jsonl"
        questions.write_text("".join(json.dumps(question) + "\n" for question in chosen.questions))
        for name in ("corpus.jsonl", "qrels.txt") if chosen.folder else ():
            (Path(scratch) / name).symlink_to((chosen.folder / name).resolve())
        return scorer(shared).score(questions, results)
