"""Ingest documents: split a stored file into passages, and embed the passages.

A document is due while its `due_at` has passed. Taking it moves that ahead and gives it a new `lease`, so
a dead worker's document falls due again by itself. Nothing is committed for a lease that is no longer held.
"""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import datetime, timedelta
from time import monotonic, sleep
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from agent_platform import celery, clock, threads
from agent_platform.db import outages
from agent_platform.db.errors import is_outage, is_transient
from agent_platform.errors import PlatformError
from agent_platform.fair_share import Slots
from agent_platform.llm.calls import Purpose
from agent_platform.tenancy.admission import admit
from agent_platform.tenancy.identity import Identity
from tools.knowledge import index, reading, vectors
from tools.knowledge.formats import Unreadable
from tools.knowledge.models import Document, KnowledgeBase, Passage, lock

logger = logging.getLogger(__name__)

TASK = "knowledge.ingest"
MAX_ATTEMPTS = 3
INDEXING_TRIES = 10
EMBEDDING_SECONDS = 120
PURPOSE = Purpose("knowledge_ingestion")

Status = Document.Status
_UNREAD = (Status.QUEUED, Status.READING)
# One at a time in a process, so that a document that kills it takes no other's attempts with it.
_reader = Slots(1)


def wake() -> None:
    transaction.on_commit(lambda: celery.nudge(celery.app.tasks[TASK]))


def due(status: str) -> dict[str, Any]:
    """Return the field values that queue a document for any worker, and revoke its present lease."""
    return {"status": status, "error": "", "due_at": clock.now(), "lease": "", "attempts": 0}


def retry_embedding(identity: Identity, documents: QuerySet[Document]) -> int:
    """Queue the documents whose embedding failed, to be metered as this member. Return their number."""
    incomplete = documents.filter(status=Status.INCOMPLETE)
    return incomplete.update(user_id=identity.user_id, **due(Status.EMBEDDING))


@transaction.atomic
def follow_model(base: KnowledgeBase) -> None:
    """Queue the base's documents if its model isn't the one that they were queued for."""
    base = lock(base)
    if base.queued_space != base.space:
        base.queued_space = base.space
        base.save(update_fields=["queued_space"])
        base.documents.filter(status__in=[Status.READY, Status.INCOMPLETE]).update(**due(Status.EMBEDDING))
        wake()


def finish(documents: QuerySet[Document], report: Callable[[int], object] = bool) -> None:
    """Ingest these documents in this thread, beside any workers, until none has work left."""
    while left := documents.exclude(due_at=None).count():
        report(left)
        if not advance(documents):
            sleep(0.1)


def advance(documents: QuerySet[Document]) -> bool:
    """Read, or embed one batch of, the document that has been due longest. Return False if none is due."""
    waiting = documents.filter(due_at__lte=clock.now()).select_related("base__embedding_model")
    if (document := waiting.order_by("due_at", "pk").first()) is None:
        return False
    unread = document.status in _UNREAD
    with _reader.held() if unread else nullcontext(), suppress(_LeaseLost):
        if _take(document):
            with _heartbeat(document), _forgiving_outage(document):
                if document.attempts > MAX_ATTEMPTS:
                    _give_up(document)
                elif unread:
                    _read(document)
                else:
                    _embed(document)
    return True


def _read(document: Document) -> None:
    content = b"".join(document.parts.order_by("position").values_list("content", flat=True))
    try:
        text = reading.read(document.source, content)
    except Unreadable as error:
        _mark_unreadable(document, str(error))
        return
    passages = [
        Passage(base_id=document.base_id, document=document, headings=headings, text=body)
        for headings, body in text.sections
    ]
    entries = [index.entries_of(_in_context(text.title, passage)) for passage in passages]
    for tries_left in reversed(range(INDEXING_TRIES)):
        try:
            with _holding(document) as base:
                index.remove(base, document)
                index.add(base, passages, entries)
                _held(document).update(title=text.title, warning=text.warning)
                _requeue_or_finish(base, document)
        except DatabaseError as error:
            # To delete much of a table MariaDB scans it, locking other bases' rows, so two can deadlock.
            if not tries_left or not is_transient(error) or is_outage(error):
                raise
        else:
            return


