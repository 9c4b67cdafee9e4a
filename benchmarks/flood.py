"""Sends webhooks from many clients at once, as fast as they are answered, in a process of its own."""

import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException


@contextmanager
def sending(port: int, path: str, token: str, clients: int) -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-m", __name__, str(port), path, token, str(clients)]) as process:
        try:
            yield
        finally:
            process.kill()


def _send(port: int, path: str, token: str) -> None:
    headers = {"Content-Type": "application/json", "X-Webhook-Token": token}
    while True:
        with closing(HTTPConnection("127.0.0.1", port)) as http, suppress(OSError, HTTPException):
            while True:
                http.request("POST", path, b"{}", headers)
                http.getresponse().read()


if __name__ == "__main__":
    port, path, token, clients = sys.argv[1:]
    with ThreadPoolExecutor(int(clients)) as senders:
        for _client in range(int(clients)):
            senders.submit(_send, int(port), path, token)
