"""Hands a command to the resident process. It imports little, since its start is all that the user waits for."""

import os
import signal
import socket
import sys
from contextlib import suppress

assert sys.platform == "linux"

from siftwell.cli.resident.channel import PACKAGE, Message, address, check_peer, new_socket, receive, send
from siftwell.cli.resident.identity import identity, lasting_environment

QUESTIONS = (
    "ask",
    "search",
    "collect",
    "check",
    "resume",
    "watch",
    "documents",
    "save",
)  # these start the process if there is none
# These use a running one: it starts sooner, and its embedding would otherwise hold the first two's locks.
UPKEEP = ("index", "collection", "history", "show")
_PATIENCE_SECONDS = 2
_OFF = ("0", "off", "f", "false", "n", "no")  # as pydantic reads a truth value


def run_resident(arguments: list[str]) -> int | None:
    """The command's exit status, or None if it is still to be run."""
    if not _can_be_handed_over(arguments):
        return None
    try:
        own = identity()
        connection = _running(own) or (_started(own) if arguments[0] in QUESTIONS and _is_wanted() else None)
        if connection is None:
            return None
        mask = os.umask(0o077)
        os.umask(mask)
        command = {"arguments": arguments, "environment": dict(os.environ), "directory": os.getcwd(), "mask": mask}
        send(connection, command | {"package": PACKAGE}, (0, 1, 2))
        if not receive(connection)["accepted"]:
            return None
    except OSError:
        return None
    with connection:
        return _exit_status(connection)


def request(message: Message) -> tuple[socket.socket, Message] | None:
    """The open connection and the first answer, or None if no resident process is listening."""
    connection = new_socket()
    try:
        connection.settimeout(_PATIENCE_SECONDS)
        connection.connect(address())
        check_peer(connection)
        send(connection, message)
        answer = receive(connection)
    except (FileNotFoundError, ConnectionError):
        connection.close()
        return None
    connection.settimeout(None)
    return connection, answer


def _can_be_handed_over(arguments: list[str]) -> bool:
    if not arguments or arguments[0] not in QUESTIONS + UPKEEP or {"-h", "--help"}.intersection(arguments):
        return False
    if os.environ.get("SIFTWELL_RESIDENT", "").lower() in _OFF or None in (sys.stdin, sys.stdout, sys.stderr):
        return False
    # Such a path, as from the shell's <(...), means something else in another process.
    named = [*arguments, *(value for name, value in os.environ.items() if name.startswith("SIFTWELL_"))]
    return not any(text.rpartition("=")[2].startswith(("/dev/fd/", "/dev/tty", "/proc/")) for text in named)


def _running(own: str) -> socket.socket | None:
    """A process that is ready for this client. One with another identity makes way for a new one."""
    if answered := request({"want": "run", "identity": own}):
        connection, answer = answered
        if answer["state"] == "ready":
            return connection
        connection.close()
        if answer["state"] == "busy":
            raise BlockingIOError("it runs one command at a time")
    return None


def _is_wanted() -> bool:
    from siftwell.errors import InputError
    from siftwell.settings.file import read_settings_file, settings_file

    try:
        chosen = os.environ.get("SIFTWELL_RESIDENT") or read_settings_file(settings_file()).get("resident", True)
    except InputError:  # the command will say what is wrong
        return False
    return str(chosen).lower() not in _OFF


def _started(own: str) -> socket.socket:
    """A new process, with a connection to it that needs no waiting for."""
    import subprocess  # only the first command pays for it

    ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    with theirs:
        # Not `os.posix_spawn`: in some builds of Python, such as conda's, it cannot start a session.
        subprocess.Popen(
            [sys.executable, "-P", "-m", "siftwell.cli.resident.server", str(theirs.fileno()), own],
            env=lasting_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        )
    return ours


def _exit_status(connection: socket.socket) -> int:
    """Ctrl-C is passed on. Any other end of this process closes the connection, which ends the command too."""

    def interrupt(*_: object) -> None:
        with suppress(OSError):
            send(connection, {"interrupt": True})

    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, interrupt)
    try:
        return int(receive(connection)["status"])
    except OSError:
        advice = "Try again; SIFTWELL_RESIDENT=off runs the command without it."
        print(f"siftwell: the resident process was killed or crashed. {advice}", file=sys.stderr)
        return 1
