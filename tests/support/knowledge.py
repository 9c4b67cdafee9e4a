"""Knowledge bases that are ready to be searched, with no worker."""

from unittest.mock import patch

from tools.knowledge import bases, documents, ingestion, tasks
from tools.knowledge.models import KnowledgeBase


def knowledge_base(user, files, name="handbook", **fields):
    """Return an indexed knowledge base, as in `knowledge_base(owner, {"leave.md": "You get 25 days."})`."""
    base = bases.save(KnowledgeBase(tenant_id=user.tenant_id, name=name, **fields))
    add_documents(user, base, files)
    return base


def add_documents(user, base, files):
    for source, content in files.items():
        documents.store(
            user.identity(), base, source, content.encode() if isinstance(content, str) else content
        )
    ingestion.finish(base.documents.all())


def ingest():
    """Do on this thread all the ingestion that a worker would."""
    with patch.object(tasks, "nudge", lambda task, *args: task(*args)):
        tasks.ingest()
