from agent_platform.celery import app, every
from agent_platform.tenancy.models import Tenant
from tools.records.pages import submissions


@app.task(name="records.clear_old")
def clear_old() -> None:
    for tenant_id in Tenant.objects.values_list("pk", flat=True):
        submissions.forget_old(tenant_id)


every(3600, clear_old)
