import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager

import pytest

from tests.support.worker import eventually

pytestmark = pytest.mark.skipif(not shutil.which("redis-server"), reason="redis-server is not installed")


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def redis(port, folder):
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", folder]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            yield server
        finally:
            server.kill()


def test_web_worker_and_beat_work_together_through_outages_of_redis(start, port, tmp_path):
    url = f"redis://127.0.0.1:{port}/0"
    web = start("serve", "--web-only", "--port", "0", REDIS_URL=url)
    assert not web.hears("worker")
    worker, beat = start("worker", REDIS_URL=url), start("beat", REDIS_URL=url)
    worker.says("waiting for its broker")

    with redis(port, tmp_path):
        eventually(lambda: web.hears("worker") and web.hears("tick"))
        assert web.get("/probe/echo").json() == {"heard": 1}
    assert not web.hears("worker")

    with redis(port, tmp_path) as server:
        eventually(lambda: web.hears("worker") and web.hears("tick"))
        server.send_signal(signal.SIGSTOP)
        assert not web.hears("worker")

    for part in (web, worker, beat):
        part.process.terminate()
    for part in (web, worker, beat):
        assert part.status() == 0
        assert "Traceback" not in part.output
    assert web.output.count("Workers cannot be nudged") == 1
