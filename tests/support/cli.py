"""Running the real command in its own process.

Where it makes no difference, that process is a fork of one that has done the imports and loaded the usual models, which
take longer than most commands do.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from functools import cache
from importlib import import_module
from pathlib import Path

_STARTING_ENVIRONMENT = dict(os.environ)
_one_at_a_time = threading.Lock()


def siftwell(*arguments, stdin=None, env=None, cwd=None, timeout=300):
    arguments, environment = list(map(str, arguments)), os.environ | (env or {})
    if stdin is None and _a_fork_would_do(environment) and _one_at_a_time.acquire(blocking=False):
        try:
            return _forked(arguments, environment, cwd, timeout)
        finally:
            _one_at_a_time.release()
    return subprocess.run(
        [sys.executable, "-m", "siftwell", *arguments],
        input=stdin,
        env=environment,
        cwd=cwd,
        timeout=timeout,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


def _a_fork_would_do(environment):
    """Settings are read by each command. Any other variable may be one that a library reads at its import."""
    changed = {name for name, _ in environment.items() ^ _STARTING_ENVIRONMENT.items()}
    is_plain = environment.get("SIFTWELL_RESIDENT") == "off" and sys.platform == "linux"
    return is_plain and all(name.startswith(("SIFTWELL_", "PYTEST_")) for name in changed)


@cache
def _parent():
    """It ends when this process does, and its input with it."""
    line, pipe = [sys.executable, "-P", __file__], subprocess.PIPE
    return subprocess.Popen(line, stdin=pipe, stdout=pipe, text=True, env=_STARTING_ENVIRONMENT)


def _forked(arguments, environment, cwd, timeout):
    with tempfile.TemporaryDirectory() as folder:
        outputs = [f"{folder}/out", f"{folder}/err"]
        command = [arguments, environment, str(Path(cwd or ".").absolute()), timeout, outputs]
        try:
            print(json.dumps(command), file=_parent().stdin, flush=True)
            status = int(_parent().stdout.readline())
        except BaseException:  # or the next command would get this one's status
            _parent().kill()
            _parent.cache_clear()
            raise
        return subprocess.CompletedProcess(arguments, status, *(Path(one).read_text("utf-8") for one in outputs))


@cache
def _load_models(folder):
    """ONNX Runtime starts no thread until a model runs, so the process can still be forked."""
    from siftwell.models.registry import Models
    from siftwell.settings.models import ModelSettings

    models = Models(ModelSettings(model_folder=folder))
    models.embedder(), models.reranker()


def _fork_for_each_line():
    from siftwell.cli import main, tune_process

    tune_process()
    for module in (
        "cli.commands",
        "api.saved_runs",
        "api.searching",
        "index.libraries",
        "report.formats",
        "net.client",
    ):
        import_module(f"siftwell.{module}")
    for line in sys.stdin:
        arguments, environment, directory, timeout, outputs = json.loads(line)
        if arguments[:1] == ["ask"]:
            _load_models(os.environ["SIFTWELL_MODEL_FOLDER"])
        if child := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
            continue
        signal.alarm(int(timeout))
        for stream, name in enumerate([os.devnull, *outputs]):
            os.dup2(os.open(name, os.O_RDWR | os.O_CREAT), stream)
        os.chdir(directory)
        os.environ.clear()
        os.environ.update(environment)
        sys.argv = ["siftwell", *arguments]
        main()


if __name__ == "__main__":
    _fork_for_each_line()
