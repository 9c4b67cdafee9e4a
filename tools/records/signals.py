"""News for other apps. It is sent inside the transaction that makes it true."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from django.db.models import QuerySet
from django.dispatch import Signal

from agent_platform.tenancy.identity import Identity

Follower = Callable[[int, str], QuerySet[Any]]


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
    idle_followers: frozenset[Follower] = frozenset()
    """The `followers` that found nothing as the write began, so that their apps need not look."""
    restored: bool = False
    """The row isn't new: its deletion was undone."""
    edited: frozenset[str] = frozenset()
    """The columns to which an update gave another value."""


row_changed = Signal()
"""With `event`."""

followers: list[Follower] = []
"""Each finds what may act on a form's rows, from a tenant's id and the form's key, as `prepared` gives them.

Apps add theirs as they start. They are asked within the query for the form, which spares a write theirs.
"""
