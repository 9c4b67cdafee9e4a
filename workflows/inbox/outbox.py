"""Queues and sends inbox mail. A letter commits with its cause, and is sent outside any transaction.

All that a person has yet to be told of goes in one mail, and their mails are paced.
"""

import logging
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F, Max, Min, QuerySet

from agent_platform import clock
from agent_platform.celery import app, nudge, stopping
from agent_platform.db import outages, row_locks
from agent_platform.errors import PlatformError
from agent_platform.tenancy.models import User
from workflows.inbox import mail_content
from workflows.inbox.items import Item
from workflows.inbox.models import Letter, Notice, Recipient

logger = logging.getLogger(__name__)

SEND_TASK = "inbox.send"
# A person gets this many mails without delay, and then one for each interval.
BURST, INTERVAL = 5, timedelta(minutes=5)
LEASE = timedelta(minutes=5)
ATTEMPTS, FIRST_BACKOFF, MAX_BACKOFF = 12, timedelta(seconds=30), timedelta(minutes=30)
KEPT = timedelta(days=7)


def add(users: Iterable[User], item: Item) -> None:
    if not settings.EMAIL_URL:
        return
    about: dict[str, Any] = {str(item._meta.model_name): item}
    for user in users:
        if user.email:
            Letter(tenant_id=item.tenant_id, user=user, create_time=clock.now(), **about).save()
            transaction.on_commit(partial(nudge, app.tasks[SEND_TASK]))


def add_notices(notices: Iterable[Notice]) -> None:
    """Queue a letter about each notice, for the person whose notice it is."""
    for notice in notices:
        add([notice.user], notice)


def send_due() -> None:
    """Send the mail that is due, in rounds of one for each tenant, so that none waits for another's."""
    if not settings.EMAIL_URL:
        return
    passed_over: set[int] = set()
    while users := _one_for_each_tenant(passed_over):
        for tenant_id, user_id in users.items():
            if stopping.is_set():
                return
            if not _send_to(tenant_id, user_id):
                passed_over.add(user_id)


def clear_old() -> None:
    """Delete old letters. Only those queued before mail was switched off can grow this old."""
    old = Letter.rows.across_tenants().filter(create_time__lt=clock.now() - KEPT)
    row_locks.in_batches(old, QuerySet.delete)


def _one_for_each_tenant(passed_over: set[int]) -> dict[int, int]:
    """Return, by tenant, the member who has waited longest for mail that is due."""
    held = Recipient.rows.across_tenants().filter(free_at__gt=clock.now()).values("user")
    due = Letter.rows.across_tenants().exclude(user__in=held).values_list("tenant", "user")
    newest_first = due.annotate(oldest=Min("pk")).order_by("-oldest")
    return {tenant_id: user_id for tenant_id, user_id, _oldest in newest_first if user_id not in passed_over}


def _send_to(tenant_id: int, user_id: int) -> bool:
    """Send a person's mail. Return False if another worker has it, or a row that it needs is locked."""
    recipient = None
    with row_locks.passing_over(f"the mail of user {user_id}"):
        recipient = _claim(tenant_id, user_id)
    if recipient is None:
        return False
    free_at = _send(recipient)
    row = Recipient.rows.of(tenant_id).filter(pk=user_id)
    outages.retry_until_available(partial(row.update, free_at=free_at, paced_until=recipient.paced_until))
    return True


@transaction.atomic
def _claim(tenant_id: int, user_id: int) -> Recipient | None:
    rows, now = Recipient.rows.of(tenant_id), clock.now()
    rows.get_or_create(tenant_id=tenant_id, user_id=user_id, defaults={"free_at": now, "paced_until": now})
    # The one conditional update that decides between two workers.
    if rows.filter(pk=user_id, free_at__lte=now).update(free_at=now + LEASE):
        # Counting the attempt first also sets these apart from those that arrive while the mail is under way.
        Letter.rows.of(tenant_id).filter(user=user_id).update(attempts=F("attempts") + 1)
        return rows.select_related("user").get(pk=user_id)
    return None


def _send(recipient: Recipient) -> datetime:
    """Send a person's letters as one mail, and return when they may next be mailed."""
    letters = Letter.rows.of(recipient.tenant_id).filter(user=recipient.user_id, attempts__gt=0)
    try:
        if mail := mail_content.compose(recipient.user, letters):
            mail.send()
            recipient.paced_until = max(recipient.paced_until, clock.now()) + INTERVAL
    except (PlatformError, OSError, ValueError) as error:
        return clock.now() + _back_off(recipient.user, letters, error)
    outages.retry_until_available(letters.delete)  # Or the mail would be sent again.
    return recipient.paced_until - (BURST - 1) * INTERVAL


def _back_off(user: User, letters: QuerySet[Letter], error: Exception) -> timedelta:
    attempts = letters.aggregate(highest=Max("attempts", default=1))["highest"]
    given_up, _by_model = letters.filter(attempts__gte=ATTEMPTS).delete()
    outcome = "It is given up" if given_up else "It will be tried again"
    logger.warning("Mail to %s failed (%r). %s. Check EMAIL_URL and their address.", user, error, outcome)
    return min(FIRST_BACKOFF * 2 ** (attempts - 1), MAX_BACKOFF)
