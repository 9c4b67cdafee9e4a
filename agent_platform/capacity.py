"""Divides the process's file descriptors between its parts, so that no load can use them all up.

A quarter is left over for the database, child processes, files and Redis.
"""

import resource
from contextlib import suppress
from functools import cache

from django.conf import settings

# Enough for every default. Some systems report a hard limit that they would refuse as a soft one.
_WANTED = 10_240


@cache
def descriptors() -> int:
    """Return how many descriptors the process may open, having raised its limit as far as it is allowed."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = max(_WANTED, 8 * settings.AGENT_WORKER_THREADS)
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return wanted
    with suppress(ValueError, OSError):
        raised = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
        return raised
    return soft


def run_threads() -> int:
    """Return how many runs a worker drives at once. Each may have a call open."""
    return int(min(settings.AGENT_WORKER_THREADS, descriptors() // 4))


def branch_threads() -> int:
    """Return how many further steps those runs may have under way, in their parallel blocks and loops."""
    return int(min(2 * max(settings.AGENT_WORKER_THREADS, 256), descriptors() * 3 // 16))


def web_clients() -> int:
    """Return how many clients the web server keeps connected."""
    return descriptors() // 4


def request_threads() -> int:
    """Return how many of those clients' requests may have a thread at once. Each may have a call open."""
    return min(web_clients() // 4, 128)


def model_streams() -> int:
    """Return how many replies of the assistant and the planner may be written at once."""
    return min(web_clients() // 4, 256)


def idle_connections() -> int:
    """Return how many outbound connections are kept open for reuse."""
    return min(descriptors() // 16, 256)
