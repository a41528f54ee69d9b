"""The resident process. Its main thread runs one command at a time; another thread answers the door."""

import ctypes
import fcntl
import gc
import os
import queue
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NoReturn

assert sys.platform == "linux"

from siftwell.cli import tune_process
from siftwell.cli.resident.channel import PACKAGE, Message, address, check_peer, new_socket, receive, send
from siftwell.cli.resident.client import QUESTIONS

_SECONDS_FOR_A_MESSAGE = 5
_SECONDS_BETWEEN_LOOKS = 1  # at the clock, and at the embedding in the background
_INTERRUPTED = 130
_COMMANDS_A_COLLECTION = 8


class Resident:
    def __init__(self, identity: str) -> None:
        from siftwell.cli.resident.embedding import BackgroundEmbedding
        from siftwell.index.kept import KeptIndexes, kept_indexes

        self._identity = identity
        self._clients: queue.SimpleQueue[socket.socket | None] = queue.SimpleQueue()
        self._busy = threading.Lock()  # held from a client's "ready" until its command is over
        self._listening = ExitStack()
        self._closing = threading.Lock()
        self._ending = False
        self._idle_seconds = 0.0
        self._embedding = BackgroundEmbedding()
        self._indexes = KeptIndexes()
        kept_indexes.set(self._indexes)

    def serve(self, first: socket.socket) -> None:
        self._busy.acquire()
        self._clients.put(first)
        try:
            self._listen()
        except OSError:  # another process was quicker, so this one runs its one command and ends
            self._retire()
        last_work, commands = time.monotonic(), 0
        while not (self._ending and self._busy.acquire(blocking=False)):
            with suppress(queue.Empty):
                if client := self._clients.get(timeout=_SECONDS_BETWEEN_LOOKS):
                    with client:
                        self._attend(client)
                    last_work, commands = time.monotonic(), commands + 1
                    if not commands % _COMMANDS_A_COLLECTION:  # `tune_process` has all but turned the collector off
                        gc.collect()
            if not self._ending:
                self._embedding.go_on()
            if not self._embedding.pending and time.monotonic() - last_work >= self._idle_seconds:
                self._retire()
        self._embedding.pause()

    def _listen(self) -> None:
        path = Path(address())
        lock = self._listening.enter_context(path.with_suffix(".lock").open("ab"))
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        path.unlink(missing_ok=True)  # as a killed process left it
        listener = new_socket()
        listener.bind(str(path))
        listener.listen()
        self._listening.callback(listener.shutdown, socket.SHUT_RDWR)
        self._listening.callback(_remove_if_same, path, path.stat().st_ino)
        threading.Thread(target=self._answer_all, args=(listener,), daemon=True).start()

    def _retire(self) -> None:
        """Make way for another process at once, and end after the command that is under way."""
        with self._closing:
            self._ending = True
            self._listening.close()
        self._clients.put(None)

    def _answer_all(self, listener: socket.socket) -> None:
        with listener, suppress(OSError):  # until it is shut down
            while True:
                connection, _ = listener.accept()
                with connection, suppress(OSError, ValueError, KeyError, TypeError):
                    connection.settimeout(_SECONDS_FOR_A_MESSAGE)
                    check_peer(connection)
                    self._answer(connection, receive(connection))

    def _answer(self, connection: socket.socket, message: Message) -> None:
        if message["want"] == "status":
            send(connection, {"process": os.getpid(), "embedding": self._embedding.pending})
        elif message["want"] == "stop" or message["identity"] != self._identity:
            self._retire()
            send(connection, {"state": "ending", "process": os.getpid()})
        elif self._busy.acquire(blocking=False):
            self._clients.put(connection.dup())
            send(connection, {"state": "ready"})
        else:
            send(connection, {"state": "busy"})

    def _attend(self, client: socket.socket) -> None:
        """The client hears last, so that by then its streams are let go and the next command is welcome."""
        answer: Message = {"accepted": False}
        with suppress(OSError):  # the client has left, or its directory or one of its streams is gone
            client.settimeout(_SECONDS_FOR_A_MESSAGE)
            command = receive(client)
            client.settimeout(None)
            with _in_place_of(command):
                if self._accepts(command):
                    send(client, {"accepted": True})
                    answer = {"status": 1}
                    answer["status"] = self._run(command, client)
        self._busy.release()
        with suppress(OSError):
            send(client, answer)
            client.shutdown(socket.SHUT_RDWR)

    def _accepts(self, command: Message) -> bool:
        from siftwell.errors import InputError
        from siftwell.settings.loading import load_settings

        try:
            settings = load_settings()
        except InputError:  # the client's own run will say what is wrong
            return False
        self._idle_seconds = settings.resident_minutes * 60
        if not settings.resident or command["package"] != PACKAGE:
            self._retire()
            return False
        return True

    def _run(self, command: Message, client: socket.socket) -> int:
        from siftwell.cli.commands import run

        is_question = command["arguments"][0] in QUESTIONS
        if not is_question:
            self._embedding.pause()
        try:
            with _signals_from(client):
                status = run(command["arguments"])
        except KeyboardInterrupt:
            status = _INTERRUPTED
        except Exception:  # noqa: BLE001 - as Python itself ends on a bug
            self._retire()
            traceback.print_exc()
            return 1
        if status == _INTERRUPTED:  # threads of that command may still be at work
            self._retire()
        opened = self._indexes.end_of_command()
        self._embedding.add(folder for folder in opened if is_question)
        return status


