from collections.abc import Iterator
from functools import partial
from typing import Annotated

from django.db.models import Count
from django.utils.translation import gettext as _
from pydantic import Field

from agent_platform.effects import Effect
from agent_platform.errors import PlatformError
from agent_platform.hints import Hint
from agent_platform.tenancy.identity import Identity
from agent_platform.validation import StrictModel
from tools.approvals import approvers, deployment, processes, subjects
from tools.approvals.deployment import Deployed, NewProcess
from tools.approvals.details import DeploymentDetail
from tools.approvals.models import Instance, Process
from tools.approvals.processes import CREATE, QUERY
from tools.approvals.serializers import ProcessStepView, ProcessView
from tools.changes import Rehearsal
from tools.diagnosis import Fault, diagnoser
from tools.records.forms import published
from tools.registry import Call, Risk, tool
from tools.simulation import Simulation

read_only = partial(
    tool, risk=Risk.READ_ONLY, permissions=[QUERY], simulation=Simulation(cannot_see=("process",))
)


@tool(
    title="Deploy an approval process",
    risk=Risk.HIGH,
    effect=Effect.DATABASE,
    permissions=[CREATE],
    detail=DeploymentDetail,
    trusted_result=True,
    describe=deployment.describe,
    rehearse=deployment.rehearse,
    bindings=deployment.bindings,
)
def process_create_and_deploy(call: Call, args: NewProcess) -> Deployed:
    """Deploys an approval process: a chain of steps, each with its approvers.

    A known key gets a new version, and stays on its form.
    """
    call.verify(*deployment.bindings(call.identity.tenant_id, args.model_dump(by_alias=True)))
    deployed = deployment.deploy(call.identity, args)
    call.rebind(deployment.form_binding(deployed.key, deployed.form_design_code or ""))
    return deployed


class AllProcesses(StrictModel):
    pass


class Processes(StrictModel):
    list: list[ProcessView]
    total: int


@read_only(title="List approval processes")
def process_list(call: Call, args: AllProcesses) -> Processes:
    """Lists the approval processes, each in its latest version."""
    found = list(map(ProcessView.of, processes.latest(call.identity.tenant_id)))
    return Processes(list=found, total=len(found))


class OneProcess(StrictModel):
    key: Annotated[str, Hint("Process", "Its key.", names="processes", action="inspect")]
    version: Annotated[int | None, Hint(part_of=("key",), advanced=True)] = Field(None, ge=1, le=2**31 - 1)
    """Without it, the latest."""


@read_only(title="Read an approval process")
def process_get_simple(call: Call, args: OneProcess) -> ProcessView:
    """Gives an approval process's steps and approvers."""
    return ProcessView.of(processes.get(call.identity.tenant_id, args.key, args.version, asker=call.identity))


class Explanation(StrictModel):
    key: str
    version: int
    explanation: str
    counts: dict[str, int]
    """How many of this version's approvals have each status.

    One whose row has been edited or deleted since it was approved counts as OUTDATED, not as APPROVED.
    """


@read_only(title="Explain an approval process")
def explain_process(call: Call, args: OneProcess) -> Explanation:
    """Says in words what starts an approval process, who decides in what order, and what is in its way."""
    process = processes.get(call.identity.tenant_id, args.key, args.version, asker=call.identity)
    return Explanation(
        key=process.key,
        version=process.version,
        explanation="\n".join(_sentences(process)),
        counts=_counts(process),
    )


def _counts(process: Process) -> dict[str, int]:
    counts = dict.fromkeys(Instance.Status.values, 0)
    counts.update(process.instances.values_list("status").annotate(Count("pk")))
    outdated = subjects.count_outdated(process)
    return counts | {"APPROVED": counts["APPROVED"] - outdated, "OUTDATED": outdated}


def _sentences(process: Process) -> Iterator[str]:
    opening = (
        _("“%(name)s” is started by each new row of the form %(form)s, or by a workflow.")
        if process.form_code
        else _("“%(name)s” is started by a workflow.")
    )
    yield opening % {"name": process.name, "form": process.form_code}
    for number, step in enumerate(ProcessStepView.all_of(process), 1):
        facts = {"number": number, "name": step.name, "who": step.in_words()}
        yield _("Step %(number)d, “%(name)s”, needs the approval of %(who)s.") % facts
    yield _("One rejection ends it.")
    yield from (stuck.message for stuck in approvers.obstacles(process))


@diagnoser("process")
def diagnose_process(identity: Identity, target: str) -> Iterator[Fault]:
    identity.require(QUERY)
    try:
        process = processes.get(identity.tenant_id, target, asker=identity)
    except PlatformError as error:
        yield Fault(cause=error.message, fix=_("Check the key, or deploy it with process_create_and_deploy."))
        return
    yield from (Fault(cause=stuck.cause, fix=stuck.fix) for stuck in approvers.obstacles(process))
    if process.form_code:
        try:
            published.find(Rehearsal(identity), process.form_code)
        except PlatformError as error:
            cause = _("No row can be added to the form %(code)s, which would start it.")
            yield Fault(cause=cause % {"code": process.form_code}, fix=error.message)
