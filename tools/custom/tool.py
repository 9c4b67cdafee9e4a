"""A tenant's custom tool, as a Tool like any other."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _
from pydantic import RootModel, ValidationError, field_validator
from pydantic_core import InitErrorDetails, PydanticCustomError

from tools.arguments import schema_problems, with_defaults
from tools.bindings import Binding
from tools.changes import Change, Rehearsal
from tools.http.calls import HttpResult
from tools.interfaces import calls
from tools.models import ToolDef
from tools.registry import TOOLS, Call, Risk, Tool


def missing(tool_key: str) -> Binding:
    """Return the binding of a custom tool that doesn't exist."""
    return Binding(f"tool:{tool_key}")


def own_permission(tool_key: str) -> str:
    return f"tool:{tool_key}"


def own_permissions(tenant_id: int) -> dict[str, str]:
    keys = ToolDef.rows.of(tenant_id).values_list("tool_key", flat=True)
    return {own_permission(key): _("Call the custom tool %(key)s") % {"key": key} for key in keys}


def wrapped_tool(risk: Risk) -> Tool:
    return TOOLS["data_interface_query" if risk is Risk.READ_ONLY else "data_interface_invoke"]


def as_tool(row: ToolDef) -> Tool:
    risk, code = Risk(row.risk_level), row.interface_code
    reads = risk is Risk.READ_ONLY
    # A read's binding says only that it reads, so that it cannot become a write during a run.
    own = Binding.of(f"tool:{row.tool_key}", risk.value if reads else [risk.value, code, row.params_schema])

    def function(call: Call, args: RootModel[dict[str, Any]]) -> HttpResult:
        call.verify(own)
        return (calls.query if reads else calls.invoke)(call, code, args.root)

    def describe(rehearsal: Rehearsal, args: RootModel[dict[str, Any]]) -> Change:
        return calls.describe(code, calls.get_interface(rehearsal.tenant_id, code), args.root)

    def bindings(tenant_id: int, args: Mapping[str, Any]) -> list[Binding]:
        through = [] if reads else calls.bindings(tenant_id, code)
        return [own._replace(repeatable=any(each.repeatable for each in through)), *through]

    return replace(
        wrapped_tool(risk),
        name=row.tool_key,
        display_name=row.display_name or row.tool_key,
        description=row.description,
        group_name=row.group_name,
        risk=risk,
        shown_risk=risk,
        permissions=tuple(row.permissions),
        enabled=row.enabled,
        custom=True,
        args_schema={"type": "object", **row.params_schema},
        args_model=_args_model(row.tenant_id, row.params_schema),
        fixed_args=(),
        function=function,
        describe=None if reads else describe,
        bindings=bindings,
        bound_by=(),
    )


def _args_model(tenant_id: int, schema: dict[str, Any]) -> type[RootModel[dict[str, Any]]]:
    class Arguments(RootModel[dict[str, Any]]):
        @field_validator("root")
        @classmethod
        def _fit_the_schema(cls, given: dict[str, Any]) -> dict[str, Any]:
            values = with_defaults(schema, given)
            errors = [
                InitErrorDetails(
                    type=PydanticCustomError(each.kind or "schema", each.message), loc=each.path, input=None
                )
                for each in schema_problems(tenant_id, schema, values)
            ]
            if errors:
                raise ValidationError.from_exception_data(cls.__name__, errors)
            return values

    return Arguments
