"""Approval processes as resources. A key means its latest version."""

from collections.abc import Collection, Iterator

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agent_platform.resources import Entry, Inventory, Reference, ResourceKind, resource_kind
from agent_platform.resources.dependants import Dependant
from agent_platform.tenancy.identity import Identity
from tools.approvals import approvers, processes
from tools.approvals.dependants import approvers_of, open_approvals
from tools.approvals.models import Process


@resource_kind("processes")
class ProcessKind(ResourceKind[Process]):
    model = Process
    permissions = (processes.QUERY,)
    key = "key"
    ignores_case = True
    heading = "Approval processes"

    @property
    def label(self) -> str:
        return _("approval process")

    def rows(self, tenant_id: int) -> QuerySet[Process]:
        return processes.latest(tenant_id)

    def pick_entry(self, identity: Identity, row: Process) -> Entry:
        return {"title": row.name}

    def prompt_entry(self, identity: Identity, row: Process) -> Entry:
        steps = [step["name"] for step in row.steps]
        return {"key": row.key, "name": row.name, "steps": steps, "startedByForm": row.form_code}

    def needs(self, row: Process) -> Iterator[Reference]:
        """Yield its approvers and its form. Each is optional: `why_unusable` says if too few are left."""
        yield from approvers_of(row.steps)
        if row.form_code:
            yield Reference("forms", row.form_code, "inspect", optional=True)

    def why_missing(self, name: int | str | None) -> tuple[str, str]:
        fix = _("Name a deployed process, or deploy it in an earlier step with `process_create_and_deploy`.")
        return super().why_missing(name)[0], fix

    def dependants(self, inventory: Inventory) -> list[Dependant]:
        return [*super().dependants(inventory), *open_approvals(inventory.tenant_id)]

    def way_out(self, row: Process) -> str:
        way_out = _("Deploy %(key)s again with an empty form, or with other approvers.") % {"key": row.key}
        if any(step["role"] for step in row.steps):
            way_out += " " + _("To delete the last member of a role that it asks, give another that role.")
        return way_out

    def why_unusable(
        self, row: Process, reference: Reference, inventory: Inventory
    ) -> tuple[str, str] | None:
        stuck = next(approvers.obstacles(row), None)
        return (stuck.cause, stuck.fix) if stuck else None

    def parts(self, row: Process, reference: Reference) -> Collection[str]:
        return [str(version) for version in range(1, row.version + 1)]

    def no_such_part(self, row: Process, part: str) -> str:
        names = {"key": row.key, "version": part}
        return _("The approval process %(key)s has no version %(version)s.") % names
