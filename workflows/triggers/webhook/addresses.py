"""A webhook's address, and finding the version that a path belongs to."""

import re

from django.conf import settings
from django.db.models import QuerySet

from agent_platform.db.prepared import first, prepared
from workflows.models import Definition
from workflows.triggers.base import LARGE_FIELDS

PATH = "[A-Za-z0-9_-]{1,64}"


def url_of(path: str) -> str:
    return f"{settings.AGENT_PUBLIC_URL}/agent/webhook/{path}"


def at_path(path: str) -> Definition | None:
    """Return the armed version, of any tenant, that listens at a path."""
    # Even MySQL's binary collation ignores trailing spaces.
    if not re.fullmatch(PATH, path):
        return None
    return first(_at_path(path))


@prepared
def _at_path(path: str) -> QuerySet[Definition]:
    return Definition.rows.across_tenants().defer(*LARGE_FIELDS).filter(webhook_path=path)


def last_at_path(path: str) -> Definition | None:
    """Find the version that was most lately published or disabled with a path at which none listens."""
    if not re.fullmatch(PATH, path):
        return None
    versions = Definition.rows.across_tenants().filter(trigger_key=path, trigger_type="trigger.webhook")
    latest = (
        versions.exclude(status=Definition.Status.DRAFT).defer(*LARGE_FIELDS).order_by("-update_time")[:10]
    )
    return next((each for each in latest if each.trigger_key == path), None)  # MySQL ignores letter case.
