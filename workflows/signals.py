"""News for other apps. Each is sent inside the transaction that makes it true."""

from django.dispatch import Signal

definition_edited = Signal()
"""With `definition`, a draft that has been saved again."""

definition_published = Signal()
"""With `definition`."""

gate_asking = Signal()
"""With `tenant_id`, `execution_id` (None in a trial) and `path`. A receiver may return user ids to ask."""

wait_opened = Signal()
"""With `wait`."""

wait_closed = Signal()
"""With `wait`, whether it was answered, timed out or withdrawn."""

wait_reassigned = Signal()
"""With `wait`, a gate, and `newcomers`, the users whom it did not ask before."""

execution_cancelled = Signal()
"""With `execution`, `by`, an identity, and `reason`. The run may have yet to be wound up."""

execution_ended = Signal()
"""With `execution`."""

trigger_skipped = Signal()
"""With `definition` and `reason`, a sentence: its trigger fired, and no run could be started."""

schedule_invalid = Signal()
"""With `definition` and `reason`, a sentence: its schedule fired, with an error that validation refuses."""
