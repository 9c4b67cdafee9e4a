"""Add files to a knowledge base, and delete them."""

from collections.abc import Iterable
from hashlib import sha256
from pathlib import PurePosixPath

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils.translation import gettext as _

from agent_platform import clock, surrogates
from agent_platform.errors import PlatformError
from agent_platform.guards.jsontext import check_size
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.scoping import find
from tools.knowledge import index, ingestion
from tools.knowledge.models import NAME_CHARACTERS, Document, KnowledgeBase, lock

PART_BYTES = 4 * 1024 * 1024


def get(tenant_id: int, document_id: int) -> Document:
    return find(
        Document.rows.of(tenant_id).select_related("base"), "KNOWLEDGE_DOCUMENT_NOT_FOUND", id=document_id
    )


def digest_of(content: bytes) -> str:
    return sha256(content).hexdigest()


def check(source: str, size: int) -> None:
    check_size(size, source, settings.AGENT_MAX_UPLOAD_BYTES)
    # A source becomes part of a link, which must stay under the base URL.
    if (
        len(source) > NAME_CHARACTERS
        or {"", ".", ".."} & set(source.split("/"))
        or surrogates.found_in(source)
    ):
        message = _(
            "%(source)a is not a usable name. Rename the file, in UTF-8 and %(most)d characters at most."
        )
        raise PlatformError("KNOWLEDGE_SOURCE_INVALID", message % {"source": source, "most": NAME_CHARACTERS})


def check_syncable(document: Document, digest: str) -> None:
    """Refuse to put a synced file in the place of an upload, which may be the only copy."""
    if not document.synced and document.digest != digest:
        message = _(
            "An uploaded document has this name, and was kept. Delete it, or rename or exclude the file."
        )
        raise PlatformError("KNOWLEDGE_SOURCE_TAKEN", message, status=409)


@transaction.atomic
def upload(identity: Identity, base: KnowledgeBase, files: Iterable[UploadedFile]) -> list[Document]:
    """Store and queue these files, all of them or none, and return their documents."""
    stored: dict[str, Document] = {}
    for file in files:
        if (name := file.name or "") in stored:
            message = _("Two files are named %(name)s, so one would replace the other. Rename one.")
            raise PlatformError("KNOWLEDGE_SOURCE_INVALID", message % {"name": name})
        stored[name] = store(identity, base, name, file.read())
    ingestion.wake()
    return list(stored.values())


@transaction.atomic
def store(
    identity: Identity, base: KnowledgeBase, source: str, content: bytes, *, synced: bool = False
) -> Document:
    """Queue a file. It replaces the document of that source, whose passages serve until it has been read."""
    check(source, len(content))
    base, digest = lock(base), digest_of(content)
    document = base.documents.filter(source=source).select_for_update().first()
    if document and synced:
        check_syncable(document, digest)
        synced = document.synced
    if document and document.digest == digest and document.status != Document.Status.UNREADABLE:
        rows = base.documents.filter(pk=document.pk)
        rows.update(synced=document.synced and synced)
        ingestion.retry_embedding(identity, rows)
        document.refresh_from_db()
        return document
    document, _created = base.documents.update_or_create(
        source=source,
        tenant_id=base.tenant_id,
        defaults={
            "title": document.title if document else PurePosixPath(source).stem,
            "size": len(content),
            "digest": digest,
            "synced": synced,
            "user_id": identity.user_id,
            "update_time": clock.now(),
            **ingestion.due(Document.Status.QUEUED),
        },
    )
    document.parts.all().delete()
    for position, start in enumerate(range(0, len(content), PART_BYTES)):
        document.parts.create(position=position, content=content[start : start + PART_BYTES])
    return document


@transaction.atomic
def retry(identity: Identity, document: Document) -> None:
    """Embed the passages that a failure left out. Any other document is read again, from its stored file."""
    rows = lock(document.base).documents.filter(pk=document.pk)
    if not ingestion.retry_embedding(identity, rows):
        rows.update(user_id=identity.user_id, **ingestion.due(Document.Status.QUEUED))
    ingestion.wake()


@transaction.atomic
def delete(document: Document) -> None:
    index.remove(lock(document.base), document)
    document.delete()
