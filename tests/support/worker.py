"""The real worker and beat, on threads of the test process and on whichever broker is configured."""

import time
from contextlib import contextmanager

import pytest
from django.conf import settings
from redis import Redis

from agent_platform import celery, pubsub
from agent_platform.serving.beat import Beat
from agent_platform.serving.worker import Worker


def eventually(condition, seconds=30):
    """Poll a condition and return its first true value. Use it for what happens in another process."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.01)
    return value


@contextmanager
def running(*threads):
    """Run workers and beats, and leave neither a thread nor a message behind."""
    _forget_messages()
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        celery.stopping.set()
        for thread in threads:
            thread.join(timeout=30)
        celery.stopping.clear()
        _forget_messages()
    assert not any(thread.is_alive() for thread in threads), "A task is still running after its test."


@pytest.fixture
def worker(transactional_db):
    with running(Worker(), Beat()):
        yield


@pytest.fixture(scope="session", autouse=True)
def _tidy_redis():
    """Delete the session's Redis keys. Even tests without a worker publish nudges and write to the cache."""
    yield
    if settings.REDIS_URL:
        _forget_messages()
        # The prefix ends in a process id, which may be the start of another's.
        _delete_keys(f"{settings.REDIS_PREFIX}[^0-9]*")


def _forget_messages():
    celery.flush()
    pubsub.disconnect()
    if settings.REDIS_URL:
        _delete_keys(f"{settings.REDIS_PREFIX}:celery:*")
    else:
        celery.app.control.purge()


def _delete_keys(pattern):
    with Redis.from_url(settings.REDIS_URL) as redis:
        for key in redis.scan_iter(pattern, count=1000):
            redis.delete(key)
