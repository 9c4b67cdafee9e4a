import builtins
from typing import Annotated, Any, cast

from agent_platform.hints import Hint
from agent_platform.validation import StrictModel
from tools.changes import Change, ChangeKind, Late, Rehearsal
from tools.interfaces import calls
from tools.interfaces.models import DataInterface
from tools.registry import Call, Fixed, Risk, refers_to, tool
from tools.web import HttpResult


class InterfaceCall(StrictModel):
    code: Annotated[Fixed, refers_to("interface"), Hint("Interface", "One that an administrator has set up.")]
    params: Annotated[Late[dict[str, Any]], Hint("Parameters", fields_from="code")] = {}
    """As the interface's parameter schema describes them."""


@tool(title="Query an interface", risk=Risk.READ_ONLY, permissions=["agent:interface:read"])
def data_interface_query(call: Call, args: InterfaceCall) -> HttpResult:
    """Calls a read-only data interface. A status of 400 or more is a failure."""
    return calls.query(call, args.code, cast(dict[str, Any], args.params))


def _describe(rehearsal: Rehearsal, args: InterfaceCall) -> Change:
    return calls.describe(args.code.strip(), calls.get_interface(rehearsal.tenant_id, args.code), args.params)


@tool(
    title="Call an interface",
    risk=Risk.HIGH,
    permissions=["agent:interface:invoke"],
    kind=ChangeKind.DATA_INTERFACE,
    describe=_describe,
    bindings=lambda tenant_id, args: calls.bindings(tenant_id, args.get("code")),
    bound_by=["code"],
    announces_send=True,
)
def data_interface_invoke(call: Call, args: InterfaceCall) -> HttpResult:
    """Calls a data interface that may change something. A status of 400 or more is a failure."""
    return calls.invoke(call, args.code, cast(dict[str, Any], args.params))


class NoArguments(StrictModel):
    pass


class InterfaceSummary(StrictModel):
    code: str
    name: str
    description: str
    method: str
    read_only: bool
    idempotent: bool
    params_schema: dict[str, Any]


class Interfaces(StrictModel):
    list: builtins.list[InterfaceSummary]
    total: int


@tool(title="List interfaces", risk=Risk.READ_ONLY, permissions=["agent:interface:query"])
def data_interface_list(call: Call, args: NoArguments) -> Interfaces:
    """Lists the data interfaces, with the parameters that each takes."""
    rows = DataInterface.rows.of(call.identity.tenant_id).order_by("code")
    found = [InterfaceSummary.model_validate(row) for row in rows.values(*InterfaceSummary.model_fields)]
    return Interfaces(list=found, total=len(found))
