"""A mock model provider and partner API. It answers `/SECONDS/…` after that many seconds.

It keeps connections alive, and costs little CPU, as it shares the machine with what is measured.
"""

import asyncio
import json
import re
import ssl
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

ANSWER = "Done."
BODY = {
    "choices": [{"message": {"role": "assistant", "content": ANSWER}, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 8, "completion_tokens": 2, "total_tokens": 10},
}
HANG_UP = "/hang-up"
"""This path closes every connection, and answers how many others were made since it was last asked for."""

_connections: list[asyncio.StreamWriter] = []


@contextmanager
def running(certificate: Path | None = None) -> Iterator[str]:
    """Start the server in a process of its own, and yield its URL. A certificate's file holds its key too."""
    command = [sys.executable, "-m", __name__, str(certificate or "")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield f"{'https' if certificate else 'http'}://127.0.0.1:{int(process.stdout.readline())}"
        finally:
            process.kill()


def _reply(value: object) -> bytes:
    body = json.dumps(value).encode()
    return (
        b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n" % len(body) + body
    )


_REPLY = _reply(BODY)


async def _answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    _connections.append(writer)
    with closing(writer), suppress(asyncio.IncompleteReadError, OSError):
        while True:
            head = await reader.readuntil(b"\r\n\r\n")
            if length := re.search(rb"(?i)content-length: (\d+)", head):
                await reader.readexactly(int(length[1]))
            path = head.split(maxsplit=2)[1].decode()
            if path == HANG_UP:
                writer.write(_reply(len(_connections) - 1))
                while _connections:
                    _connections.pop().close()
                return
            if seconds := float(path.split("/")[1]):
                await asyncio.sleep(seconds)
            writer.write(_REPLY)


async def _serve(certificate: str) -> None:
    tls = None
    if certificate:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate)
    # asyncio sets TCP_NODELAY on each connection.
    server = await asyncio.start_server(_answer, "127.0.0.1", 0, backlog=1024, ssl=tls)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve(sys.argv[1]))
