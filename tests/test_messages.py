"""A fault of the machine or of a settings file gives its cause and a remedy, once, and no traceback."""

import errno
import subprocess
import sys
from pathlib import Path

import pytest

from siftwell.cli.commands import run
from tests.support.town import write_notes

needs_full_disk = pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")


@pytest.fixture
def ranking(tmp_path):
    (tmp_path / "list.txt").write_text("a\nb\n")
    return str(tmp_path / "list.txt")


@needs_full_disk
def test_a_full_disk_under_output(ranking, capfd):
    assert run(["fuse", ranking, "--output", "/dev/full"]) == 1
    assert capfd.readouterr().err == (
        "siftwell: Cannot write /dev/full: No space left on device. Free some space, or write elsewhere.\n"
    )


@needs_full_disk
def test_a_full_disk_under_standard_output(ranking):
    with Path("/dev/full").open("w") as full:
        line = [sys.executable, "-m", "siftwell", "fuse", ranking, "--quiet"]
        done = subprocess.run(line, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "No space left on device. Free some space" in done.stderr


@pytest.mark.parametrize("command", [["index"], ["ask", "Who?", "--in"], ["search", "who", "--in"]])
def test_a_read_only_home(tmp_path, home, monkeypatch, capfd, command):
    notes = write_notes(tmp_path / "notes")

    def refuse(path, *_, **__):  # permissions do not bind root, who runs the tests in a container
        raise OSError(errno.EROFS, "Read-only file system", str(path))

    monkeypatch.setenv("SIFTWELL_HOME", str(home / "below"))
    monkeypatch.setattr(Path, "mkdir", refuse)
    assert run([*command, str(notes)]) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert "Read-only file system" in line
    assert "SIFTWELL_HOME" in line


@pytest.mark.parametrize("value", ["[" * 5000 + "]" * 5000, "{a=" * 5000 + "1" + "}" * 5000, "1" * 5000], ids=len)
def test_a_settings_file_past_the_parsers_limits(home, capfd, value):
    (home / "siftwell.toml").write_text(f"within = {value}")
    assert run(["history"]) == 2
    (line,) = capfd.readouterr().err.splitlines()
    assert "siftwell.toml is nested too deeply" in line


@pytest.mark.parametrize("line", ['home = "~no-such-user"', 'within = ["~no-such-user/a"]', 'home = "a\\u0000"'])
def test_a_path_that_cannot_be_one(home, monkeypatch, capfd, line):
    (home / "siftwell.toml").write_text(line)
    monkeypatch.setenv("SIFTWELL_CONFIG", str(home / "siftwell.toml"))
    monkeypatch.delenv("SIFTWELL_HOME")
    assert run(["history" if "home" in line else "documents"]) == 2
    assert capfd.readouterr().err.startswith(f"siftwell: Bad setting `{line.split()[0]}` in ")
