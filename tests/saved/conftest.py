import sys
from types import SimpleNamespace

import pytest

from siftwell.cli import main


@pytest.fixture
def siftwell(capsys, monkeypatch):
    """The command line within this process, which spares a start-up for each of the many calls here."""

    def run(*arguments, env=None, cwd=None):
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as ended:
            patch.setattr(sys, "argv", ["siftwell", *map(str, arguments)])
            for name, value in (env or {}).items():
                patch.setenv(name, value)
            patch.chdir(cwd or ".")
            main()
        printed = capsys.readouterr()
        return SimpleNamespace(returncode=ended.value.code, stdout=printed.out, stderr=printed.err)

    return run
