"""Limits the trials that a tenant runs at once, since each holds memory, and at times a thread."""

import threading
from collections import defaultdict
from weakref import WeakSet

from django.conf import settings
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from workflows.sandbox.trials import Trial

RETRY_SECONDS = 5

# Weak, since a trial whose client leaves before its stream begins is dropped without ever running.
_running: defaultdict[int, WeakSet[Trial]] = defaultdict(WeakSet)
_lock = threading.Lock()


def check_room(tenant_id: int) -> None:
    if len(_running[tenant_id]) >= settings.AGENT_MAX_TRIALS:
        message = _(
            "Too many trials are running: the limit is %(limit)d at once. Try again when one has ended."
        )
        limit, retry = {"limit": settings.AGENT_MAX_TRIALS}, {"retryAfter": RETRY_SECONDS}
        raise PlatformError("SANDBOX_BUSY", message % limit, status=429, data=retry)


def acquire(trial: Trial) -> None:
    with _lock:
        check_room(trial.tenant_id)
        _running[trial.tenant_id].add(trial)


def release(trial: Trial) -> None:
    with _lock:
        _running[trial.tenant_id].discard(trial)
