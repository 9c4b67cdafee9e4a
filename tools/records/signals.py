"""The signal that tells other apps of a row's change. It is sent inside the write's transaction."""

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
    """The number of runs, each started by the one before, that have led to the change."""
    idle_followers: frozenset[Follower] = frozenset()
    """The `followers` that found nothing as the write began, so that their apps need not look."""
    restored: bool = False
    """Whether the row isn't new, but its deletion was undone."""
    edited: frozenset[str] = frozenset()
    """The columns to which an update gave another value."""


row_changed = Signal()
"""Sent with a FormEvent as `event`."""

followers: list[Follower] = []
"""Functions that each return a query for what acts on a form's rows, such as its triggers.

Apps add theirs as they start. Each takes a tenant's id and the form's key, as `prepared` gives them. They run
as subqueries of the form's query, whose columns they may name with `OuterRef`. So a write makes no extra
query.
"""
