"""Finds out why a workflow isn't working, for the tool `diagnose_not_working`."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.utils.translation import gettext as _

from agent_platform import clock
from agent_platform.errors import PlatformError, suggestion
from agent_platform.tenancy.identity import Identity
from tools.diagnosis import Fault, diagnoser
from workflows.definitions import operations as definitions
from workflows.interpreter.entries import RETRIABLE, Status
from workflows.models import Definition, Execution
from workflows.triggers import arming, starting

OVERDUE = timedelta(minutes=1)


@diagnoser("workflow")
def diagnose_workflow(identity: Identity, target: str) -> Iterator[Fault]:
    identity.require(definitions.QUERY)
    newest = definitions.versions_of(identity, target.lower()).defer("dsl").first()
    if newest is None:
        codes = set(Definition.rows.of(identity.tenant_id).values_list("code", flat=True))
        cause = _("There is no workflow %(name)s.") % {"name": target[:100]}
        yield Fault(cause=cause, fix=suggestion(target, codes))
        return
    effective = definitions.effective(identity.tenant_id, newest.code)
    if newest != effective:
        yield _not_effective(newest, effective)
    if effective:
        yield from _trigger(effective)
    yield from _last_failure(newest)


def _not_effective(newest: Definition, effective: Definition | None) -> Fault:
    if newest.status == Definition.Status.PUBLISHED:
        cause, fix = _("%(name)s is published, but another version is primary."), _("Make it primary.")
    elif newest.status == Definition.Status.DRAFT:
        cause, fix = _("%(name)s is a draft, which has not been published."), _("Publish it.")
    else:
        cause, fix = _("%(name)s is disabled."), _("Publish it again.")
    instead = _("%(name)s runs in its place.") % {"name": effective} if effective else _("No version runs.")
    return Fault(cause=f"{cause % {'name': newest}} {instead}", fix=fix)


def _trigger(effective: Definition) -> Iterator[Fault]:
    runs = Execution.rows.of(effective.tenant_id).filter(workflow_code=effective.code)
    if (trigger := arming.trigger_of(effective)) is None:
        if not runs.exists():
            cause = _("%(name)s has no trigger, and nobody has run it.") % {"name": effective}
            yield Fault(cause=cause, fix=_("Run it, or publish a version with a trigger."))
        return
    try:
        starting.publisher(effective, trigger)
        trigger.diagnose(effective)
    except PlatformError as error:
        cause = _("The trigger of %(name)s cannot start a run.") % {"name": effective}
        yield Fault(cause=f"{cause} {error.message}", fix=_("Put that right, and its next start goes ahead."))
    if (due := effective.trigger_next_fire_at) and clock.now() - due > OVERDUE:
        cause = _("Its schedule was due at %(time)s, and nothing has started it.") % {"time": _shown(due)}
        yield Fault(cause=cause, fix=_("Check that beat and a worker are running."))
    skipped = effective.trigger_skip_time
    if skipped and not runs.filter(headless=True, begin_time__gt=skipped).exists():
        cause = _("Its trigger last fired at %(time)s, and was skipped.") % {"time": _shown(skipped)}
        fix = _("A skipped start is not made up for. Once the cause is gone, run it by hand if need be.")
        yield Fault(cause=f"{cause} {effective.trigger_skip_reason}", fix=fix)


def _last_failure(definition: Definition) -> Iterator[Fault]:
    runs = Execution.rows.of(definition.tenant_id).filter(workflow_code=definition.code)
    last = runs.exclude(end_time=None).defer("variable_snapshot").order_by("-pk").first()
    if last and last.status in (*RETRIABLE, Status.COMPENSATED) and last.error_msg:
        cause = _("Its last run, %(name)s, ended as %(status)s.") % {"name": last, "status": last.status}
        again = _("Mend the cause, and retry the run.") if last.status in RETRIABLE else _("Mend the cause.")
        yield Fault(cause=f"{cause} {last.error_msg}", fix=again)


def _shown(time: datetime) -> str:
    return time.isoformat(timespec="seconds")
