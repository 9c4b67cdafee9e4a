"""Rules about a trigger, and about what a run without a person needs."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from django.utils.translation import gettext as _

from agent_platform import clock
from agent_platform.errors import PlatformError, listing, suggestion
from agent_platform.resources import KINDS
from agent_platform.tenancy.models import User
from workflows.dsl import templates
from workflows.dsl.findings import Severity, Suggester
from workflows.dsl.triggers import AUTH_TYPES, FormEventTrigger, ScheduleTrigger, WebhookTrigger
from workflows.nodes.confirm import ConfirmNode
from workflows.nodes.wait import WaitNode
from workflows.rules.registry import Fault, rule
from workflows.rules.subject import Subject
from workflows.rules.variables import offered, supplied
from workflows.triggers import arming, secret_rotation, secrets, starting
from workflows.triggers.schedule import cron, cron_findings


@rule("V13")
def gate_with_nobody_to_ask(subject: Subject) -> Iterator[Fault]:
    """A `hitl.confirm` without `assignees` in a workflow that a trigger starts."""
    for site, config in subject.everywhere(ConfirmNode) if subject.headless else ():
        if not config.assignees:
            message = _("%(name)s asks whoever started the run, and a trigger starts it.")
            fix = _("Name those who may answer in `assignees`.")
            yield Fault.at(site, message % {"name": site.name}, fix, "config", "assignees")


@rule("V13")
def unknown_assignee(subject: Subject) -> Iterator[Fault]:
    """An assignee who isn't an active member."""
    if not (gates := subject.everywhere(ConfirmNode)):
        return
    active = User.rows.of(subject.identity.tenant_id).filter(is_active=True)
    members, suggest = set(active.values_list("username", flat=True)), Suggester()
    nameable = cache(lambda: [user.username for user in KINDS["members"].known_to(subject.identity)])
    for site, config in gates:
        # The whole list may be one template.
        given = config.assignees if isinstance(config.assignees, list) else []
        if unknown := [text for text in given if text not in members and not _is_template(text)]:
            message = _("%(name)s is assigned to %(names)s, and no active member has that name.")
            message %= {"name": site.name, "names": listing(text[:150] for text in unknown)}
            yield Fault.at(site, message, suggest(unknown[0], nameable()), "config", "assignees")


@rule("V14")
def wait_that_nothing_ends(subject: Subject) -> Iterator[Fault]:
    """A wait for an event with neither `timeout` nor `externalWakeup`, where a trigger starts the run."""
    for site, config in subject.everywhere(WaitNode) if subject.headless else ():
        if config.wait_type == "event" and config.timeout is None and config.external_wakeup is None:
            message = _("%(name)s could wait for its event for ever, with nobody watching.")
            fix = _("Fill in `timeout` or `externalWakeup`.")
            yield Fault.at(site, message % {"name": site.name}, fix, "config", "timeout")


@rule("V15")
def webhook_that_cannot_listen(subject: Subject) -> Iterator[Fault]:
    """A webhook without a known `authType` or a secret, or whose path is taken."""
    if not isinstance(trigger := subject.graph.trigger, WebhookTrigger):
        return
    if trigger.auth_type not in AUTH_TYPES:
        choices = listing(f"`{each}`" for each in AUTH_TYPES)
        message = _("A webhook is always authenticated, and this one has no known `authType`.")
        yield _in_config("authType", message, _("Choose from: %(names)s.") % {"names": choices})
    try:
        secrets.key_of(subject.identity.tenant_id, subject.code or "", trigger)
    except PlatformError as error:
        fix = _("Give the sender's secret as `secret`, or name a stored one in `secretName`.")
        yield _in_config("secretName" if trigger.secret_name else "secret", error.message, fix)
    holder = arming.at_path(trigger.path)
    if holder and (holder.tenant_id, holder.code) != (subject.identity.tenant_id, subject.code):
        name = subject.name_of(holder)
        message = _("The webhook path %(path)s is taken by %(name)s.") % {"path": trigger.path, "name": name}
        yield _in_config("path", message, _("Choose another. Paths are unique on the server."))


