"""News for other apps. It is sent inside the transaction that makes it true."""

from dataclasses import dataclass
from typing import Any, Literal

from django.dispatch import Signal

from agent_platform.tenancy.identity import Identity


@dataclass(frozen=True, slots=True)
class FormEvent:
    identity: Identity
    """Who made the change."""
    form_code: str
    event_type: Literal["create", "update", "delete"]
    data_id: int
    data: dict[str, Any]
    """The whole row, as the form gives it: after the change or, for a deletion, before."""
    depth: int = 0
    """How many runs, each started by the one before, have led to it."""


row_changed = Signal()
"""With `event`."""
