"""Lists the open approvals, with the approvers and the form that they still need."""

from collections import defaultdict
from collections.abc import Iterator

from django.utils.translation import gettext as _

from agent_platform.resources import Reference
from agent_platform.resources.dependants import Dependant
from tools.approvals.models import Instance, Process, ProcessStep, Task


def approvers_of(steps: list[ProcessStep]) -> Iterator[Reference]:
    """Yield the members and the roles that these steps name, and for each role any one of its members.

    Each is optional, as a step may have others.
    """
    for step in steps:
        yield from (Reference("members", user["id"], optional=True) for user in step["users"])
        if step["role"]:
            yield Reference("roles", step["role"]["id"], optional=True)
            yield Reference("members", None, purpose=str(step["role"]["id"]), optional=True)


def open_approvals(tenant_id: int) -> Iterator[Dependant]:
    """Yield one dependant for the open approvals of each version of a process."""
    tasks = Task.rows.of(tenant_id).filter(status=Task.Status.OPEN)
    fields = "instance__process", "instance__step", "instance__form", "user", "role_id"
    steps = defaultdict(set)
    needs: dict[int, set[Reference]] = defaultdict(set)
    # An open approval always has an open task, and that says who is asked after a reassignment.
    for process_id, step, *ids in tasks.values_list(*fields).distinct():
        steps[process_id].add(step)
        named = zip(("forms", "members", "roles"), ids, strict=True)
        needs[process_id].update(Reference(kind, pk, "inspect") for kind, pk in named if pk)
    for process in Process.rows.of(tenant_id).filter(pk__in=steps):
        later = approvers_of(process.steps[min(steps[process.pk]) + 1 :])
        yield Dependant(
            "approvals",
            _("open approvals"),
            str(process),
            Instance,
            [Reference("processes", process.pk, "inspect"), *needs[process.pk], *later],
            _("Have what is waiting for approval decided, reassigned or cancelled."),
            filters={"process": process.pk, "status__exact": Instance.Status.RUNNING.value},
        )
