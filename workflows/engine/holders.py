"""Tells for certain which holders of leases have died, among those that shared this AGENT_DATA_DIR.

A process that claims a run names itself in the claim, and keeps a file there locked. The system frees that
lock when the process ends, however it ends, and not while it is merely frozen.
"""

import atexit
import fcntl
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from secrets import token_hex

from django.conf import settings
from django.db import connection

_lock = threading.Lock()
_own_name = ""


def own_name() -> str:
    """Return this process's name as a holder, or nothing while its file cannot be made."""
    global _own_name
    if not _own_name:
        with _lock, suppress(OSError):
            _own_name = _own_name or _register()
    return _own_name


def dead() -> Iterator[tuple[str, Path]]:
    """Yield the name and the file of each dead holder. Delete the file once its leases are dealt with."""
    for path in _folder().glob("*.lock"):
        try:
            descriptor = os.open(path, os.O_RDWR)
        except OSError:
            continue  # It has just been deleted, or is another user's.
        try:
            # Kept meanwhile, so that a process which has only just made the file cannot claim anything yet.
            if _try_lock(descriptor):
                yield _name(path, descriptor), path
        finally:
            os.close(descriptor)


def _register() -> str:
    _folder().mkdir(exist_ok=True)
    path = _folder() / f"{token_hex(6)}.lock"
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
    if not (_try_lock(descriptor) and path.exists()):
        os.close(descriptor)
        path.unlink(missing_ok=True)
        return ""
    atexit.register(path.unlink, missing_ok=True)
    return _name(path, descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


def _name(path: Path, descriptor: int) -> str:
    # A copy of the file is never locked, nor always the file as another machine sees it. Those get other
    # names, which match no claim. SQLite has one machine, though a new container has a new host name.
    host = "" if connection.vendor == "sqlite" else socket.gethostname()
    return f"{path.stem}.{os.fstat(descriptor).st_ino}@{host}"


def _folder() -> Path:
    return settings.AGENT_DATA_DIR / "workers"
