"""The command line. This module imports next to nothing: see `commands.py` for the program."""

import gc
import os
import sys


def main() -> None:
    tune_process()
    status = None
    if sys.platform == "linux":
        from siftwell.cli.resident.client import run_resident

        try:
            status = run_resident(sys.argv[1:])
        except KeyboardInterrupt:
            status = 130
    if status is None:
        from siftwell.cli.commands import run

        status = run(sys.argv[1:])
    gc.freeze()  # so that the collector does not search everything once more on the way out
    sys.exit(status)


def tune_process() -> None:
    # Importing makes objects by the hundred thousand and no garbage, which the collector would search again and again.
    gc.set_threshold(150_000)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # to look for them, it reads every package's metadata
    # Otherwise NumPy's idle threads spin for a tenth of a second, at its import and after each product of matrices.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")


def __getattr__(name: str) -> object:
    if name != "app":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from siftwell.cli.commands import program_for

    return program_for()
