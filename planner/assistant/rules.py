"""Rules about chat workflows."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from agent_platform.errors import suggestion
from planner.assistant.models import BUILT_IN, Agent
from planner.assistant.triggers import ChatTrigger
from workflows.analysis.outline import OutlineBuilder, Visit
from workflows.analysis.outline.flow_state import FlowState
from workflows.analysis.outline.variables import Origin
from workflows.rules.registry import Fault, rule
from workflows.rules.subject import Subject, step_name

_UNWRITTEN = {Origin.GIVEN, Origin.OPTIONAL, Origin.UNSET}


@rule("V20", "WARNING")
def ending_without_a_reply(subject: Subject) -> Iterator[Fault]:
    """A chat workflow with an ending that writes no reply."""
    trigger = subject.graph.trigger
    if not isinstance(trigger, ChatTrigger) or subject.preview.faults:
        return
    name, outlined = trigger.output_var, subject.outlined
    declared = subject.graph.variables.get(name)
    if name == trigger.input_var or (declared and declared.default is not None):
        return
    silent = (_last_step(outlined, flow) for flow in outlined.endings if not _writes(outlined, flow, name))
    for visit in dict.fromkeys(filter(None, silent)):
        message = _("The run can end after %(id)s without having written %(variable)s, which is the reply.")
        fix = _(
            "Save a node's result as %(variable)s on every path, or add it to `variables` with a default."
        )
        names = {"id": step_name(visit), "variable": name}
        yield Fault.at(visit, message % names, fix % names)


def _writes(outlined: OutlineBuilder, flow: FlowState, name: str) -> bool:
    for write in outlined.register.among(flow.writes):
        # A sub-workflow's variable of the same name is another.
        if (
            write.variable == name
            and write.holder
            and not (isinstance(write.step, Visit) and write.step.caller)
        ):
            origins = {each.origin for each in write.holder.read(name, flow)}
            return not (write.holder.replaces(name) and origins & _UNWRITTEN)
    return False


def _last_step(outlined: OutlineBuilder, flow: FlowState) -> Visit | None:
    """Return the last step that may have run in this flow, among those outside any block."""
    earlier = reversed(outlined.visits[: flow.may.bit_length()])
    return next((visit for visit in earlier if flow.may & visit.bit and visit.path == visit.node_id), None)


@rule("V28")
def agent_that_cannot_be_answered_for(subject: Subject) -> Iterator[Fault]:
    """A chat trigger's unknown agent, or one that another workflow answers for; as a warning, no agent."""
    if not isinstance(trigger := subject.graph.trigger, ChatTrigger):
        return
    tenant_id, code, place = subject.identity.tenant_id, trigger.agent_id, ("trigger", "config", "agentId")
    statuses = dict(Agent.rows.of(tenant_id).values_list("code", "status")) | {
        BUILT_IN: Agent.Status.PUBLISHED
    }
    reads_all = subject.identity.can("agent:def:query")
    known = [each for each, status in statuses.items() if reads_all or status == Agent.Status.PUBLISHED]
    if code is None:
        message = _("The chat trigger names no agent in `agentId`, so no message will start it.")
        yield Fault(None, message, suggestion("", known), place, "WARNING")
    elif code not in statuses:
        yield Fault(None, _("There is no agent %(code)s.") % {"code": code}, suggestion(code, known), place)
    elif (holder := ChatTrigger.holder(tenant_id, code)) and holder.code != subject.code:
        names = {"name": subject.name_of(holder), "code": code}
        message = _("The agent %(code)s is answered for by %(name)s already.") % names
        yield Fault(None, message, _("Disable that workflow, or name another agent."), place)


@rule("V42")
def agent_that_is_not_published(subject: Subject) -> Iterator[Fault]:
    """As a warning, a chat trigger's agent that is not published."""
    trigger = subject.graph.trigger
    agent = subject.inventory.find("agents", trigger.agent_id) if isinstance(trigger, ChatTrigger) else None
    if agent and agent.status != Agent.Status.PUBLISHED:
        message = _("The agent %(code)s is not published, so no message will start this workflow.")
        fix = _("Have it published, or name another agent.")
        yield Fault(None, message % {"code": agent.code}, fix, ("trigger", "config", "agentId"), "WARNING")
