"""A partner's API on loopback. It runs on threads of the test process, so subprocesses can reach it too.

partner.on("POST", "/pay", {"paid": True})                   JSON, with status 200
partner.on("POST", "/pay", Answer(status=503), {"ok": 1})    in turn; the last one repeats
partner.on("POST", "/pay", lambda request: request.json)     a function that returns any of these
partner.on("POST", "/pay", hang := Hang({"late": True}))     hang.wait(), then hang.release()
partner.on("POST", "/pay", Reset())

It closes each connection after one reply, unless it is made with `keep_alive`.
"""

import json
import socket
import ssl
import struct
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, urlsplit

import pytest


@dataclass
class Request:
    method: str
    target: str
    """The path and query as they were sent."""
    headers: Message
    body: bytes
    port: int = 0
    """The caller's port, by which its process can be found."""

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        """The query's values by name. A repeated name has a list."""
        values = parse_qs(urlsplit(self.target).query, keep_blank_values=True)
        return {name: each[0] if len(each) == 1 else each for name, each in values.items()}

    @property
    def json(self):
        return json.loads(self.body) if self.body else None


@dataclass
class Answer:
    """A scripted response. Bytes are sent as they are, and any other body as JSON."""

    body: Any = b""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


class Hang:
    """Takes the request, and gives the answer `then` only once it is released."""

    def __init__(self, then=None):
        self.then = then
        self.arrived = threading.Event()
        self.released = threading.Event()

    def wait(self, timeout=30):
        assert self.arrived.wait(timeout), "No request arrived"

    def release(self):
        self.released.set()


@dataclass
class Reset:
    """Takes the request, and resets the connection."""


@dataclass
class Raw:
    """Writes `start` to the socket, then `drip` again and again if there is one, and else closes."""

    start: bytes
    drip: bytes = b""
    stays_open: bool = False


class Server:
    def __init__(self, tls=None, port=0, keep_alive=False):
        self.requests = []
        self.connections = []
        self.keep_alive = keep_alive
        self._routes = {}
        self._hangs = []
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._http = _Listener(("127.0.0.1", port), _Exchange)
        self._http.owner = self
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
        self.port = self._http.server_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()

    def on(self, method, path, *answers):
        self._routes[method, path] = list(answers)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        with self._lock:
            self._closing.set()
        for hang in self._hangs:
            hang.release()
        self._http.shutdown()
        self.hang_up()
        self._http.server_close()

    def hang_up(self):
        """Close the connections that are kept alive."""
        for connection in self.connections:
            with suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RDWR)

    def _answer(self, request):
        with self._lock:
            self.requests.append(request)
            answers = self._routes.get((request.method, request.path), [Answer({"error": "no route"}, 404)])
            answer = answers.pop(0) if len(answers) > 1 else answers[0]
        while callable(answer) or isinstance(answer, Hang):
            answer = answer(request) if callable(answer) else self._hold(answer)
        return answer if isinstance(answer, Answer | Raw | Reset) else self._wrap(answer, request)

    def _wrap(self, value, request):
        return Answer(value)

    def _hold(self, hang):
        with self._lock:
            self._hangs.append(hang)
        hang.arrived.set()
        if not self._closing.is_set():
            hang.released.wait()
        return Reset() if self._closing.is_set() else hang.then


class _Listener(ThreadingHTTPServer):
    request_queue_size = 256


class _Exchange(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        if self.server.owner.keep_alive:
            self.protocol_version = "HTTP/1.1"
            self.server.owner.connections.append(self.connection)
        with suppress(ConnectionError, ssl.SSLEOFError):
            super().handle()

    def exchange(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        owner = self.server.owner
        match owner._answer(Request(self.command, self.path, self.headers, body, self.client_address[1])):
            case Reset():
                self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                self.rfile.close()
                self.connection.close()
                self.close_connection = True
            case Raw(start, drip, stays_open):
                self.close_connection = not stays_open
                self.wfile.write(start)
                while drip and not owner._closing.wait(0.01):
                    self.wfile.write(drip)
            case Answer(body, status, headers):
                if not isinstance(body, bytes):
                    body, headers = json.dumps(body).encode(), {"Content-Type": "application/json", **headers}
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                if self.command != "HEAD":
                    self.wfile.write(body)

    do_GET = do_HEAD = do_OPTIONS = do_POST = do_PUT = do_PATCH = do_DELETE = exchange

    def log_message(self, *args):
        pass


@pytest.fixture
def partner():
    with Server() as server:
        yield server


@pytest.fixture
def closed_url():
    """An address that refuses connections: its port is held, and nothing listens on it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
