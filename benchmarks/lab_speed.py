"""Reading the runs of Robust03, fusing them by RRF and scoring the result, beside one process of ranx.

    python benchmarks/lab_speed.py [--ranx-python PATH] [--data FOLDER] [--repeats N]

Without --ranx-python, ranx is installed into an environment of its own in the user's cache folder. Each side runs once
untimed, so that Python's bytecode and ranx's compiled code are cached. The timed runs take turns.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import platformdirs
from timing import Cost, cost_of, print_ratio

HERE = Path(__file__).resolve().parent
IN_ONE_PROCESS = """
import sys
from siftwell.fusion import evaluate, fuse_runs
print(evaluate(sys.argv[1], {"fused": fuse_runs(sys.argv[2:])}, "map")["runs"]["fused"]["map"])
"""


def ranx_python():
    folder = platformdirs.user_cache_path("siftwell") / "ranx"
    python = folder / "bin" / "python"
    if not python.exists():
        venv.create(folder, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "ranx==0.3.21"], check=True)
    return python


def in_a_row(commands):
    """The cost of processes that follow each other, with the output of the last."""
    walls, processors, peaks, outputs = zip(*map(cost_of, commands), strict=True)
    return Cost(sum(walls), sum(processors), max(peaks), outputs[-1])


def race(qrels, runs, peer, fused, repeats):
    siftwell = [sys.executable, "-m", "siftwell"]
    sides = (
        [[peer, HERE / "lab_peer.py", "score", qrels, *runs]],
        [[sys.executable, "-c", IN_ONE_PROCESS, qrels, *runs]],
        [[*siftwell, "fuse", *runs, "--output", fused], [*siftwell, "eval", qrels, fused, "-m", "map"]],
    )
    _, *turns = (list(map(in_a_row, sides)) for _ in range(repeats + 1))
    print("| work | ranx | siftwell | ratio |\n|---|---|---|---|")
    for side, name in ((1, "in one process"), (2, "as `fuse` and then `eval`")):
        for measure, unit in (("processor", "s"), ("wall", "s"), ("megabytes", "MB")):
            pairs = [(getattr(turn[0], measure), getattr(turn[side], measure)) for turn in turns]
            print_ratio(f"{name}: {measure}", pairs, unit)
    theirs, library, commands = (cost.output for cost in turns[-1])
    print("MAP:", theirs.strip(), library.strip(), json.loads(commands)["runs"]["fused"]["map"])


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
        runs = sorted((robust / "runs").iterdir())
        race(robust / "qrels.txt", runs, peer, Path(folder, "fused.run"), options.repeats)


if __name__ == "__main__":
    main()
