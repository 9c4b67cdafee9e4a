import builtins
from typing import Annotated, Any, NoReturn, Self, cast

from django.utils.translation import gettext as _
from pydantic import model_validator

from agent_platform.hints import Hint
from agent_platform.resources import KINDS
from agent_platform.validation import Problem, StrictModel
from tools.arguments import UNDISCLOSED
from tools.changes import Change, Late, Rehearsal
from tools.http.calls import EMPTY_RESULT, HttpResult
from tools.interfaces import calls
from tools.interfaces.calls import Values
from tools.interfaces.models import DataInterface
from tools.registry import Call, Fixed, Risk, tool
from tools.simulation import SimulatedCall, Simulation


class InterfaceCall(StrictModel):
    code: Annotated[
        Fixed,
        Hint("Interface", "One that an administrator has set up.", names="interfaces", checked_by="V21"),
    ]
    params: Annotated[Late[dict[str, Any]], Hint("Parameters", fields_from="code")] = {}
    """As the interface's parameter schema describes them."""
    form: Annotated[
        Late[dict[str, Any] | None],
        Hint(
            "Form body",
            "More parameters. With these, the body is a form and not JSON.",
            part_of=("code",),
            advanced=True,
        ),
    ] = None
    """More parameters, which make the body a form."""

    @model_validator(mode="after")
    def _each_name_once(self) -> Self:
        if isinstance(self.params, dict) and isinstance(self.form, dict):
            for name in self.form.keys() & self.params.keys():
                raise ValueError(
                    _("%(name)s is in both params and form. Give it once.") % {"name": name[:100]}
                )
        return self


def _validate(rehearsal: Rehearsal, args: dict[str, Any]) -> list[Problem]:
    if not (
        problems := calls.validate(rehearsal, args.get("code"), args.get("params", {}), args.get("form"))
    ):
        return []
    known = rehearsal.read(
        "known interfaces", lambda: {each.code for each in KINDS["interfaces"].known_to(rehearsal.identity)}
    )
    return problems if args["code"].strip() in known else [UNDISCLOSED]


@tool(
    title="Query an interface", risk=Risk.READ_ONLY, permissions=["agent:interface:read"], validate=_validate
)
def data_interface_query(call: Call, args: InterfaceCall) -> HttpResult:
    """Calls a read-only data interface. A status of 400 or more is a failure."""
    return calls.query(call, args.code, cast(Values, args.params), cast(Values | None, args.form))


def _describe(rehearsal: Rehearsal, args: InterfaceCall) -> Change:
    interface = calls.get_interface(rehearsal.tenant_id, args.code)
    return calls.describe(args.code.strip(), interface, args.params, args.form)


def _simulate(call: SimulatedCall, args: InterfaceCall) -> NoReturn:
    calls.simulate(call, args.code, cast(Values, args.params), cast(Values | None, args.form))


@tool(
    title="Call an interface",
    risk=Risk.HIGH,
    permissions=["agent:interface:invoke"],
    detail=calls.InterfaceDetail,
    describe=_describe,
    bindings=lambda tenant_id, args: calls.bindings(tenant_id, args.get("code")),
    bound_by=["code"],
    announces_send=True,
    validate=_validate,
    simulation=Simulation(run=_simulate, placeholder=EMPTY_RESULT),
)
def data_interface_invoke(call: Call, args: InterfaceCall) -> HttpResult:
    """Calls a data interface that may change something. A status of 400 or more is a failure."""
    return calls.invoke(call, args.code, cast(Values, args.params), cast(Values | None, args.form))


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
