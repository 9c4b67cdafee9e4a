"""Start, decide, reassign and cancel approvals, for the API, the inbox, workflows and forms alike.

Lock order: whatever `instance_locking` takes (the execution that waits), or the row and its table; then the
instance. Its tasks change only under the instance's lock.
"""

from collections.abc import Set
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from agent_platform import clock, surrogates
from agent_platform.errors import PlatformError, listing
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import User
from agent_platform.tenancy.scoping import find
from tools.approvals import approvers, processes, signals, subjects
from tools.approvals.models import Instance, Process, Task
from tools.records.forms import access
from tools.records.models import Form
from tools.records.rows.fields import Row

REASSIGN = "agent:workflow:cancel"
COMMENT_CHARACTERS = 10_000
DECIDED = [Task.Status.APPROVED, Task.Status.REJECTED]


def todo(identity: Identity) -> QuerySet[Task]:
    """Return the tasks that this person may decide, newest first."""
    return _own_tasks(identity).filter(approvers.ABLE, status=Task.Status.OPEN).order_by("-pk")


def done(identity: Identity) -> QuerySet[Task]:
    """Return the tasks that this person has decided, latest first."""
    return _own_tasks(identity).filter(status__in=DECIDED).order_by("-end_time", "-pk")


def _own_tasks(identity: Identity) -> QuerySet[Task]:
    return Task.rows.of(identity.tenant_id).filter(user=identity.user_id).select_related("instance__process")


def visible(identity: Identity) -> QuerySet[Instance]:
    """Return the approvals that this person started or was asked in; with `:query`, all the tenant's."""
    rows = Instance.rows.of(identity.tenant_id).select_related("process")
    if identity.can(processes.QUERY):
        return rows
    asked = _own_tasks(identity).filter(instance=OuterRef("pk"))
    return rows.filter(Q(starter=identity.user_id) | Exists(asked))


def may_see_values(identity: Identity, instance: Instance) -> bool:
    """Return whether someone who sees an approval may read its values. Adding a row opens no later edits."""
    return (
        not instance.restarted
        or identity.can(processes.QUERY)
        or (instance.form is not None and identity.can(access.permission(instance.form.code, "query")))
        or any(task.user_id == identity.user_id for task in instance.tasks.all())
    )


def decisions(tenant_id: int, instance_id: int) -> list[dict[str, Any]]:
    """Return an approval's decisions so far, in order, as JSON."""
    decided = Task.rows.of(tenant_id).filter(instance=instance_id, status__in=DECIDED)
    return [
        {
            "step": task.step_name,
            "by": task.username,
            "approved": task.approved,
            "comment": task.comment,
            "at": task.end_time and task.end_time.isoformat(),
        }
        for task in decided.order_by("end_time", "pk")
    ]


@transaction.atomic
def start(
    identity: Identity,
    key: str,
    form_vars: dict[str, Any],
    *,
    version: int | None = None,
    manifest: dict[str, Any] | None = None,
    execution_id: int | None = None,
    path: str = "",
    form: Form | None = None,
    data_id: int | None = None,
) -> Instance:
    """Start an approval, by default of the latest version.

    With nobody to decide its first step, it is FAILED.
    """
    instance = Instance(
        tenant_id=identity.tenant_id,
        process=processes.get(identity.tenant_id, key, version),
        starter_id=identity.user_id,
        started_by=identity.username,
        execution_id=execution_id,
        path=path,
        form=form,
        table_id=form.table_id if form else None,
        columns=subjects.columns_of(form),
        data_id=data_id,
        form_vars=form_vars,
        manifest=manifest,
        create_time=clock.now(),
    )
    instance.save()
    _open_step(instance)
    return instance


@transaction.atomic
def follow_row(
    tenant_id: int, instance_id: int, changed_by: str = "", edited: Set[str] = frozenset()
) -> None:
    """Start a row's latest approval again if the row differs from it, or cancel it if the row is gone.

    One that has ended is followed by another only where a write has just `edited` a column of its form.
    """
    shown = Instance.rows.of(tenant_id).select_related("process", "form", "table").get(pk=instance_id)
    row = subjects.read(shown, lock=True)
    if row is None:
        cancel(tenant_id, instance_id, _("Its row was deleted."))
    elif fields := [*(subjects.compare(shown, row).fields or []), *subjects.unseen(shown, edited)]:
        reason = _("Its row was changed, in: %(fields)s. A new approval was started with the present values.")
        if cancel(tenant_id, instance_id, reason % {"fields": listing(subjects.titles(shown.form, fields))}):
            start_again(shown, shown.process, row, changed_by or shown.started_by)
        elif edited & set(subjects.columns_of(shown.form).values()) and (process := successor(shown)):
            start_again(shown, process, row, changed_by)


