"""The socket between a client and the resident process. Each message is one packet of JSON."""

import json
import os
import socket
import stat
import struct
import sys
import zlib
from collections.abc import Sequence
from typing import Any

assert sys.platform == "linux"

PACKAGE = __file__.removesuffix("/cli/resident/channel.py")
_LARGEST_MESSAGE = 1 << 18

Message = dict[str, Any]


def address() -> str:
    """One for each user and installation. Raises OSError unless its folder is the user's alone."""
    runtime = os.environ.get("XDG_RUNTIME_DIR")
    folder = f"{runtime}/siftwell" if runtime else f"{os.environ.get('TMPDIR') or '/tmp'}/siftwell-{os.geteuid()}"
    if not os.path.lexists(folder):
        os.makedirs(folder, 0o700, exist_ok=True)
    status = os.lstat(folder)
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise PermissionError(f"{folder} is not a folder that only you can open")
    return os.path.abspath(f"{folder}/{zlib.crc32(os.fsencode(sys.prefix + PACKAGE)):08x}.socket")


def new_socket() -> socket.socket:
    return socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)


def check_peer(connection: socket.socket) -> None:
    _, user, _ = struct.unpack("iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    if user != os.geteuid():
        raise PermissionError("another user is at the other end")


def send(connection: socket.socket, message: Message, descriptors: Sequence[int] = ()) -> None:
    data = json.dumps(message).encode()
    if len(data) >= _LARGEST_MESSAGE:
        raise ConnectionError("the message is too long")
    socket.send_fds(connection, [data], descriptors)


def receive(connection: socket.socket) -> Message:
    """Open files that came with the message are under `descriptors`."""
    data, descriptors, _, _ = socket.recv_fds(connection, _LARGEST_MESSAGE, 3)
    if not data:
        raise ConnectionError("the other end has left")
    message: Message = json.loads(data)
    return message | {"descriptors": descriptors} if descriptors else message
