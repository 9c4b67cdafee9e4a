from contextlib import suppress
from time import monotonic

from agent_platform import clock
from agent_platform.celery import app, every, nudge, stopping
from agent_platform.db import row_locks
from agent_platform.errors import PlatformError
from tools.knowledge import ingestion
from tools.knowledge.models import Document, KnowledgeBase

THREADS_PER_TENANT = 2
# How long a tenant keeps a thread that other tenants may be waiting for.
TURN_SECONDS = 2.0


@app.task(name=ingestion.TASK)
def ingest() -> None:
    """Have each tenant's due documents ingested. It runs when nudged, and every few seconds."""
    for base in (
        KnowledgeBase.rows.across_tenants().exclude(embedding_model=None).select_related("embedding_model")
    ):
        if base.queued_space != base.space:
            # It may have been deleted meanwhile.
            with suppress(PlatformError), row_locks.passing_over(f"knowledge base {base.pk}"):
                ingestion.follow_model(base)
    due = Document.rows.across_tenants().filter(due_at__lte=clock.now())
    for tenant_id in due.order_by().values_list("tenant", flat=True).distinct():
        for thread in range(THREADS_PER_TENANT):
            nudge(ingest_for_tenant, tenant_id, thread)


@app.task(name="knowledge.ingest_for_tenant", per_tenant=True)
def ingest_for_tenant(tenant_id: int, thread: int) -> None:
    """Ingest a tenant's due documents for one turn. `thread` tells apart the calls that may run at once."""
    turn_ends = monotonic() + TURN_SECONDS
    while not stopping.is_set() and ingestion.advance(Document.rows.of(tenant_id)):
        if monotonic() > turn_ends:
            nudge(ingest_for_tenant, tenant_id, thread)
            return


every(5, ingest)
