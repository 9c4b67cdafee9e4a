"""Adds only one row when an entry page is sent twice with the same values, as by a double click."""

from datetime import timedelta
from hashlib import sha256
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from agent_platform import clock
from agent_platform.db import row_locks
from agent_platform.tenancy.identity import Identity
from tools.records import rows
from tools.records.forms.published import PublishedForm
from tools.records.models import Submission

KEPT = timedelta(days=1)


def add_once(
    identity: Identity, form: PublishedForm, data: dict[str, Any], page: str
) -> tuple[int | None, bool]:
    """Return the row's id, and whether this call added it. `page` differs each time that a page is shown."""
    # The values count too, because someone who goes back to the page and changes them means another row.
    digest = sha256(ascii((identity.user_id, form.code, page, data)).encode()).hexdigest()
    known = Submission.rows.of(identity.tenant_id)
    with transaction.atomic():
        try:
            # A twin waits here until the first has committed, or has been refused and left no trace.
            with transaction.atomic():
                new = known.create(tenant_id=identity.tenant_id, digest=digest, time=clock.now())
        except IntegrityError:
            return known.get(digest=digest).row_id, False
        new.row_id = rows.create(identity, form, data).id
        new.save(update_fields=["row_id"])
        return new.row_id, True


def forget_old(tenant_id: int) -> None:
    row_locks.in_batches(Submission.rows.of(tenant_id).filter(time__lt=clock.now() - KEPT), QuerySet.delete)
