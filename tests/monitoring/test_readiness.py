import shutil
import threading
from types import SimpleNamespace

import pytest
from django.db import OperationalError

from agent_platform.db import outages
from agent_platform.monitoring import disk, probes, pulse, readiness
from agent_platform.monitoring.models import Process
from agent_platform.monitoring.pulse import Duty, Pulse
from agent_platform.serving.beat import Beat
from agent_platform.serving.worker import Worker
from tests.monitoring.support import other_process
from tests.support.worker import eventually, running
from tests.workflows.test_admin import browser
from workflows.engine import run_queue

pytestmark = pytest.mark.usefixtures("transactional_db")

GIB = 1024**3


def failing(client):
    reply = client.get("/readyz")
    found = {name for name, status in reply.json()["data"].items() if status == "failing"}
    assert reply.status_code == (503 if found else 200)
    return found


def test_a_worker_and_beat_make_it_ready_until_they_stop(client):
    assert failing(client) == {"worker", "sweep"}
    with running(Pulse(), Worker(), Beat()):
        eventually(lambda: not failing(client))
        eventually(Process.objects.filter(**{f"{duty}__isnull": False for duty in Duty}).exists)
    assert not Process.objects.exists()
    assert failing(client) == {"worker", "sweep"}
    assert client.get("/healthz").status_code == 200


def test_a_worker_whose_dispatcher_is_stuck_is_not_alive(client, monkeypatch, later):
    stuck, freed, look = threading.Event(), threading.Event(), run_queue.due_shares
    with running(Pulse(), Worker(), Beat()):
        eventually(lambda: not failing(client))
        monkeypatch.setattr(run_queue, "due_shares", lambda: (stuck.set(), freed.wait(30), look())[-1])
        assert stuck.wait(30)
        later(seconds=pulse.STALE_SECONDS, and_work=False)
        eventually(lambda: failing(client) == {"worker"})
        freed.set()
        eventually(lambda: not failing(client))


@pytest.mark.parametrize("still_done", [Duty.SWEEP, Duty.TRIGGER])
def test_the_sweep_has_stalled_if_either_timers_or_schedules_go_unattended(client, later, still_done):
    other_process()
    assert failing(client) == set()
    later(seconds=pulse.STALE_SECONDS, and_work=False)
    other_process(Duty.DISPATCH, still_done)
    assert failing(client) == {"sweep"}
    assert "timers and schedules don't fire" in client.get("/readyz").json()["msg"]


def test_the_row_of_a_killed_process_is_deleted_after_a_day(later):
    old = other_process()
    later(days=2, and_work=False)
    recent = other_process()
    with running(Pulse()):
        eventually(lambda: not Process.objects.filter(pk=old.pk).exists())
    assert list(Process.objects.all()) == [recent]


@pytest.mark.parametrize(
    ("size", "free", "is_full"),
    [(100 * GIB, GIB, False), (100 * GIB, 2**20, True), (2**24, 2**23, False), (2**24, 0, True)],
)
def test_a_full_disk_fails_both_checks(client, monkeypatch, size, free, is_full):
    other_process()
    monkeypatch.setattr(disk, "_folder", lambda: ".")
    monkeypatch.setattr(shutil, "disk_usage", lambda _folder: SimpleNamespace(total=size, free=free))
    assert failing(client) == ({"disk"} if is_full else set())
    assert ("disk is full" in client.get("/healthz").json()["msg"]) == is_full


def test_a_write_that_found_no_room_fails_both_checks_whatever_is_free(client):
    outages.record_full_disk(OperationalError("database or disk is full"))
    assert (failing(client), client.get("/healthz").status_code) == ({"disk"}, 503)


def test_a_database_that_refuses_writes_fails_both_checks_and_no_worker_is_blamed(client, monkeypatch):
    def refuse(**_lookup):
        raise OperationalError("attempt to write a readonly database")

    with running(Pulse()):
        with monkeypatch.context() as patch:
            patch.setattr(Process.objects, "filter", refuse)
            eventually(lambda: client.get("/healthz").status_code == 503)
            assert failing(client) == {"database"}
        eventually(lambda: client.get("/healthz").status_code == 200)


def test_a_database_that_fails_is_logged_once_with_the_cause(client, monkeypatch, caplog):
    def fail():
        raise OperationalError("gone away")

    assert client.get("/healthz").status_code == 200
    with monkeypatch.context() as patch:
        patch.setattr(pulse, "read", fail)
        assert [client.get("/healthz").json()["error"] for _ in range(2)] == ["NOT_READY"] * 2
    assert (client.get("/healthz").status_code, caplog.text.count("gone away")) == (200, 1)


def test_a_database_that_hangs_fails_both_checks_and_is_asked_once(client, monkeypatch):
    other_process()
    asked, freed, read = [], threading.Event(), pulse.read
    with monkeypatch.context() as patch:
        patch.setattr(probes, "TIMEOUT_SECONDS", 0.05)
        patch.setattr(probes, "WAIT_SECONDS", 0.05)
        patch.setattr(pulse, "read", lambda: (asked.append(1), freed.wait(30), read())[-1])
        assert [failing(client) - {"redis"} for _ in range(3)] == [{"database"}] * 3
        assert client.get("/healthz").status_code == 503
        assert eventually(lambda: asked) == [1]
    freed.set()
    eventually(lambda: not failing(client))


def test_a_slow_answer_is_not_waited_for_while_there_is_an_earlier_one(monkeypatch):
    answers, freed = iter(["first", "second"]), threading.Event()
    probe = probes.Probe("probe", lambda: freed.wait(30) and next(answers))
    freed.set()
    assert probe.answer(0) == "first"
    freed.clear()
    monkeypatch.setattr(probes, "WAIT_SECONDS", 0)
    assert probe.answer(0) == "first"
    freed.set()


def test_a_redis_that_is_away_fails_the_check(client, settings, closed_url):
    other_process()
    settings.REDIS_URL = url = closed_url.replace("http", "redis")
    settings.CACHES = {"default": {"BACKEND": "django_redis.cache.RedisCache", "LOCATION": url}}
    assert failing(client) == {"redis"}


def test_each_change_is_logged_once_in_english(client, caplog):
    for _ in range(2):
        assert (
            "没有存活的工作进程"
            in client.get("/readyz", headers={"Accept-Language": "zh-hans"}).json()["msg"]
        )
    other_process()
    for _ in range(2):
        client.get("/readyz")
    assert [message[:29] for message in caplog.messages] == ["Not ready. No worker is alive", "Ready again."]


def test_a_change_is_logged_although_nobody_asks(monkeypatch, caplog):
    monkeypatch.setattr(pulse, "STALE_SECONDS", 0)
    with running(readiness.Watch()):
        eventually(lambda: "Not ready." in caplog.text)


def test_the_dashboard_names_each_cause(owner):
    client = browser(owner)
    other_process(Duty.DISPATCH)
    page = client.get("/admin/").text
    assert ("is not ready" in page, "has stalled" in page, "No worker" in page) == (True, True, False)
    other_process()
    assert "The server is ready" in client.get("/admin/").text
