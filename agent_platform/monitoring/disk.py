"""Measures the disk that holds the database, where that is on this machine."""

import shutil
import socket
from functools import cache
from pathlib import Path
from typing import NamedTuple

from django.db import connection

# With less than this free, or less than this part of a small disk, the next large step would not fit.
MIN_FREE_BYTES = 32 * 1024 * 1024
MIN_FREE_PART = 0.02


class Space(NamedTuple):
    size: int
    free: int

    @property
    def is_full(self) -> bool:
        return self.free < min(MIN_FREE_BYTES, self.size * MIN_FREE_PART)


def space() -> Space | None:
    """Return the disk's size and free bytes, or None if this process cannot see that disk."""
    if (folder := _folder()) is None:
        return None
    try:
        usage = shutil.disk_usage(folder)
    except OSError:
        return None
    return Space(usage.total, usage.free)


@cache
def _folder() -> Path | None:
    if connection.vendor == "sqlite":
        return Path(connection.settings_dict["NAME"]).resolve().parent
    with connection.cursor() as cursor:
        cursor.execute("SELECT @@hostname, @@datadir")
        host, folder = cursor.fetchone()
    # Not by its address: 127.0.0.1 may be a tunnel or a container's port.
    return Path(folder) if host == socket.gethostname() else None
