"""Looks up host names within a deadline.

The system's resolver takes no timeout, so it is asked on a thread, which may outlast those who wait for it.
Calls for one name share that thread, and tenants share a bounded number of such threads fairly.
"""

import socket
import threading
from concurrent.futures import Future
from contextlib import ExitStack
from time import monotonic

from agent_platform import fair_share, threads

MAX_LOOK_UPS = 44

_slots = fair_share.Slots(MAX_LOOK_UPS)
_lock = threading.Lock()
_under_way: dict[str, Future[list[str]]] = {}


def addresses_of(host: str, seconds: float) -> list[str]:
    """Return the host's addresses, or raise OSError. No answer is kept for later."""
    deadline = monotonic() + seconds
    found = _under_way.get(host) or _begin(host, seconds)
    return found.result(deadline - monotonic())


def _begin(host: str, seconds: float) -> Future[list[str]]:
    share = fair_share.current()
    if not _slots.take(share, seconds):
        raise TimeoutError
    with _lock, ExitStack() as unless_started:
        unless_started.callback(_slots.give_back, share)
        if host not in _under_way:
            found: Future[list[str]] = Future()
            threads.start("resolve", lambda: _look_up(host, found, share), inherit=False)
            _under_way[host] = found
            unless_started.pop_all()
        return _under_way[host]


def _look_up(host: str, found: Future[list[str]], share: fair_share.Share) -> None:
    try:
        try:
            entries = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        finally:
            # Before the answer is given, so that the caller's next call is a look-up of its own.
            with _lock:
                del _under_way[host]
            _slots.give_back(share)
    except (OSError, UnicodeError) as error:
        found.set_exception(OSError(str(error)))
    else:
        found.set_result(list(dict.fromkeys(str(entry[4][0]) for entry in entries)))