def successor(ended: Instance) -> Process | None:
    """Return the version that an edit starts after this approval: the latest, if it is still on the form."""
    process = processes.get(ended.tenant_id, ended.process.key)
    return process if ended.form and process.form_code.lower() == ended.form.key else None


def start_again(last: Instance, process: Process, row: Row, started_by: str) -> None:
    """Start the approval that follows this one, with this row. Whoever added the row still follows it."""
    columns = subjects.columns_of(last.form)
    instance = Instance(
        tenant_id=last.tenant_id,
        process=process,
        starter_id=last.starter_id,
        started_by=started_by,
        form_id=last.form_id,
        table_id=last.table_id,
        columns=columns,
        data_id=last.data_id,
        restarted=True,
        form_vars={"id": last.data_id, **{name: row[column] for name, column in columns.items()}},
        create_time=clock.now(),
    )
    instance.save()
    _open_step(instance)


def decide(identity: Identity, task_id: int, approved: bool, comment: str = "") -> Task:
    """Record a decision and all that follows from it, or refuse it."""
    _check_decision(approved, comment)
    tasks = Task.rows.of(identity.tenant_id)
    task = find(tasks, "APPROVAL_TASK_NOT_FOUND", id=task_id)
    if task.user_id != identity.user_id:
        raise _not_assigned(_("This task is for someone else to decide."))
    if tasks.filter(pk=task_id, status=Task.Status.OPEN, instance__table__isnull=False).exists():
        # Values also change with no row write, as when a column is altered. This commits by itself, so that
        # the new approval outlasts the refusal of the closed task.
        follow_row(identity.tenant_id, task.instance_id)
    return _record(identity, task.instance_id, task_id, approved, comment)


@transaction.atomic
def _record(identity: Identity, instance_id: int, task_id: int, approved: bool, comment: str) -> Task:
    instance = _locked(identity.tenant_id, instance_id)
    task = instance.tasks.get(pk=task_id)
    if task.status != Task.Status.OPEN:
        raise PlatformError("APPROVAL_TASK_CLOSED", _why_closed(task), status=409)
    if not instance.tasks.filter(approvers.ABLE, pk=task_id).exists():
        raise _not_assigned(_("You were asked in a role that you no longer hold."))
    signals.instance_deciding.send(Instance, instance=instance)
    task.status = Task.Status.APPROVED if approved else Task.Status.REJECTED
    task.comment, task.end_time = surrogates.escape(comment), clock.now()
    task.save(update_fields=["status", "comment", "end_time"])
    if not approved:
        _end(instance, Instance.Status.REJECTED)
    elif not task.needed or not _open_tasks(instance).exists():
        _pass_step(instance)
    return task


@transaction.atomic
def reassign(identity: Identity, task_id: int, names: list[str], comment: str = "") -> list[Task]:
    """Close an open task, and return the tasks of the members who are asked in its place."""
    identity.require(REASSIGN)
    task = find(Task.rows.of(identity.tenant_id), "APPROVAL_TASK_NOT_FOUND", id=task_id)
    instance = _locked(identity.tenant_id, task.instance_id)
    task = instance.tasks.get(pk=task_id)
    if task.status != Task.Status.OPEN:
        raise PlatformError("APPROVAL_TASK_CLOSED", _("This task has closed already."), status=409)
    members = approvers.members_named(identity.tenant_id, names)
    if task.needed:
        _check_not_asked(task, members)
    task.status, task.comment, task.end_time = Task.Status.REASSIGNED, surrogates.escape(comment), clock.now()
    task.reassigned_by, task.reassigned_to = identity.username, [user.username for user in members]
    task.save()
    signals.task_reassigned.send(Task, task=task, identity=identity)
    asked = {each.user_id: each for each in _open_tasks(instance).filter(approvers.ABLE)}
    return [asked.get(user.pk) or _ask(instance, user, None) for user in members]


def _check_not_asked(task: Task, members: list[User]) -> None:
    """Refuse to let one person's approval count twice in a step that needs everyone's."""
    others = task.instance.tasks.exclude(pk=task.pk).filter(
        step=task.step, status__in=[Task.Status.OPEN, Task.Status.APPROVED], user__in=members
    )
    if names := list(others.values_list("username", flat=True)):
        message = _("This step needs everyone's approval, and asks %(names)s already. Name someone else.")
        raise PlatformError("APPROVAL_ALREADY_ASKED", message % {"names": listing(names)}, status=409)


