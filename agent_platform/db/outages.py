"""Records this process's database outages, and retries until one is over."""

import logging
import time
from collections.abc import Callable

from django.db import Error, connection

from agent_platform.db.errors import is_transient

logger = logging.getLogger(__name__)

RETRY_SECONDS = 0.2
# Refusals that are further apart belong to different outages, and each outage is logged once.
APART_SECONDS = 10

_refused_at = float("-inf")


def record_refusal() -> None:
    """Record that a connection was just refused, and log the start of an outage."""
    global _refused_at
    known, _refused_at = seen_within(APART_SECONDS), time.monotonic()
    if not known:
        logger.warning("The database cannot be reached. Check its server, and DATABASE_URL.")


def seen_within(seconds: float) -> bool:
    return time.monotonic() - _refused_at < seconds


def retry_until_available(action: Callable[[], object]) -> None:
    """Repeat the action for as long as the database is busy or away. A try that failed may have committed."""
    while True:
        try:
            action()
            return
        except Error as error:
            if not is_transient(error):
                raise
        connection.close()
        time.sleep(RETRY_SECONDS)
