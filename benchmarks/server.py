"""The product in processes of its own, with its default settings, and a client for it."""

import json
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from itertools import pairwise
from typing import Any

import psutil
from django.conf import settings
from django.db.models import QuerySet

from agent_platform.tenancy.identity import Identity
from workflows.definitions import operations as definitions
from workflows.interpreter.entries import BUSY
from workflows.models import Execution

Node = dict[str, Any]


@dataclass(frozen=True)
class Server:
    port: int
    worker: psutil.Process
    """The one process that drives executions. Without Redis it is the web server too."""
    processes: list[psutil.Process]

    def cpu_seconds(self) -> float:
        """Return the CPU time that the server's processes and their children have used."""
        family = [each for parent in self.processes for each in (parent, *parent.children(recursive=True))]
        return sum(sum(each.cpu_times()[:4]) for each in family)

    def request(self, path: str, headers: dict[str, str], body: Any = None) -> bytes:
        """Send a GET, or a POST if there is a body. Assert that it succeeds, and return the reply's body."""
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=120)) as http:
            method, content = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
            http.request(method, path, content, {"Content-Type": "application/json", **headers})
            reply = http.getresponse()
            content = reply.read()
        assert reply.status in (200, 202), f"{path} answered {reply.status}: {content[:500]!r}"
        return content

    def api(self, path: str, token: str, body: Any = None) -> Any:
        return json.loads(self.request(f"/agent/{path}", {"Authorization": f"Bearer {token}"}, body))["data"]


@contextmanager
def running(*, descriptors: int | None = None, **environment: str) -> Iterator[Server]:
    """Start one `serve` or, with Redis, a web server, one worker and beat. Yield a client for it.

    `descriptors` limits each process's open files.
    """
    commands = ["serve --port 0 --web-only", "worker", "beat"] if settings.REDIS_URL else ["serve --port 0"]
    with ExitStack() as stack:
        processes = [stack.enter_context(_process(command, environment, descriptors)) for command in commands]
        greetings = [process.stdout.readline() for process in processes if process.stdout]
        address = re.search(r"Ready at http://127.0.0.1:(\d+)/", greetings[0])
        assert address, f"The server did not start: {greetings}"
        watched = [psutil.Process(process.pid) for process in processes]
        yield Server(int(address[1]), watched[1 if settings.REDIS_URL else 0], watched)


@contextmanager
def _process(
    command: str, environment: dict[str, str], descriptors: int | None
) -> Iterator["subprocess.Popen[str]"]:
    limit = ["sh", "-c", f'ulimit -n {descriptors} && exec "$@"', "sh"] if descriptors else []
    with subprocess.Popen(
        [*limit, sys.executable, "-c", "from agent_platform.cli import main; main()", *command.split()],
        env={**os.environ, "AGENT_OUTBOUND_ALLOW": "127.0.0.1", **environment},
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def memory_of(process: psutil.Process) -> Iterator[list[int]]:
    """Yield a list that collects samples of the process's resident bytes while the block lasts."""
    sizes: list[int] = []
    done = threading.Event()

    def sample() -> None:
        while not done.wait(0.05):
            sizes.append(process.memory_info().rss)

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield sizes
    finally:
        done.set()
        sampler.join()


def node(name: str, kind: str, **config: Any) -> Node:
    return {"id": name, "type": kind, "config": config}


def increment(name: str) -> Node:
    return node(name, "tool", toolId="increment", args={"value": 1}, outputVar=name)


def get(name: str, url: str) -> Node:
    return node(name, "tool", toolId="http_get", args={"url": url}, outputVar="reply")


def publish(identity: Identity, code: str, chain: list[Node], *members: Node, **more: Any) -> None:
    """Publish a workflow that runs the nodes of `chain` in order. `members` are those inside its blocks."""
    names = ["START", *(each["id"] for each in chain), "END"]
    edges = [{"from": this, "to": following} for this, following in pairwise(names)]
    dsl = {"dslVersion": "1.0", "id": code, "nodes": [*chain, *members], "edges": edges, **more}
    definitions.publish(identity, definitions.create(identity, dsl).pk)


def await_rest(executions: QuerySet[Execution]) -> None:
    """Wait until none of the executions is busy. It polls the database seldom, to spare the server."""
    deadline = time.monotonic() + 120
    while True:
        time.sleep(0.1)
        if not executions.filter(status__in=[status.value for status in BUSY]).exists():
            return
        assert time.monotonic() < deadline, "The runs did not come to rest."
