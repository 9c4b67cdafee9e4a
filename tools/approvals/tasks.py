from django.db.models import Exists, OuterRef, Q

from agent_platform.celery import app, every
from agent_platform.db import row_locks
from tools.approvals import approvers, instances
from tools.approvals.models import Task


@app.task(name="approvals.fail_stuck")
def fail_stuck() -> None:
    """Fail the approvals whose step has lost the people that it needs."""
    waiting = Task.rows.across_tenants().filter(status=Task.Status.OPEN)
    able = waiting.filter(approvers.ABLE)
    lost = waiting.exclude(Exists(able.filter(pk=OuterRef("pk"))))
    stuck = lost.filter(Q(needed=True) | ~Exists(able.filter(instance=OuterRef("instance"))))
    for tenant_id, instance_id in stuck.values_list("tenant", "instance").distinct():
        row_locks.attempt(f"approval {instance_id}", instances.fail_if_stuck, tenant_id, instance_id)


every(10, fail_stuck)
