"""Fusing and evaluating rankings.

`fuse`, `average_precision` and `crossings` work on plain lists, in pure Python. The rest work on whole runs, and load
NumPy when they are first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from siftwell.fusion.lists import Fused, average_precision, fuse
from siftwell.fusion.swaps import crossings

__all__ = [
    "Fused",
    "FusedRun",
    "Run",
    "average_precision",
    "compare",
    "crossings",
    "evaluate",
    "fuse",
    "fuse_runs",
    "read_run",
    "sweep",
    "tune",
]

if TYPE_CHECKING:
    from siftwell.fusion.comparing import compare
    from siftwell.fusion.evaluating import evaluate
    from siftwell.fusion.files.reading import read_run
    from siftwell.fusion.fusing import FusedRun, fuse_runs
    from siftwell.fusion.runs import Run
    from siftwell.fusion.sweeping import sweep
    from siftwell.fusion.tuning import tune
else:
    _HOMES = {
        "FusedRun": "fusing",
        "Run": "runs",
        "compare": "comparing",
        "evaluate": "evaluating",
        "fuse_runs": "fusing",
        "read_run": "files.reading",
        "sweep": "sweeping",
        "tune": "tuning",
    }

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__():
        return __all__
