"""Tracks the moment at which an outside write leaves the process.

Until then the step can be stopped, and whatever stops it leaves no doubt. From then on it may have happened.
"""

from collections.abc import Callable
from threading import Lock

from agent_platform.db import pool
from workflows.engine.leases import LeaseLost


class Send:
    """An attempt's permission to send. The step's thread uses it, and another thread may revoke it."""

    def __init__(self, confirm_lease: Callable[[], None] | None) -> None:
        self.has_begun = False
        self._confirm_lease = confirm_lease
        self._is_revoked = False
        self._lock = Lock()

    def begin(self) -> None:
        """Raise unless the step may still send, and else note that it does."""
        if self._confirm_lease:
            self._confirm_lease()
            pool.release()
        with self._lock:
            if self._is_revoked:
                raise LeaseLost
            self.has_begun = True

    def revoke(self) -> bool:
        """Forbid any further send, and return whether that came before the first."""
        with self._lock:
            self._is_revoked = True
            return not self.has_begun
