"""Rules about any trigger, and about what a run without a person needs."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from agent_platform.errors import listing
from workflows.dsl.findings import Severity
from workflows.nodes.confirm import ConfirmNode
from workflows.nodes.wait import WaitNode
from workflows.rules.registry import Fault, rule
from workflows.rules.subject import Subject


@rule("V13")
def gate_with_nobody_to_ask(subject: Subject) -> Iterator[Fault]:
    """A `hitl.confirm` without `assignees` in a workflow that a trigger starts."""
    for site, config in subject.everywhere(ConfirmNode) if subject.headless else ():
        if not config.assignees:
            message = _("%(name)s asks whoever started the run, and a trigger starts it.")
            fix = _("Name those who may answer in `assignees`.")
            yield Fault.at(site, message % {"name": site.name}, fix, "config", "assignees")


@rule("V14")
def wait_that_nothing_ends(subject: Subject) -> Iterator[Fault]:
    """A wait for an event with neither `timeout` nor `externalWakeup`, where a trigger starts the run."""
    for site, config in subject.everywhere(WaitNode) if subject.headless else ():
        if config.wait_type == "event" and config.timeout is None and config.external_wakeup is None:
            message = _("%(name)s could wait for its event for ever, with nobody watching.")
            fix = _("Fill in `timeout` or `externalWakeup`.")
            yield Fault.at(site, message % {"name": site.name}, fix, "config", "timeout")


@rule("V28")
def input_that_the_trigger_cannot_give(subject: Subject) -> Iterator[Fault]:
    """As a warning, a required variable that the trigger doesn't give, or gives as another type."""
    if (trigger := subject.graph.trigger) is None:
        return
    given = trigger.payload and trigger.payload.get("type", "object")
    declared = [each.get("key") if isinstance(each, dict) else None for each in subject.graph.head.variables]
    for key, variable in subject.graph.variables.items():
        if variable.required and variable.default is None and key not in trigger.supplies():
            message = _("%(key)s is required, and the trigger gives only %(names)s, so no run could start.")
            fix = _("Give it a default, or read the value from %(input)s.")
        elif key == trigger.input_var and given and variable.expected_type not in (None, given):
            message = _("%(key)s is declared as another type than the trigger gives, so no run could start.")
            fix = _("Give it the type `%(type)s`, or remove it from `variables`.")
        else:
            continue
        names = {"key": key, "names": listing(trigger.supplies()), "input": trigger.input_var, "type": given}
        place = ("variables", declared.index(key)) if key in declared else ("variables",)
        yield Fault(None, message % names, fix % names, place, "WARNING")


def in_config(key: str, message: str, fix: str, severity: Severity | None = None) -> Fault:
    """Return a fault at one key of the trigger's config."""
    return Fault(None, message, fix, ("trigger", "config", key), severity)
