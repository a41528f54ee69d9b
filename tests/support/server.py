"""A small real HTTP server on loopback, with routes and a log of requests.

with Server({"/page": "<p>Hello</p>", "/api": lambda request: {"echo": request.query["q"]}}) as server:
    server.url("/page"), server.requests, server.paths
"""

import contextlib
import json
import socketserver
import ssl
import subprocess
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    target: str  # as sent: the path with its query, or a whole URL if this server is used as a proxy
    headers: dict  # names in lower case
    body: bytes
    at: float  # time.monotonic()

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode(), keep_blank_values=True))

    def json(self):
        return json.loads(self.body)


@dataclass
class Response:
    body: object = b""  # str is HTML, dict or list is JSON, bytes are sent as they are
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0.0


@dataclass
class Raw:
    """Takes over the connection: `write(socket, stopping)`, where `stopping` is set when the server closes."""

    write: object


def redirect(location, status=302):
    return Response(status=status, headers={"Location": location})


def certified(pem, names):
    """A server's TLS context, with a new certificate for these names in the file `pem`, which a client may trust."""
    making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=site.test -addext"
    command = [*making.split(), f"subjectAltName={names}", "-keyout", pem, "-out", pem]
    subprocess.run(command, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    return tls


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(OSError):  # clients hang up on purpose
            super().handle()

    def answer(self):
        site, arrived = self.server.site, time.monotonic()
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, body, arrived)
        site.requests.append(request)
        route = site.routes.get(request.path, site.routes.get("*", Response("Not found", 404)))
        reply = route(request) if callable(route) else route
        if isinstance(reply, Raw):
            self.close_connection = True
            reply.write(self.connection, site.stopping)
        else:
            self.send(reply if isinstance(reply, Response) else Response(reply))

    do_GET = do_POST = do_PUT = do_DELETE = do_HEAD = do_PATCH = do_OPTIONS = do_CONNECT = answer

    def send(self, reply):
        self.server.site.stopping.wait(reply.delay)
        body, kind = reply.body, "application/octet-stream"
        if isinstance(body, str):
            body, kind = body.encode(), "text/html; charset=utf-8"
        elif not isinstance(body, bytes):
            body, kind = json.dumps(body).encode(), "application/json"
        headers = {"content-type": kind, "content-length": len(body)}
        self.send_response(reply.status)
        for name, value in (headers | {name.lower(): value for name, value in reply.headers.items()}).items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class _Listener(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128


class Server:
    """A route is a body, a Response, a Raw, or a function from a Request to one of those. "*" takes all other paths."""

    def __init__(self, routes=None, host="127.0.0.1", tls=None):
        self.routes = dict(routes or {})
        self.requests = []
        self.stopping = threading.Event()
        self._listener = _Listener((host, 0), _Handler)
        self._listener.site = self
        if tls:
            self._listener.socket = tls.wrap_socket(self._listener.socket, server_side=True)
        self.host, self.port = self._listener.server_address
        self._scheme = "https" if tls else "http"
        threading.Thread(target=self._listener.serve_forever, args=(0.02,), daemon=True).start()

    def url(self, path=""):
        return f"{self._scheme}://{self.host}:{self.port}{path}"

    @property
    def paths(self):
        return [request.path for request in self.requests]

    def close(self):
        self.stopping.set()
        self._listener.shutdown()
        self._listener.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
