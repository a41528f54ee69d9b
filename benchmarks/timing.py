"""Timing other processes, for the benchmarks that compare two programs."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Cost(NamedTuple):
    wall: float
    processor: float
    megabytes: float  # at its peak
    output: str


def cost_of(command, environment=os.environ):
    """Bytecode is cached, as it is for users."""
    environment = {name: value for name, value in environment.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if status:
            sys.exit(f"{command[:5]} failed:\n{errors.read()}")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        return Cost(wall, usage.ru_utime + usage.ru_stime, peak, output.read())


def print_ratio(work, turns, unit="s"):
    """A table's row from pairs of (theirs, ours): the medians, their ratio, and the lowest and highest of a turn."""
    each = [theirs / ours for theirs, ours in turns]
    theirs, ours = map(statistics.median, zip(*turns, strict=True))
    digits = 2 if unit == "s" else 0
    medians = f"{theirs:.{digits}f} {unit} | {ours:.{digits}f} {unit}"
    print(f"| {work} | {medians} | {theirs / ours:.1f} ({min(each):.1f} to {max(each):.1f}) |", flush=True)
