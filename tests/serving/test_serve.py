import signal
import socket
import threading

import pytest
from django.core.management import CommandError, call_command
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from agent_platform.celery import stopping
from agent_platform.serving import process
from tests.support.worker import eventually


def test_serve_runs_every_part_and_ctrl_c_ends_it_quietly_despite_an_open_stream(start):
    server = start("serve", "--demo", "--port", "0")
    assert server.get("/healthz").status_code == 200
    eventually(lambda: server.hears("worker") and server.hears("tick"))
    with server.get("/probe/stream", stream=True):
        server.process.send_signal(signal.SIGINT)
        assert server.status() == 0
    assert server.output.splitlines()[-2:] == ["probe: demo", f"Ready at {server.url}/ (Ctrl-C stops it)"]
    assert "WARNING" not in server.output


def test_sigterm_ends_serve_although_a_task_never_does(start):
    server = start("serve", "--port", "0")
    server.get("/probe/hang")
    server.says("probe: hanging")
    server.process.terminate()
    assert server.status() == 0
    assert "probe: told to stop" in server.output
    assert "work in flight" in server.output
    assert "probe: demo" not in server.output


def test_websockets_admit_our_pages_and_clients_without_an_origin(start):
    server = start("serve", "--port", "0", CSRF_TRUSTED_ORIGINS="https://agents.example.com")

    def greeting(origin, path="/ws/probe"):
        try:
            with connect(server.url.replace("http", "ws") + path, origin=origin, proxy=None) as websocket:
                return websocket.recv(timeout=30)
        except InvalidStatus as refusal:
            return refusal.response.status_code

    for origin in (None, server.url, "https://agents.example.com"):
        assert greeting(origin) == "AnonymousUser"
    for origin in ("https://other.example.com", "http://127.0.0.1:1", "null"):
        assert greeting(origin) == 403
    assert greeting(None, "/ws/unknown") == 403


def test_a_taken_port_is_a_one_line_error(start):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        server = start("serve", "--port", str(port))
        assert server.status() == 1
    (line,) = server.output.splitlines()
    assert f"Port {port} on 127.0.0.1 is in use" in line


def test_an_impossible_port_is_named(db):
    with pytest.raises(CommandError, match="port 70000"):
        call_command("serve", "--port", "70000")


@pytest.mark.parametrize("command", ["worker", "beat", "serve --web-only"])
def test_the_distributed_parts_say_that_they_need_redis(command, settings):
    settings.REDIS_URL = ""
    with pytest.raises(CommandError, match=f"`{command}` .* REDIS_URL is not set"):
        call_command(*command.split())


def test_a_part_that_dies_stops_the_others_and_fails_the_process(monkeypatch):
    monkeypatch.setattr(process, "_abandon", lambda status: None)
    survivor = threading.Thread(target=stopping.wait)
    try:
        with pytest.raises(CommandError):
            process.run(survivor, threading.Thread())
    finally:
        stopping.clear()
    assert not survivor.is_alive()
