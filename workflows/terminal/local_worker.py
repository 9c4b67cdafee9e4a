"""Stands in for a worker and beat, for one execution. The lease settles any race with real ones."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from django.conf import settings
from django.db.models import Q

from agent_platform import celery, clock, pubsub, threads
from agent_platform.celery import stopping
from agent_platform.serving.process import hand_back
from workflows.engine import transitions, waits
from workflows.engine.driver import drive
from workflows.models import Execution

POLL_SECONDS = 0.2


@contextmanager
def driving(execution: Execution) -> Iterator[threads.Thread]:
    """Drive the execution on a thread, so that other branches and timers go on while a question is open."""
    changed, done = threading.Event(), threading.Event()
    with pubsub.listen(transitions.topic(execution.pk), changed.set):
        thread = threads.start("driver", partial(_drive_until_done, execution, changed, done))
        try:
            yield thread
        except BaseException:
            # A step in flight may finish and be recorded. The driver then hands its lease back.
            stopping.set()
            raise
        finally:
            done.set()
            changed.set()
            thread.join(settings.AGENT_SHUTDOWN_SECONDS if stopping.is_set() else None)
            if thread.is_alive():
                hand_back()
            else:
                stopping.clear()
            celery.flush()
            pubsub.disconnect()


def _drive_until_done(execution: Execution, changed: threading.Event, done: threading.Event) -> None:
    awake = Execution.rows.of(execution.tenant_id).filter(pk=execution.pk, wake_at__isnull=False)
    while not done.is_set():
        now = clock.now()
        for wait in waits.without_text(execution.waits.filter(closed_seq=None, due_at__lte=now)):
            waits.expire(wait)
        if awake.filter(Q(lease_until=None) | Q(lease_until__lte=now)).exists():
            drive(execution.pk)
        changed.wait(POLL_SECONDS)
        changed.clear()
