"""News for other apps. Each is sent inside the transaction that makes it true."""

from django.dispatch import Signal

task_opened = Signal()
"""With `task`."""

task_reassigned = Signal()
"""With `task`, which has closed, and the `identity` that handed it on."""

instance_locking = Signal()
"""With `instance`, which is about to be locked. A receiver takes the locks that must come first."""

instance_deciding = Signal()
"""With `instance`, which is locked. A receiver refuses the decision by raising PlatformError."""

instance_ended = Signal()
"""With `instance`, however it ended."""