@transaction.atomic
def cancel(tenant_id: int, instance_id: int, reason: str) -> bool:
    """Cancel an approval whose row or run is gone or changed. Return False if it had ended already.

    No `instance_locking` is sent: the caller holds what comes first, and perhaps only by a shared lock.
    """
    instance = _without_values(tenant_id).select_for_update().get(pk=instance_id)
    if running := instance.status == Instance.Status.RUNNING:
        _end(instance, Instance.Status.CANCELLED, reason)
    return running


@transaction.atomic
def fail_if_stuck(tenant_id: int, instance_id: int) -> None:
    instance = _locked(tenant_id, instance_id)
    waiting = _open_tasks(instance)
    able = set(waiting.filter(approvers.ABLE).values_list("pk", flat=True))
    absent = [task.username for task in waiting if task.pk not in able]
    try:
        approvers.check_passable(instance.current_step, len(able), absent)
    except approvers.Stuck as error:
        _end(instance, Instance.Status.FAILED, error.message)


def _locked(tenant_id: int, instance_id: int) -> Instance:
    signals.instance_locking.send(Instance, instance=_without_values(tenant_id).get(pk=instance_id))
    return _without_values(tenant_id).select_for_update().get(pk=instance_id)


def _without_values(tenant_id: int) -> QuerySet[Instance]:
    return Instance.rows.of(tenant_id).defer("form_vars", "manifest")


def _open_step(instance: Instance) -> None:
    step = instance.current_step
    try:
        asked = approvers.to_ask(instance.tenant_id, step)
    except approvers.Stuck as error:
        _end(instance, Instance.Status.FAILED, error.message)
        return
    for user in asked:
        _ask(instance, user, step["role"]["id"] if step["role"] else None)


def _ask(instance: Instance, user: User, role_id: int | None) -> Task:
    step = instance.current_step
    task = instance.tasks.create(
        tenant_id=instance.tenant_id,
        step=instance.step,
        step_name=step["name"],
        user=user,
        username=user.username,
        role_id=role_id,
        needed=step["mode"] == "all",
        create_time=clock.now(),
    )
    signals.task_opened.send(Task, task=task)
    return task


def _pass_step(instance: Instance) -> None:
    if instance.step + 1 == len(instance.process.steps):
        _end(instance, Instance.Status.APPROVED)
        return
    _close_tasks(instance)
    instance.step += 1
    instance.save(update_fields=["step"])
    _open_step(instance)


def _end(instance: Instance, status: Instance.Status, reason: str = "") -> None:
    _close_tasks(instance)
    instance.status, instance.reason, instance.end_time = status, reason, clock.now()
    instance.save(update_fields=["status", "reason", "end_time"])
    signals.instance_ended.send(Instance, instance=instance)


def _open_tasks(instance: Instance) -> QuerySet[Task]:
    return instance.tasks.filter(status=Task.Status.OPEN)


def _close_tasks(instance: Instance) -> None:
    # By primary key, as MySQL might otherwise scan, and wait for, other instances' open tasks.
    ids = list(_open_tasks(instance).values_list("pk", flat=True))
    Task.rows.of(instance.tenant_id).filter(pk__in=ids).update(
        status=Task.Status.CANCELLED, end_time=clock.now()
    )


def _check_decision(approved: object, comment: str) -> None:
    if not isinstance(approved, bool):
        raise PlatformError("APPROVAL_DECISION_INVALID", _("approved must be true or false."))
    if len(comment) > COMMENT_CHARACTERS:
        message = _("The comment is longer than %(limit)d characters. Shorten it.")
        raise PlatformError("APPROVAL_DECISION_INVALID", message % {"limit": COMMENT_CHARACTERS})


def _why_closed(task: Task) -> str:
    if task.status in DECIDED:
        return _("You have decided this task already.")
    if task.status == Task.Status.REASSIGNED:
        return _("This task has been reassigned to someone else.")
    if task.instance.reason:
        return _("This approval has ended. %(reason)s") % {"reason": task.instance.reason}
    return _("Someone else has decided this step already.")


def _not_assigned(message: str) -> PlatformError:
    return PlatformError("APPROVAL_TASK_NOT_ASSIGNED", message, status=403)
