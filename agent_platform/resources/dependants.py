"""Describes one thing that uses resources. Each kind lists its own, in `ResourceKind.dependants`."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.contrib import admin
from django.db.models import Model
from django.urls import reverse

from agent_platform.resources.references import Reference
from agent_platform.tenancy.identity import Identity

if TYPE_CHECKING:
    from agent_platform.resources.inventory import Inventory


@dataclass(frozen=True, eq=False)
class Dependant:
    """A resource that uses others, or a group of unfinished runs, open gates or open approvals."""

    kind: str
    """The name of its kind of resource, or of the group, such as "runs"."""
    label: str
    """The word for that kind, in the reader's language."""
    name: str
    model: type[Model]
    """The model whose admin pages show it."""
    needs: Sequence[Reference]
    """The resources without which it would fail."""
    way_out: str
    """A sentence that says how to make it do without one of them."""
    row: Any = None
    """The row, if it is a resource itself. Whatever uses that row also uses `needs`."""
    filters: Mapping[str, Any] | None = None
    """For a group, the query that finds it in the admin's list."""
    has_copy_of: Sequence[Reference] = ()
    """The resources that it has pinned a copy of, or only watches, and so would outlive."""
    runs_as: Collection[int] = ()
    """The ids of the members in whose name it runs unattended."""
    errors: "Callable[[Inventory], Mapping[Hashable, str]]" = lambda inventory: {}
    """Validates it as the database is now, and returns the errors by their places. It may be slow."""

    def url_for(self, identity: Identity) -> str | None:
        """Return the address of its admin page, if there is one and this member may open it."""
        pages = admin.site.get_model_admin(self.model) if admin.site.is_registered(self.model) else None
        if not (area := getattr(pages, "area", None)) or not identity.can(f"{area}:query"):
            return None
        prefix = f"admin:{self.model._meta.app_label}_{self.model._meta.model_name}"
        if self.row:
            return reverse(f"{prefix}_change", args=[self.row.pk])
        return reverse(f"{prefix}_changelist", query=self.filters)
