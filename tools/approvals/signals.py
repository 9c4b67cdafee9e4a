"""Signals for other apps. Each is sent inside the transaction that makes the change."""

from django.dispatch import Signal

task_opened = Signal()
"""Sent with `task` when an approver is asked."""

task_reassigned = Signal()
"""Sent with `task`, which has closed, and the `identity` that reassigned it."""

instance_locking = Signal()
"""Sent with `instance` before it is locked. A receiver takes the locks that must come first."""

instance_deciding = Signal()
"""Sent with the locked `instance` before a decision. A receiver refuses it by raising PlatformError."""

instance_ended = Signal()
"""Sent with `instance` when it has ended, in any status."""
