"""The resident process, through the real command. Its socket lies in a folder that the tests make."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from tests.support.cli import siftwell
from tests.support.pdfs import make_pdf
from tests.support.scripted import ScriptedModel
from tests.support.server import Server
from tests.support.town import write_notes

if sys.platform != "linux":
    pytest.skip("the resident process runs only on Linux", allow_module_level=True)

from siftwell.cli.resident import channel, identity
from siftwell.cli.resident.client import request

try:
    identity.identity()
except OSError as error:
    pytest.skip(str(error), allow_module_level=True)

pytestmark = pytest.mark.xdist_group("resident")
QUESTION = "How long is the Harlow Viaduct?"
WRONG_CALL = ("ask", "--no-such-option")  # it starts the process, and loads nothing


@pytest.fixture(scope="module")
def runtime():
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:  # a socket's path is short
        patch.setenv("XDG_RUNTIME_DIR", folder)
        yield Path(folder)
        stop()


@pytest.fixture(autouse=True)
def switched_on(runtime, monkeypatch):
    monkeypatch.delenv("SIFTWELL_RESIDENT")


@pytest.fixture
def notes(tmp_path):
    return write_notes(tmp_path / "notes")


def status(want="status"):
    if answered := request({"want": want}):
        answered[0].close()
    return answered[1] if answered else {}


def stop():
    if process := status("stop").get("process"):
        wait_until(lambda: has_ended(process))


def has_ended(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


def wait_until(holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def found(query, *options, **keywords):
    done = siftwell("search", query, "--format", "json", *options, **keywords)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_one_process_follows_files_directories_settings_and_streams(tmp_path, home):
    here = write_notes(tmp_path / "here" / "notes", {"Tea": "The kettle stands in the pantry, behind the flour."})
    there = write_notes(tmp_path / "there" / "notes", {"Tea": "The kettle stands in the cellar, behind the coal."})
    assert "pantry" in found("kettle", "--in", "notes", cwd=here.parent)
    process = status()["process"]
    assert "cellar" in found("kettle", "--in", "notes", cwd=there.parent)
    assert "pantry" in found("kettle", "--in", "notes", cwd=here.parent)
    write_notes(here, {"Tea": "The kettle stands in the attic, behind the trunk."})
    assert "attic" in found("kettle", "--in", "notes", cwd=here.parent)
    assert "cellar" in found("kettle", env={"SIFTWELL_WITHIN": str(there)})
    (home / "siftwell.toml").write_text(f'within = "{here}"')
    assert "attic" in found("--questions=/dev/stdin", stdin="kettle\n")

    absent = siftwell("search", "kettle", "--in", "absent")
    assert (absent.returncode, absent.stdout) == (2, "")
    assert absent.stderr.startswith("siftwell: There is no file or folder absent")
    assert status()["process"] == process
    assert Path(f"/proc/{process}/cwd").readlink() == Path("/")


def test_a_report_is_the_same_as_in_place_and_has_colours_on_a_terminal(notes):
    def answer(**env):
        return json.loads(siftwell("ask", QUESTION, "--in", notes, "--format", "json", env=env).stdout)["answer"]

    assert answer() == answer(SIFTWELL_RESIDENT="off") != []
    screen, terminal = os.openpty()
    line = [sys.executable, "-m", "siftwell", "ask", QUESTION, "--in", notes]
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm"}
    with subprocess.Popen(line, stdout=terminal, stderr=terminal, env=environment), os.fdopen(screen, "rb", 0) as shown:
        os.close(terminal)
        seen = b""
        with pytest.raises(OSError, match="Input/output"):  # once no process holds the terminal
            while True:
                seen += shown.read(4096)
    assert b"412 metres" in re.sub(rb"\x1b\[[\d;]*m", b"", seen)
    assert b"\x1b[1" in seen


def test_embedding_is_finished_unasked_and_the_process_then_ends(notes):
    slow = {"SIFTWELL_EMBED_AT_ONCE": "0", "SIFTWELL_EMBED_SECONDS": "1e-9", "SIFTWELL_RESIDENT_MINUTES": "0.001"}
    count = 50 * os.cpu_count()  # several of the batches of which a question embeds one
    write_notes(
        notes, {"Shelves": "\n\n".join(f"## Shelf {one}\n\nIt holds {one} jars of jam." for one in range(count))}
    )

    def lacks_embeddings(env):
        report = json.loads(siftwell("ask", QUESTION, "--in", notes, "--format", "json", env=env).stdout)
        return any("passages are embedded" in note for note in report["notes"])

    assert lacks_embeddings(slow)
    before = status()
    assert before["embedding"] == [str(notes)]
    wait_until(lambda: has_ended(before["process"]))
    assert not Path(channel.address()).exists()
    assert not lacks_embeddings(slow | {"SIFTWELL_EMBED_SECONDS": "0"})


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_to_the_client_ends_the_command(ending, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        source = f"searxng=http://127.0.0.1:{silent.getsockname()[1]}"
        line = [sys.executable, "-m", "siftwell", "ask", QUESTION, "--source", source, "--format", "json"]
        environment = os.environ | {"SIFTWELL_SEARCH_SECONDS": "200"}
        with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment) as client:
            silent.settimeout(120)
            with silent.accept()[0]:
                process = status()["process"]
                assert siftwell(*WRONG_CALL).returncode == 2, "while it is busy, another command runs in place"
                client.send_signal(ending)
                output, errors = client.communicate(timeout=120)
    if ending == signal.SIGINT:
        assert (client.returncode, json.loads(output)["stop_reason"]) == (130, "interrupted")
        assert b"Stopping with what was found" in errors
    wait_until(lambda: has_ended(process))


def test_another_environment_or_a_kill_gets_a_new_process_and_a_setting_none(home):
    stop()
    siftwell(*WRONG_CALL)
    first = status()["process"]
    assert siftwell(*WRONG_CALL, env={"HF_HUB_OFFLINE": "yes"}).returncode == 2
    second = status()["process"]
    assert second != first
    wait_until(lambda: has_ended(first))

    os.kill(second, signal.SIGKILL)
    wait_until(lambda: has_ended(second))
    assert siftwell(*WRONG_CALL).returncode == 2
    assert re.fullmatch(rf"The resident process {status()['process']} is running\.\n", siftwell("resident").stdout)

    (home / "siftwell.toml").write_text("resident = false")
    for _ in ("ends the one that runs", "starts none"):
        assert "No such option" in siftwell(*WRONG_CALL).stderr
        assert status() == {}


def test_an_upgrade_changes_the_identity(tmp_path, monkeypatch):
    (tmp_path / "package" / "part").mkdir(parents=True)
    monkeypatch.setattr(identity, "PACKAGE", str(tmp_path / "package"))
    monkeypatch.setattr(sys, "path", ["", str(tmp_path)])
    seen = [identity.identity()]
    (tmp_path / "package" / "__pycache__").mkdir()
    monkeypatch.setenv("COLUMNS", "43")
    assert identity.identity() == seen[0]
    (tmp_path / "package" / "part" / "module.py").write_text("")
    seen.append(identity.identity())
    os.utime(tmp_path, (0, 0))
    assert len({*seen, identity.identity()}) == 3


@pytest.mark.parametrize("kind", ["open to others", "a link"])
def test_a_folder_that_is_not_private_is_not_used(tmp_path, kind):
    (tmp_path / "real").mkdir(0o700)
    if kind == "a link":
        (tmp_path / "siftwell").symlink_to(tmp_path / "real")
    else:
        (tmp_path / "siftwell").mkdir()
        (tmp_path / "siftwell").chmod(0o755)
    assert "No such option" in siftwell(*WRONG_CALL, env={"XDG_RUNTIME_DIR": str(tmp_path)}).stderr
    assert list((tmp_path / "siftwell").iterdir()) == []


def test_a_peer_of_another_user_is_refused(monkeypatch):
    one, other = socket.socketpair()
    with one, other:
        channel.check_peer(one)
        monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
        with pytest.raises(PermissionError):
            channel.check_peer(one)


def test_the_client_imports_next_to_nothing():
    heavy = "{'typer', 'pydantic', 'asyncio', 'subprocess'}"
    code = f"import sys, siftwell.cli.resident.client; print(sorted({heavy} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"


def test_a_vendor_s_key_neither_reaches_another_server_nor_stays_in_any_process(tmp_path):
    stop()
    (tmp_path / "report.pdf").write_bytes(make_pdf(["The Harlow Viaduct is 412 metres long."]))
    keys = dict.fromkeys(("OPENAI_API_KEY", "HF_TOKEN", "SIFTWELL_SERPER_KEY"), "sk-not-for-you")
    with Server() as server:
        ScriptedModel(server, "openai").turns = ["The sources do not say."]
        done = siftwell("ask", QUESTION, "--in", tmp_path, "--llm", "openai:tiny", "--llm-url", server.url(), env=keys)
    assert done.returncode == 0 and server.requests and "sk-not-for-you" not in repr(server.requests)
    process = status()["process"]
    children = [
        child for task in Path(f"/proc/{process}/task").iterdir() for child in (task / "children").read_text().split()
    ]
    assert not any(b"sk-not-for-you" in Path(f"/proc/{member}/environ").read_bytes() for member in (process, *children))
