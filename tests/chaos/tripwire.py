"""A plug-in for the embedded server, which slows its commits down and kills it at one that runs share.

A file named `before` or `after` in the data folder arms it once. A signal from outside would miss.
"""

import os
import signal
import time
from contextlib import suppress
from types import SimpleNamespace

from django.conf import settings

from agent_platform.db import shared_commits
from agent_platform.db.sqlite import write_lock

# As on a slow disk, so that writes meet in the queue.
TURN_SECONDS = 0.005


def _die_if_armed(moment):
    with suppress(FileNotFoundError):
        (settings.AGENT_DATA_DIR / moment).unlink()
        os.kill(os.getpid(), signal.SIGKILL)


def _commit_together(connection, writes, plain=shared_commits._commit_together):
    plain(connection, [*writes, SimpleNamespace(make=lambda _connection: _die_if_armed("before"))])
    _die_if_armed("after")


def _release(plain=write_lock.release):
    time.sleep(TURN_SECONDS)
    plain()


shared_commits._commit_together, write_lock.release = _commit_together, _release
