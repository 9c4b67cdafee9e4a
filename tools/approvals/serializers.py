"""Serializers of processes, approvals and tasks, for the API and the tools."""

from datetime import datetime
from typing import Any, Literal, Self

from django.utils.translation import gettext as _

from agent_platform.api.schemas import Reply
from agent_platform.guards.moderation import Moderated, ModeratedObject
from agent_platform.i18n import joined
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import Role, User
from agent_platform.validation import StrictModel
from tools.approvals import instances, subjects
from tools.approvals.models import Instance, Process, Task
from tools.stored_manifest import thawed


class ProcessStepView(StrictModel):
    name: str
    mode: Literal["any", "all"]
    users: list[str]
    role: str | None

    @classmethod
    def all_of(cls, process: Process) -> list[Self]:
        """Return a process's steps with current names, as a former one may be reused.

        The deleted keep theirs.
        """
        ids = [user["id"] for step in process.steps for user in step["users"]]
        users = dict(User.rows.of(process.tenant_id).filter(pk__in=ids).values_list("pk", "username"))
        roles = dict(Role.rows.of(process.tenant_id).values_list("pk", "name"))
        return [
            cls(
                name=step["name"],
                mode=step["mode"],
                users=[users.get(user["id"], user["name"]) for user in step["users"]],
                role=roles.get(role["id"], role["name"]) if (role := step["role"]) else None,
            )
            for step in process.steps
        ]

    def in_words(self) -> str:
        if self.role:
            anyone, everyone = _("anyone in the role %(who)s"), _("everyone in the role %(who)s")
        elif len(self.users) > 1:
            anyone, everyone = _("any one of %(who)s"), _("all of %(who)s")
        else:
            return self.users[0]
        return (anyone if self.mode == "any" else everyone) % {"who": self.role or joined(self.users)}


class ProcessView(StrictModel):
    id: int
    key: str
    name: str
    version: int
    form_design_code: str | None
    steps: list[ProcessStepView]

    @classmethod
    def of(cls, process: Process) -> Self:
        return cls(
            id=process.pk,
            key=process.key,
            name=process.name,
            version=process.version,
            form_design_code=process.form_code or None,
            steps=ProcessStepView.all_of(process),
        )


class ApprovalSubject(Reply):
    """The process, the run or row, and the values that an approval is about."""

    process_key: str
    process_name: Moderated
    process_version: int
    started_by: str
    execution_id: int | None
    path: str | None
    form_code: str | None
    data_id: int | None
    form_vars: ModeratedObject | None
    """The values that the approvers are shown. Null for someone who may not read them."""
    changed_fields: list[str] | None
    """The fields in which the row now differs from `formVars`. Null if there is no row to compare."""
    row_deleted: bool
    manifest: dict[str, Any] | None


class TaskSummary(Reply):
    """A task: one approver's part in one step."""

    id: int
    step_name: Moderated
    username: str
    status: Task.Status
    approved: bool | None
    """Null while the task is open, or if it closed undecided."""
    comment: Moderated
    reassigned_by: str
    reassigned_to: list[str]
    """Both are empty unless it is REASSIGNED. `comment` and `endTime` then say why and when."""
    create_time: datetime
    end_time: datetime | None


class TaskView(ApprovalSubject, TaskSummary):
    instance_id: int
    instance_status: Instance.Status

    @classmethod
    def all_of(cls, tasks: list[Task]) -> list[Self]:
        about = _subjects([task.instance for task in tasks])
        return [
            cls.model_validate(
                about[task.instance_id]
                | {**vars(task), "approved": task.approved, "instance_status": task.instance.status}
            )
            for task in tasks
        ]


class InstanceView(ApprovalSubject):
    id: int
    status: Instance.Status
    step_name: Moderated
    """The step that it is at, or ended at."""
    reason: Moderated | None
    """Why it failed or was cancelled."""
    tasks: list[TaskSummary]
    create_time: datetime
    end_time: datetime | None

    @classmethod
    def all_of(cls, identity: Identity, approvals: list[Instance]) -> list[Self]:
        about = _subjects(approvals)
        return [cls._of(identity, instance, about[instance.pk]) for instance in approvals]

    @classmethod
    def _of(cls, identity: Identity, instance: Instance, subject: dict[str, Any]) -> Self:
        own = {
            "step_name": instance.current_step["name"],
            "reason": instance.reason or None,
            "form_vars": instance.form_vars if instances.may_see_values(identity, instance) else None,
            "tasks": sorted(instance.tasks.all(), key=lambda task: task.pk),
        }
        return cls.model_validate(subject | own)


def _subjects(approvals: list[Instance]) -> dict[int, dict[str, Any]]:
    """Return the fields of `ApprovalSubject` by approval. The rows are read together."""
    differences = subjects.differences(approvals)
    return {instance.pk: _subject(instance, differences[instance.pk]) for instance in approvals}


def _subject(instance: Instance, difference: subjects.Difference) -> dict[str, Any]:
    return {
        **vars(instance),
        "changed_fields": difference.fields,
        "row_deleted": difference.deleted,
        "process_key": instance.process.key,
        "process_name": instance.process.name,
        "process_version": instance.process.version,
        "path": instance.path or None,
        "form_code": instance.form_code or None,
        "form_vars": instance.form_vars,
        "manifest": thawed(instance.manifest),
    }
