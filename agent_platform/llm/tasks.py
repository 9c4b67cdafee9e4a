from agent_platform.celery import app, every
from agent_platform.llm import quotas, usage_log
from agent_platform.tenancy.models import Tenant


@app.task(name="llm.clear_old")
def clear_old() -> None:
    for tenant_id in Tenant.objects.values_list("pk", flat=True):
        usage_log.erase_old_texts(tenant_id)
        quotas.drop_old_tallies(tenant_id)


@app.task(name="llm.close_lost_calls")
def close_lost_calls() -> None:
    usage_log.close_lost_calls()


every(3600, clear_old)
every(60, close_lost_calls)
