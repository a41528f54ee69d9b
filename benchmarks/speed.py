"""This checkout's processor time and memory beside those of a commit. The two take turns, on the same questions.

    python benchmarks/speed.py COMMIT MANUAL QUESTIONS [--rows cold warm saved log memory] [--count 10]

MANUAL is a folder, and QUESTIONS is JSON Lines with a `text` each, as in benchmarks/answers/questions. The commit's
source runs on this interpreter's libraries, or on those of --python. Indexes stay in the work folder for the next run.
The rows `warm` and `memory` need Linux, which has the resident process.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from pathlib import Path

import platformdirs
from timing import cost_of, print_ratio

ROOT = Path(__file__).resolve().parents[1]
NOTES = ROOT / "benchmarks/answers/notes"
WARM_UP = "How do I make a backup?"
LOG_QUESTION = "Why did the payment gateway refuse the connection?"
LOG_ANSWER = "payment gateway refused the connection: certificate expired"


class Side:
    """One version, with a home and a resident process of its own."""

    def __init__(self, python, source, home, runtime):
        self.program = [python, "-m", "siftwell"]
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("SIFTWELL_", "PYTHON"))}
        self.environment = kept | {
            "SIFTWELL_HOME": str(home),
            "SIFTWELL_MODEL_FOLDER": str(platformdirs.user_cache_path("siftwell") / "models"),
            "SIFTWELL_EMBED_SECONDS": "0",  # no embedding goes on behind what is timed
            "SIFTWELL_RESIDENT": "off",
            "PYTHONPATH": str(source),
            "PYTHONPYCACHEPREFIX": str(home / "bytecode"),
            "XDG_RUNTIME_DIR": runtime,
        }

    def run(self, *arguments):
        return cost_of([*self.program, *arguments], self.environment)

    def ask(self, question, folder):
        return self.run("ask", question, "--in", folder, "--quiet")

    @contextmanager
    def resident(self, folder):
        self.environment["SIFTWELL_RESIDENT"] = "on"
        try:
            self.ask(WARM_UP, folder)
            self.process = Path("/proc", re.search(r"\d+", self.run("resident").output)[0])
            yield
        finally:
            self.run("resident", "--stop")
            self.environment["SIFTWELL_RESIDENT"] = "off"

    def resident_seconds(self):
        ticks = (self.process / "stat").read_text().rpartition(")")[2].split()[11:15]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    def resident_megabytes(self):
        return int(re.search(r"VmRSS:\s*(\d+)", (self.process / "status").read_text())[1]) * 1024 / 1e6


@contextmanager
def residents(sides, folder):
    with ExitStack() as running:
        for side in sides:
            running.enter_context(side.resident(folder))
        yield


def questions_in(path):
    return [json.loads(line)["text"] for line in path.read_text(encoding="utf-8").splitlines()]


def time_cold(sides, options):
    notes = questions_in(NOTES / "firm.jsonl")[: options.count]
    for name, folder, questions in (("the manual", options.manual, options.asked), ("notes", NOTES / "firm", notes)):
        _, *turns = ([side.ask(question, folder).processor for side in sides] for question in [WARM_UP, *questions])
        print_ratio(f"a question on {name}, with no resident process", turns)


def time_warm(sides, options):
    def seconds(side, question):
        before = side.resident_seconds()
        return side.ask(question, options.manual).processor + side.resident_seconds() - before

    with residents(sides, options.manual):
        turns = [[seconds(side, question) for side in sides] for question in options.asked]
    print_ratio("a question on the manual, with the resident process", turns)


def time_saved(sides, options):
    for side in sides:
        side.ask(options.asked[0], options.manual)
    for command in (["history"], ["show", "last"]):
        _, *turns = ([side.run(*command).processor for side in sides] for _ in range(options.count + 1))
        print_ratio(f"`{command[0]}`", turns)


def time_log(sides, options):
    log = options.work / "log" / "app.log"
    if not log.exists():
        log.parent.mkdir()
        log.write_text("".join(_log_lines()))
    _, *turns = ([side.ask(LOG_QUESTION, log.parent) for side in sides] for _ in range(3))
    if LOG_ANSWER not in " ".join(turns[-1][-1].output.split()):
        sys.exit("The report does not show the line that was asked for.")
    size = f"{log.stat().st_size / 1e6:.0f} MB"
    print_ratio(f"a question on a log of {size}", [[cost.processor for cost in turn] for turn in turns])
    print_ratio("its peak memory", [[cost.megabytes for cost in turn] for turn in turns], "MB")


def _log_lines():
    chance = random.Random(1)
    for number in range(290_000):
        when = f"2026-03-{1 + number // 20000:02} {number // 900 % 24:02}:{number // 15 % 60:02}:{number * 4 % 60:02}"
        route = f"{chance.choice(['GET', 'POST'])} /api/{chance.choice(['orders', 'users'])}/{chance.randrange(99999)}"
        served = f"{route} status=200 took {chance.randrange(900)} ms request={chance.getrandbits(48):x}"
        yield f"{when} ERROR {LOG_ANSWER}\n" if number == 150_000 else f"{when} INFO worker-{number % 16} {served}\n"


def measure_memory(sides, options):
    """Every other question is on the manual, and the rest take turns over ten folders of notes."""
    by_folder = [
        [(text, path.with_suffix("")) for text in questions_in(path)] for path in sorted(NOTES.glob("*.jsonl"))
    ]
    on_notes = (asked for turn in zip(*by_folder, strict=False) for asked in turn)
    on_manual = cycle((text, options.manual) for text in questions_in(options.questions))
    mixed = (asked for pair in zip(on_manual, on_notes, strict=False) for asked in pair)
    with residents(sides, options.manual):
        for number, asked in enumerate(islice(mixed, 100), 1):
            for side in sides:
                side.ask(*asked)
            if number in (20, 60, 100):
                held = [side.resident_megabytes() for side in sides]
                print_ratio(f"the resident process after {number} mixed questions", [held], "MB")


ROWS = {"cold": time_cold, "warm": time_warm, "saved": time_saved, "log": time_log, "memory": measure_memory}


def source_of(commit, work):
    naming = ["git", "rev-parse", "--verify", "--end-of-options", f"{commit}^{{commit}}"]
    folder = work / subprocess.run(naming, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
    if not (folder / "src").exists():
        folder.mkdir(parents=True, exist_ok=True)
        archive = subprocess.run(["git", "archive", folder.name, "src"], cwd=ROOT, check=True, stdout=subprocess.PIPE)
        subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    return folder / "src"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("commit")
    parser.add_argument("manual", type=lambda name: Path(name).absolute())
    parser.add_argument("questions", type=Path)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--count", type=int, default=10, help="turns; the questions are spread evenly over the file")
    parser.add_argument("--work", type=Path, default=platformdirs.user_cache_path("siftwell") / "speed")
    parser.add_argument("--python", default=sys.executable, help="an interpreter with the commit's dependencies")
    options = parser.parse_args()
    options.work, texts = options.work.absolute(), questions_in(options.questions)
    options.asked = texts[:: max(1, len(texts) // options.count)][: options.count]
    source = source_of(options.commit, options.work)
    with tempfile.TemporaryDirectory() as theirs, tempfile.TemporaryDirectory() as ours:
        sides = (
            Side(options.python, source, source.with_name("home"), theirs),
            Side(sys.executable, ROOT / "src", options.work / "home", ours),
        )
        for side in sides:
            side.run("index", options.manual)
        print(f"| work | {options.commit} | this checkout | ratio |\n|---|---|---|---|", flush=True)
        for row in options.rows:
            ROWS[row](sides, options)


if __name__ == "__main__":
    main()
