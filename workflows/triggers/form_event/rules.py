"""Rules about a form event trigger."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from workflows.rules.registry import Fault, rule
from workflows.rules.subject import Subject
from workflows.rules.triggers import in_config
from workflows.triggers.form_event.trigger import FormEventTrigger


@rule("V28")
def form_that_cannot_be_read(subject: Subject) -> Iterator[Fault]:
    """A form trigger's unknown or unpublished form; as a warning, one that the publisher may not read."""
    if not isinstance(trigger := subject.graph.trigger, FormEventTrigger):
        return
    try:
        permission = trigger.permission(subject.identity)
    except PlatformError as error:
        yield in_config("formCode", error.message, _("Give the code of a published form."))
        return
    if not subject.identity.can(permission):
        message = _("%(user)s may not read the form, so a version that they publish starts no run.")
        fix = _("Have %(permission)s granted, or let someone who holds it publish.")
        names = {"user": subject.identity.username, "permission": permission}
        yield in_config("formCode", message % names, fix % names, "WARNING")
