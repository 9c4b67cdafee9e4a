"""Rules about a webhook trigger."""

from collections.abc import Iterator
from contextlib import suppress

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, listing, suggestion
from workflows.rules.registry import Fault, rule
from workflows.rules.subject import Subject
from workflows.rules.triggers import in_config
from workflows.rules.variables import suggestible, supplied
from workflows.triggers import secret_rotation, secrets
from workflows.triggers.webhook.trigger import AUTH_TYPES, WebhookTrigger


@rule("V15")
def webhook_that_cannot_listen(subject: Subject) -> Iterator[Fault]:
    """A webhook without a known `authType` or a secret, or whose path is taken."""
    if not isinstance(trigger := subject.graph.trigger, WebhookTrigger):
        return
    if trigger.auth_type not in AUTH_TYPES:
        choices = listing(f"`{each}`" for each in AUTH_TYPES)
        message = _("A webhook is always authenticated, and this one has no known `authType`.")
        yield in_config("authType", message, _("Choose from: %(names)s.") % {"names": choices})
    try:
        trigger.verification_key(subject.identity.tenant_id, subject.code or "")
    except PlatformError as error:
        fix = _("Give the sender's secret as `secret`, or name a stored one in `secretName`.")
        yield in_config("secretName" if trigger.secret_name else "secret", error.message, fix)
    holder = trigger.holder(subject.identity.tenant_id, trigger.path)
    if holder and (holder.tenant_id, holder.code) != (subject.identity.tenant_id, subject.code):
        name = subject.name_of(holder)
        message = _("The webhook path %(path)s is taken by %(name)s.") % {"path": trigger.path, "name": name}
        yield in_config("path", message, _("Choose another. Paths are unique on the server."))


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
        yield in_config("secretName", message % names, fix % names, "WARNING")
    with suppress(PlatformError):  # The check above reports a secret that cannot be read.
        if secrets.revives_replaced(tenant_id, code, trigger.secret_in_force(tenant_id, code)):
            message = _("This secret was replaced earlier. Once this version listens, it is accepted again.")
            fix = _("If others may know it, give the sender's present secret instead.")
            yield in_config("secretName" if name else "secret", message, fix, "WARNING")


@rule("V0")
def reply_without_a_source(subject: Subject) -> Iterator[Fault]:
    """A webhook's `respondVar` that nothing declares or writes."""
    trigger = subject.graph.trigger
    name = trigger.respond_var if isinstance(trigger, WebhookTrigger) else None
    if name and name not in supplied(subject.graph):
        message = _("The webhook answers with %(name)s, and nothing declares or writes it.") % {"name": name}
        yield in_config("respondVar", message, suggestion(name, suggestible(subject)))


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
