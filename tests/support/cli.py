"""Running the real command in its own process."""

import os
import subprocess
import sys


def siftwell(*arguments, stdin=None, env=None, cwd=None, timeout=300):
    return subprocess.run(
        [sys.executable, "-m", "siftwell", *map(str, arguments)],
        input=stdin,
        env=os.environ | (env or {}),
        cwd=cwd,
        timeout=timeout,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
