"""Signals for other apps. Each is sent inside the transaction that makes the change."""

from django.dispatch import Signal

definition_edited = Signal()
"""Sent with `definition`, a draft that has been saved again."""

definition_published = Signal()
"""Sent with `definition`."""

gate_asking = Signal()
"""Sent with `tenant_id`, `execution_id` (None in a trial) and `path`.

A receiver may return the ids of the users to ask.
"""

wait_opened = Signal()
"""Sent with `wait`."""

wait_closed = Signal()
"""Sent with `wait`, whether it was answered, timed out or withdrawn."""

wait_reassigned = Signal()
"""Sent with `wait`, a gate, and `newcomers`, the users whom it did not ask before."""

execution_cancelled = Signal()
"""Sent with `execution`, `by`, an identity, and `reason`. The run may have yet to be wound up."""

execution_ended = Signal()
"""Sent with `execution`."""

trigger_skipped = Signal()
"""Sent with `definition` and a `reason` when its trigger fired, and no run could be started."""

schedule_invalid = Signal()
"""Sent with `definition` and a `reason` when its schedule fired, and has an error that validation refuses."""
