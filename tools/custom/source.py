"""The source of custom tools, each of which wraps a data interface."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from django.urls import reverse
from django.utils.functional import cached_property
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agent_platform.tenancy.identity import Identity
from agent_platform.validation import Problem
from tools.arguments import with_defaults
from tools.changes import Change, Rehearsal
from tools.http.calls import EMPTY_RESULT, HttpResult
from tools.interfaces import calls
from tools.models import ToolDef
from tools.registry import TOOLS, Call, Risk, Tool
from tools.schema_tools import schema_tool
from tools.simulation import Simulation
from tools.sources import ToolSource, tool_source

AREA = "agent:tool-def"


def own_permission(tool_key: str) -> str:
    return f"tool:{tool_key}"


def own_permissions(tenant_id: int) -> dict[str, str]:
    keys = ToolDef.rows.of(tenant_id).values_list("tool_key", flat=True)
    return {own_permission(key): _("Call the custom tool %(key)s") % {"key": key} for key in keys}


def wrapped_tool(risk: Risk) -> Tool:
    """Return the built-in tool that makes the same call as a custom tool of this risk."""
    return TOOLS["data_interface_query" if risk is Risk.READ_ONLY else "data_interface_invoke"]


@tool_source("custom")
class CustomTools(ToolSource):
    label = gettext_lazy("Custom")

    def get(self, name: str) -> Tool | None:
        return self._tool(self._rows[name]) if name in self._rows else None

    def all(self) -> Iterable[Tool]:
        return map(self._tool, self._rows.values())

    def shows_all_to(self, identity: Identity) -> bool:
        return super().shows_all_to(identity) or identity.can(f"{AREA}:query")

    def admin_urls(self, identity: Identity) -> Mapping[str, str]:
        rows = self._rows.values() if identity.can(f"{AREA}:query") else ()
        return {row.tool_key: reverse("admin:tools_tooldef_change", args=[row.pk]) for row in rows}

    # Django's cached_property takes no lock, which a thread might wait for while holding the database's.
    @cached_property
    def _rows(self) -> dict[str, ToolDef]:
        return {row.tool_key: row for row in ToolDef.rows.of(self.tenant_id)}

    def _tool(self, row: ToolDef) -> Tool:
        risk, code = Risk(row.risk_level), row.interface_code
        reads, wrapped = risk is Risk.READ_ONLY, wrapped_tool(risk)

        def function(call: Call, args: dict[str, Any]) -> HttpResult:
            return (calls.query if reads else calls.invoke)(call, code, args)

        def describe(rehearsal: Rehearsal, args: dict[str, Any]) -> Change:
            return calls.describe(code, calls.get_interface(rehearsal.tenant_id, code), args)

        def validate(rehearsal: Rehearsal, args: dict[str, Any]) -> list[Problem]:
            found = calls.validate(rehearsal, code, with_defaults(row.params_schema, args))
            return [replace(each, path=each.path[1:]) for each in found]  # Its arguments are the `params`.

        simulation = Simulation(
            run=lambda call, args: calls.simulate(call, code, args), placeholder=EMPTY_RESULT
        )
        return schema_tool(
            self,
            row.tool_key,
            function,
            display_name=row.display_name,
            description=row.description,
            group_name=row.group_name,
            schema=row.params_schema,
            result=HttpResult,
            permissions=row.permissions,
            enabled=row.enabled,
            settings=code,
            risk=risk,
            detail=wrapped.detail,
            describe=None if reads else describe,
            bindings=lambda tenant_id, args: wrapped.bindings(tenant_id, {"code": code}),
            bound_by=(),
            announces_send=wrapped.announces_send,
            validate=validate,
            simulation=Simulation() if reads else simulation,
            has_fixed_server=True,
        )
