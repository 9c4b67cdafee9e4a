"""The product's own manual as a knowledge base, for `doc_search` and the built-in assistant."""

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.package_data import DOCS
from agent_platform.tenancy.identity import Identity
from tools.knowledge import bases, ingestion, sync
from tools.knowledge.bases import MANUAL
from tools.knowledge.models import Document, KnowledgeBase

__all__ = ["MANUAL", "install"]


def install(identity: Identity) -> KnowledgeBase:
    """Load the manual for this member's tenant, or bring it up to date. Call it outside any transaction.

    It needs no permission and no worker, and writes nothing when no page has changed. A base of that name
    that the tenant made itself is left as it is, and is given only to a member who may search it.
    """
    base = bases.named(identity.tenant_id, MANUAL) or _create(identity.tenant_id)
    if not base.built_in:
        return bases.searchable(identity, base.pk)
    found = sync.scan(DOCS)
    sync.apply(identity, base, found, sync.plan(base, found))
    ingestion.finish(base.documents.exclude(status=Document.Status.EMBEDDING))
    return base


def _create(tenant_id: int) -> KnowledgeBase:
    description = _("How this platform works.")
    try:
        return bases.save(
            KnowledgeBase(tenant_id=tenant_id, name=MANUAL, description=description, built_in=True)
        )
    except PlatformError:  # Another request was quicker.
        return bases.find(tenant_id, MANUAL)
