"""Limits the trials that a tenant runs at once, since each holds memory, and at times a thread."""

import threading
from collections import defaultdict
from weakref import WeakSet

from django.conf import settings
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from workflows.sandbox.trials import Trial

# Weak, since a trial whose client leaves before its stream begins is dropped without ever running.
_running: defaultdict[int, WeakSet[Trial]] = defaultdict(WeakSet)
_lock = threading.Lock()


def acquire(trial: Trial) -> None:
    with _lock:
        if len(running := _running[trial.tenant_id]) >= settings.AGENT_MAX_TRIALS:
            message = _(
                "Too many trials are running: the limit is %(limit)d at once. Try again when one has ended."
            )
            raise PlatformError("SANDBOX_BUSY", message % {"limit": settings.AGENT_MAX_TRIALS}, status=429)
        running.add(trial)


def release(trial: Trial) -> None:
    with _lock:
        _running[trial.tenant_id].discard(trial)