@contextmanager
def _in_place_of(command: Message) -> Iterator[None]:
    """With the client's streams, environment and directory. Afterwards none of them is held."""
    own_environment, own_streams = dict(os.environ), (sys.stdin, sys.stdout, sys.stderr)
    for stream, descriptor in enumerate(command["descriptors"]):
        os.dup2(descriptor, stream)
        os.close(descriptor)
    try:
        os.chdir(command["directory"])
        os.umask(command["mask"])
        os.environ.clear()
        os.environ.update(command["environment"])
        with (
            open(0, closefd=False) as sys.stdin,
            open(1, "w", 1 if os.environ.get("PYTHONUNBUFFERED") else -1, closefd=False) as sys.stdout,
            open(2, "w", 1, closefd=False) as sys.stderr,
        ):
            yield
    finally:
        sys.stdin, sys.stdout, sys.stderr = own_streams
        with Path(os.devnull).open("r+b") as nowhere:
            for stream in (0, 1, 2):
                os.dup2(nowhere.fileno(), stream)
        os.environ.clear()
        os.environ.update(own_environment)
        os.chdir("/")


@contextmanager
def _signals_from(client: socket.socket) -> Iterator[None]:
    """The client's Ctrl-C arrives here as SIGINT. If the client dies, so does this process, as the command would."""
    over = threading.Event()

    def watch() -> None:
        with suppress(OSError):
            while receive(client) and not over.is_set():
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        if not over.is_set():
            os._exit(1)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Thread(target=watch, daemon=True).start()
        yield
    finally:
        over.set()
        signal.signal(signal.SIGINT, lambda *_: None)


def _remove_if_same(path: Path, inode: int) -> None:
    with suppress(OSError):
        if path.stat().st_ino == inode:
            path.unlink()


def _tune_allocator() -> None:
    """glibc otherwise gives each thread a heap of its own, and lets each keep up to 64 MB that is free."""
    trim_from, map_from, most_heaps = -1, -3, -8  # in malloc.h
    with suppress(AttributeError):
        for option, value in ((trim_from, 8 << 20), (map_from, 8 << 20), (most_heaps, 2)):
            ctypes.CDLL(None).mallopt(option, value)


def main(descriptor: int, identity: str) -> NoReturn:
    # An inherited pipe or lock would stay open for as long as this process lives.
    os.closerange(3, descriptor)
    os.closerange(descriptor + 1, os.sysconf("SC_OPEN_MAX"))
    os.set_inheritable(descriptor, False)
    tune_process()
    _tune_allocator()
    Resident(identity).serve(socket.socket(fileno=descriptor))
    os._exit(0)  # with no wait for the threads of an interrupted command


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
