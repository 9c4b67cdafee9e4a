import threading
from contextlib import suppress

from agent_platform.celery import app, every, stopping
from agent_platform.errors import PlatformError
from tools.knowledge import ingestion
from tools.knowledge.models import Document, KnowledgeBase

# However many documents wait, the worker's other threads stay free for workflows.
_threads = threading.Semaphore(2)


@app.task(name=ingestion.TASK)
def ingest() -> None:
    """Ingest every document that is due. It runs when nudged, and every few seconds."""
    for base in (
        KnowledgeBase.rows.across_tenants().exclude(embedding_model=None).select_related("embedding_model")
    ):
        if base.queued_space != base.space:
            with suppress(PlatformError):  # It was deleted meanwhile.
                ingestion.follow_model(base)
    if _threads.acquire(blocking=False):
        try:
            while not stopping.is_set() and ingestion.advance(Document.rows.across_tenants()):
                pass
        finally:
            _threads.release()


every(5, ingest)
