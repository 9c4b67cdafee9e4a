"""Data interfaces as resources."""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from agent_platform.resources import ArgumentSchema, Entry, Inventory, Reference, ResourceKind, resource_kind
from agent_platform.tenancy.identity import Identity
from tools.interfaces import placeholders
from tools.interfaces.models import DataInterface
from tools.interfaces.placeholders import SECRET


@resource_kind("interfaces")
class InterfaceKind(ResourceKind[DataInterface]):
    """Data interfaces. They list no `parts`, as the parameter schema says what a call may give."""

    model = DataInterface
    permissions = ("agent:interface:query",)
    key = "code"
    contract = ("code", "method", "url", "headers", "params_schema", "read_only")
    heading = "Data interfaces"

    def normalize(self, name: str) -> str:
        return name.strip()

    def is_listed(self, identity: Identity, row: DataInterface) -> bool:
        verb = "read" if row.read_only else "invoke"
        return self.may_list(identity) or identity.can(f"agent:interface:{verb}")

    def pick_entry(self, identity: Identity, row: DataInterface) -> Entry:
        schema = {"type": "object", **row.params_schema}
        return {"title": row.name, "description": row.description, "schema": schema}

    def prompt_entry(self, identity: Identity, row: DataInterface) -> Entry:
        return {
            "code": row.code,
            "name": row.name,
            "about": row.description,
            "via": "data_interface_query" if row.read_only else "data_interface_invoke",
            "params": ArgumentSchema({"type": "object", **row.params_schema}),
        }

    def needs(self, row: DataInterface) -> Iterator[Reference]:
        for name in placeholders.names([row.url, *row.headers.values()]):
            if name.startswith(SECRET):
                yield Reference("secrets", name.removeprefix(SECRET), purpose=placeholders.host_of(row.url))

    def why_unusable(
        self, row: DataInterface, reference: Reference, inventory: Inventory
    ) -> tuple[str, str] | None:
        if row.read_only or not reference.read_only:
            return None
        cause = _("The interface %(code)s writes, so a read-only tool cannot call it.") % {"code": row.code}
        return cause, _("Use a tool that writes, such as `data_interface_invoke`.")

    def parameters(self, row: DataInterface) -> dict[str, Any]:
        return row.params_schema