@rule("V15")
def secret_that_was_replaced(subject: Subject) -> Iterator[Fault]:
    """As a warning, a webhook secret that another has replaced."""
    if not isinstance(trigger := subject.graph.trigger, WebhookTrigger):
        return
    tenant_id, code = subject.identity.tenant_id, subject.code or ""
    name = None if trigger.secret else trigger.secret_name
    if name and (current := secret_rotation.in_force(tenant_id, code, name)) != name:
        message = _("The secret %(name)s was replaced, so deliveries are checked against %(current)s.")
        fix = _("Name %(current)s. To go back to %(name)s, enter its value again under Secrets.")
        names = {"name": name, "current": current}
        yield _in_config("secretName", message % names, fix % names, "WARNING")
    with suppress(PlatformError):  # The check above reports a secret that cannot be read.
        if secrets.revives_replaced(tenant_id, code, trigger):
            message = _("This secret was replaced earlier. Once this version listens, it is accepted again.")
            fix = _("If others may know it, give the sender's present secret instead.")
            yield _in_config("secretName" if name else "secret", message, fix, "WARNING")


@rule("V0")
def reply_without_a_source(subject: Subject) -> Iterator[Fault]:
    """A webhook's `respondVar` that nothing declares or writes."""
    trigger = subject.graph.trigger
    name = trigger.respond_var if isinstance(trigger, WebhookTrigger) else None
    if name and name not in supplied(subject.graph):
        message = _("The webhook answers with %(name)s, and nothing declares or writes it.") % {"name": name}
        yield _in_config("respondVar", message, suggestion(name, offered(subject)))


@rule("V24")
def filter_without_a_source(subject: Subject) -> Iterator[Fault]:
    """A webhook's `filter` on anything but its body and headers."""
    if isinstance(trigger := subject.graph.trigger, WebhookTrigger):
        known = trigger.supplies()
        for read in trigger.reads():
            if (root := read.path[0]) not in known:
                message = _("The filter reads %(root)s, and it sees only %(known)s.")
                message %= {"root": root, "known": listing(known)}
                fix = _("For a field of the body, write %(body)s.%(root)s.")
                fix %= {"body": trigger.input_var, "root": root}
                yield Fault(None, message, fix, ("trigger", "config", *read.place))


@rule("V28")
def schedule_that_cannot_be_read(subject: Subject) -> Iterator[Fault]:
    """A bad time zone or cron expression, such as a step larger than its field; as a warning, an uneven
    step, or an expression that Unix, Quartz and Spring read differently."""
    if not isinstance(trigger := subject.graph.trigger, ScheduleTrigger):
        return
    try:
        cron.next_in(trigger.cron, cron.zone("UTC"), clock.now())
    except PlatformError as error:
        fix = _(
            "Write minute, hour, day, month and weekday, as in 30 9 * * MON-FRI, perhaps with seconds "
            "first. Or use one of %(names)s."
        )
        yield _in_config("cron", error.message, fix % {"names": listing(cron.NAMED)})
    else:
        yield from (_in_config("cron", *each) for each in cron_findings.errors(trigger.cron))
        yield from (_in_config("cron", *each, "WARNING") for each in cron_findings.warnings(trigger.cron))
    try:
        cron.zone(trigger.timezone)
    except PlatformError as error:
        yield _in_config("timezone", error.message, suggestion(trigger.timezone, cron.zone_names().values()))


@rule("V28")
def form_that_cannot_be_read(subject: Subject) -> Iterator[Fault]:
    """A form trigger's unknown or unpublished form; as a warning, one that the publisher may not read."""
    if not isinstance(trigger := subject.graph.trigger, FormEventTrigger):
        return
    try:
        permission = starting.form_permission(subject.identity, trigger)
    except PlatformError as error:
        yield _in_config("formCode", error.message, _("Give the code of a published form."))
        return
    if not subject.identity.can(permission):
        message = _("%(user)s may not read the form, so a version that they publish starts no run.")
        fix = _("Have %(permission)s granted, or let someone who holds it publish.")
        names = {"user": subject.identity.username, "permission": permission}
        yield _in_config("formCode", message % names, fix % names, "WARNING")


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


def _in_config(key: str, message: str, fix: str, severity: Severity | None = None) -> Fault:
    return Fault(None, message, fix, ("trigger", "config", key), severity)


def _is_template(text: str) -> bool:
    return any(templates.placeholders(text))
