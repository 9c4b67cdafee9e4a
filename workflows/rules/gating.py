"""Rules about approvals: that a write has one, and that a rejection has an effect."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from agent_platform.errors import listing
from tools.registry import Risk
from workflows.analysis.outline.variables import expand_carried
from workflows.nodes.gate import Gate
from workflows.rules.registry import Fault, rule
from workflows.rules.subject import Subject, step_name


@rule("V11")
def write_without_an_approval(subject: Subject) -> Iterator[Fault]:
    """An IRREVERSIBLE step that some path reaches without an approval. Without a trigger it is a warning, and
    `run` then demands the `planHash`. Other writes without an approval get one warning together."""
    outlined = subject.outlined
    fix = _(
        "Put `hitl.confirm` or `hitl.bpm_approval` before it on every path, with `onReject` set to `stop`. "
        "It may stand in the same item or branch, or before the block."
    )
    if outlined.too_large:
        message = _("It is too large to show that every irreversible step has an approval.")
        yield Fault(
            None,
            message,
            _("Call fewer sub-workflows."),
            severity=None if subject.graph.trigger else "WARNING",
        )
    ungated = set(outlined.outline.ungated())
    others = []
    for visit in outlined.visits:
        if visit not in ungated or not visit.call:
            continue
        if visit.call.risk is Risk.IRREVERSIBLE:
            message = _(
                "%(path)s calls `%(tool)s`, which is irreversible, and some path reaches it unapproved."
            )
            message %= {"path": step_name(visit), "tool": visit.call.name}
            if subject.graph.trigger:
                yield Fault.at(visit, message, fix)
            else:
                yield Fault.at(
                    visit,
                    message,
                    f"{fix} {_('Or else whoever starts a run has to confirm what it will change.')}",
                    severity="WARNING",
                )
        elif (
            not visit.call.undoes
            and "V11" not in visit.own_node.spec.acknowledge + visit.node.spec.acknowledge
        ):
            others.append(visit)
    if others:
        message = _("These steps can write without an approval: %(paths)s.")
        fix = _("Put `hitl.confirm` before them or, if they need no approval, accept this warning on each.")
        yield Fault.at(
            others[0], message % {"paths": listing(map(step_name, others))}, fix, severity="WARNING"
        )


@rule("V36")
def gate_that_decides_nothing(subject: Subject) -> Iterator[Fault]:
    """A gate whose rejection changes nothing: it has no `onReject: stop`, and nothing reads its answer."""
    outlined = subject.outlined
    if not outlined.outline.complete:
        return
    answers_read = {
        write.step for write in expand_carried(outlined.read_by_name | outlined.read_whole) if write.refusals
    }
    for visit in outlined.visits:
        gate = visit.node.config
        if visit.caller or not visit.approval or visit in answers_read:
            continue
        if isinstance(gate, Gate) and gate.on_reject != "stop":
            message = _("The run goes on in the same way whether %(id)s is approved or rejected.")
            fix = _("Set `onReject` to `stop`, or test %(variable)s in a condition after it.")
            names = {"id": step_name(visit), "variable": gate.approve_var}
            yield Fault.at(visit, message % names, fix % names, "config", "onReject")
