"""Workflows as resources. A code means its effective version, and `code@version` that very one."""

from collections.abc import Iterator

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agent_platform.resources import Entry, Inventory, Reference, ResourceKind, resource_kind
from agent_platform.resources.dependants import Dependant
from agent_platform.tenancy.identity import Identity
from tools.catalog import Catalog
from workflows.definitions import dependants
from workflows.dsl.reader import read
from workflows.models import Definition


@resource_kind("workflows")
class WorkflowKind(ResourceKind[Definition]):
    model = Definition
    permissions = ("agent:workflow:query",)
    key = "code"
    contract = ("status", "primary_flag")
    in_use_code = "WORKFLOW_DEF_STATE_INVALID"
    singular = "workflow"
    heading = "Published workflows, for sub_workflow"

    @property
    def label(self) -> str:
        return _("workflow")

    def rows(self, tenant_id: int) -> QuerySet[Definition]:
        runnable = Definition.rows.of(tenant_id).exclude(status=Definition.Status.DRAFT)
        return runnable.defer("dsl").order_by("code", "-primary_flag", "-version")

    def names_of(self, row: Definition) -> list[str]:
        versioned = f"{row.code}@{row.version}"
        return [row.code, versioned] if row.status == Definition.Status.PUBLISHED else [versioned]

    def is_listed(self, identity: Identity, row: Definition) -> bool:
        return self.may_list(identity) or row.was_planned_by(identity.user_id)

    def known_to(self, identity: Identity) -> list[Definition]:
        """Return each code's effective version, if the member may know of it."""
        effective: dict[str, Definition] = {}
        for row in self.rows(identity.tenant_id).filter(status=Definition.Status.PUBLISHED):
            effective.setdefault(row.code, row)
        return [row for row in effective.values() if self.is_listed(identity, row)]

    def pick_entry(self, identity: Identity, row: Definition) -> Entry:
        return {"title": row.name, "description": row.description, "id": row.pk}

    def prompt_entries(self, identity: Identity) -> Iterator[Entry]:
        known = [row.pk for row in self.known_to(identity)]
        rows = Definition.rows.of(identity.tenant_id).filter(pk__in=known).order_by("code")
        return (self.prompt_entry(identity, row) for row in rows.iterator(chunk_size=50))

    def prompt_entry(self, identity: Identity, row: Definition) -> Entry:
        graph = read(row.dsl)[0]
        inputs = {
            key + "?" * (not variable.required): variable.type or "any"
            for key, variable in graph.variables.items()
        }
        writes = sorted({name for node in graph.nodes.values() for name in node.config_outputs})
        return {"code": row.code, "name": row.name, "about": row.description, "in": inputs, "writes": writes}

    def needs(self, row: Definition) -> list[Reference]:
        """Return what its own trigger and nodes name, its sub-workflows among them, but for what it makes."""
        return dependants.without_own(
            dependants.distinct_references(read(row.dsl)[0], Catalog(row.tenant_id))
        )

    def dependants(self, inventory: Inventory) -> Iterator[Dependant]:
        return dependants.of(inventory)
