"""Runs the parts of an installation as one process, and ends it within seconds of being asked."""

import logging
import os
import signal
import time
from functools import partial

from django import db
from django.conf import settings
from django.core.management import CommandError
from django.utils.translation import gettext as _

from agent_platform import celery, collector, pubsub, threads
from agent_platform.api import turns
from agent_platform.backups import guard
from agent_platform.celery import stopping
from agent_platform.db import integrity
from agent_platform.monitoring import tracing
from agent_platform.signals import abandoning

logger = logging.getLogger(__name__)

# For handing back what is still in flight after AGENT_SHUTDOWN_SECONDS. The database may be away.
HAND_BACK_SECONDS = 3
SIGNALS = (signal.SIGINT, signal.SIGTERM)


def require_redis(command: str) -> None:
    if not settings.REDIS_URL:
        raise CommandError(
            _(
                "`%(command)s` reaches the other processes through Redis, and REDIS_URL is not set. "
                "Set it, as in redis://127.0.0.1:6379/0, or run everything in one process with `serve`."
            )
            % {"command": command}
        )


def require_database() -> None:
    if db.connection.vendor == "sqlite" and (fault := integrity.fault_at_start(guard.sqlite_file())):
        message = _(
            "The database %(file)s is damaged (%(cause)s). Copying a backup over it does that. "
            "Run `agent-platform restore FILE` with a backup."
        )
        raise CommandError(message % {"file": guard.sqlite_file(), "cause": fault})
    try:
        db.connection.ensure_connection()
    except guard.RestoreUnfinished:
        raise
    except db.Error as error:
        message = _("Cannot open the database: %(cause)s. Check DATABASE_URL, and that its server is up.")
        raise CommandError(message % {"cause": error}) from None


def stop_on_signals() -> None:
    """Have the first Ctrl-C or SIGTERM set `stopping`, and a second end the process at once."""

    def stop(*_signal: object) -> None:
        for number in SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        stopping.set()

    for number in SIGNALS:
        signal.signal(number, stop)


def run(*parts: threads.Thread) -> None:
    """Start the parts, and return once they have stopped. If one fails, all stop, so a supervisor sees it."""
    db.connections.close_all()
    tracing.start()
    collector.freeze()
    for part in parts:
        part.start()
    # Not `stopping.wait`: the signal handler runs on this thread, and needs that event's lock.
    while not stopping.is_set() and all(part.is_alive() for part in parts):
        time.sleep(0.1)
    failed = not stopping.is_set()
    stopping.set()

    threads.start("shutdown", partial(_abandon, int(failed)), inherit=False)
    for part in parts:
        part.join()
    celery.flush()
    pubsub.disconnect()
    turns.connections.close_idle()
    if failed:
        raise CommandError(_("Stopped because of the error above."))


def hand_back() -> None:
    """Let other processes take up at once what this one will not finish."""

    def announce() -> None:
        abandoning.send_robust(None)
        celery.flush()

    threads.start("hand-back", announce, inherit=False).join(HAND_BACK_SECONDS)


def _abandon(status: int) -> None:
    """End the process with this status if it is still running after AGENT_SHUTDOWN_SECONDS."""
    time.sleep(settings.AGENT_SHUTDOWN_SECONDS)
    logger.warning("Stopping with work in flight. AGENT_SHUTDOWN_SECONDS would give it longer.")
    hand_back()
    tracing.stop()
    # An ordinary exit would wait for every pool's threads.
    os._exit(status)
