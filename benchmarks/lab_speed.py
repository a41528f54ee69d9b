"""`siftwell fuse` and then `siftwell eval`, beside one process of ranx that reads, fuses by RRF and scores.

    python benchmarks/lab_speed.py [--ranx-python PATH] [--data FOLDER] [--repeats N]

Without --ranx-python, ranx is installed into an environment of its own in the user's cache folder. Each side runs once
untimed, so that Python's bytecode and ranx's compiled code are cached. The timed runs take turns.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import platformdirs
from timing import cost_of

HERE = Path(__file__).resolve().parent
TINY = {
    "qrels.txt": "q1 0 B 1\nq1 0 C 1\n",
    "one.txt": "".join(f"q1 Q0 {doc} {rank} {6 - rank} one\n" for rank, doc in enumerate("ABCDE", 1)),
    "two.txt": "".join(f"q1 Q0 {doc} {rank} {6 - rank} two\n" for rank, doc in enumerate("BCDEA", 1)),
}


def ranx_python():
    folder = platformdirs.user_cache_path("siftwell") / "ranx"
    python = folder / "bin" / "python"
    if not python.exists():
        venv.create(folder, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "ranx==0.3.21"], check=True)
    return python


def in_a_row(commands):
    """Like `cost_of`, for processes that follow each other. The output is that of the last."""
    walls, processors, peaks, outputs = zip(*map(cost_of, commands), strict=True)
    return sum(walls), sum(processors), max(peaks), outputs[-1]


def sides(qrels, runs, peer, folder):
    siftwell, fused = [sys.executable, "-m", "siftwell"], Path(folder, "fused.run")
    return {
        "siftwell": [[*siftwell, "fuse", *runs, "--output", fused], [*siftwell, "eval", qrels, fused, "-m", "map"]],
        "ranx": [[peer, HERE / "lab_peer.py", "score", qrels, *runs]],
    }


def race(title, commands, repeats):
    outputs = {side: in_a_row(command)[3] for side, command in commands.items()}
    maps = {"siftwell": json.loads(outputs["siftwell"])["runs"]["fused"]["map"], "ranx": float(outputs["ranx"])}
    rounds = [{side: in_a_row(command)[:3] for side, command in commands.items()} for _ in range(repeats)]
    medians = {side: [statistics.median(one[side][part] for one in rounds) for part in range(3)] for side in commands}
    print(f"\n{title} (medians of {repeats})\n{'':10}{'wall s':>9}{'CPU s':>9}{'peak MB':>10}{'MAP':>8}")
    for side, (wall, processor, peak) in medians.items():
        print(f"{side:10}{wall:9.2f}{processor:9.2f}{peak:10.0f}{maps[side]:8.4f}")
    wall, processor, peak = (theirs / ours for ours, theirs in zip(*medians.values(), strict=True))
    each = ", ".join(f"{one['ranx'][0] / one['siftwell'][0]:.1f}" for one in rounds)
    print(f"{'ratio':10}{wall:9.1f}{processor:9.1f}{peak:10.1f}    wall, round by round: {each}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--ranx-python", type=Path, help="an interpreter that has ranx")
    parser.add_argument("--data", type=Path, default=HERE.parents[1] / "shared" / "data")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    robust = options.data / "trec-robust03"
    if not robust.is_dir():
        parser.error(f"there is no {robust}; name the data's folder with --data")
    peer = options.ranx_python or ranx_python()
    with tempfile.TemporaryDirectory() as folder:
        for name, text in TINY.items():
            Path(folder, name).write_text(text)
        qrels, *runs = (Path(folder, name) for name in TINY)
        race("Two runs of five documents", sides(qrels, runs, peer, folder), options.repeats)
        runs = sorted((robust / "runs").iterdir())
        race(f"Robust03, {len(runs)} runs", sides(robust / "qrels.txt", runs, peer, folder), options.repeats)


if __name__ == "__main__":
    main()