def _embed(document: Document) -> None:
    base, model = document.base, document.base.embedding_model
    size = model.embedding_batch_size if model else 0
    batch = list(
        document.passages.exclude(space=base.space).only("document", "slot", "headings", "text")[:size]
    )
    matrix, failure = None, None
    if batch:
        texts = [_in_context(document.title, passage) for passage in batch]
        try:
            uploader = admit(document.user_id, document.tenant_id)
            matrix = vectors.embed(uploader, base, texts, PURPOSE, monotonic() + EMBEDDING_SECONDS)
        except PlatformError as error:
            failure = error.message
    with _holding(document) as current:
        if matrix is not None:
            vectors.store(current, base.space, [passage.slot for passage in batch], matrix)
        if failure and current.space == base.space:
            _leave_incomplete(document, failure)
        else:
            _requeue_or_finish(current, document)


def _in_context(title: str, passage: Passage) -> str:
    """Return the text to index: a passage with its document's title and its headings."""
    return "\n".join([*dict.fromkeys([title, *passage.headings]), passage.text])


def _requeue_or_finish(base: KnowledgeBase, document: Document) -> None:
    """Mark the document ready or, if it has more to embed, queue it last, so that it holds up no other."""
    follow_model(base)
    if base.space and document.passages.exclude(space=base.space).exists():
        _held(document).update(**due(Status.EMBEDDING))
    else:
        _end(document, Status.READY)


def _give_up(document: Document) -> None:
    cause = _("Its worker stopped %(count)d times while busy with it.") % {"count": MAX_ATTEMPTS}
    if document.status in _UNREAD:
        _mark_unreadable(document, f"{cause} {_('Split it, or save it in another format.')}")
    else:
        with _holding(document):
            _leave_incomplete(document, cause)


def _mark_unreadable(document: Document, cause: str) -> None:
    with _holding(document):
        if document.passages.exists():
            cause = f"{cause} {_('Its earlier version is still searched.')}"
        _end(document, Status.UNREADABLE, cause)


def _leave_incomplete(document: Document, cause: str) -> None:
    fix = _("Keywords find it meanwhile. To go on, sync again, or choose Try again in the admin.")
    _end(document, Status.INCOMPLETE, f"{cause} {fix}")


def _end(document: Document, status: str, error: str = "") -> None:
    _held(document).update(status=status, error=error, due_at=None, lease="", attempts=0)


# The lease


class _LeaseLost(Exception):
    """Raised when a worker's document has been replaced, deleted or taken over."""


def _held(document: Document) -> QuerySet[Document]:
    return Document.rows.of(document.tenant_id).filter(pk=document.pk, lease=document.lease)


def _expiry() -> datetime:
    return clock.now() + timedelta(seconds=settings.AGENT_LEASE_SECONDS)


def _take(document: Document) -> bool:
    as_seen = _held(document).filter(due_at=document.due_at)
    document.lease, document.attempts = uuid4().hex, document.attempts + 1
    status = Status.READING if document.status in _UNREAD else document.status
    return bool(
        as_seen.update(status=status, lease=document.lease, due_at=_expiry(), attempts=F("attempts") + 1)
    )


@contextmanager
def _holding(document: Document) -> Iterator[KnowledgeBase]:
    """Open a transaction, lock the base and then the document, and yield the base."""
    with transaction.atomic():
        try:
            base = lock(document.base)
        except PlatformError:
            raise _LeaseLost from None
        if _held(document).select_for_update().first() is None:
            raise _LeaseLost
        yield base


@contextmanager
def _forgiving_outage(document: Document) -> Iterator[None]:
    """Take back the attempt if the database is away or full, which is no fault of the document's."""
    try:
        yield
    except DatabaseError as error:
        if is_outage(error):
            outages.retry_until_available(lambda: _held(document).update(attempts=document.attempts - 1))
        raise


@contextmanager
def _heartbeat(document: Document) -> Iterator[None]:
    done = threading.Event()

    def beat() -> None:
        while not done.wait(settings.AGENT_LEASE_SECONDS / 3):
            try:
                _held(document).update(due_at=_expiry())
            except DatabaseError as error:
                if not is_outage(error):
                    logger.exception("The lease of document %s was not renewed.", document.pk)
            finally:
                connection.close()

    threads.start("document-heartbeat", beat, inherit=False)
    try:
        yield
    finally:
        done.set()
