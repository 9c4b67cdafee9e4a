"""Keep, on a row's History page, the changes made by members who have since been deleted.

Django's log entries are deleted with their member, so they are copied first, with the member's name.
"""

from typing import Any

from django.contrib.admin.models import LogEntry
from django.contrib.admin.options import get_content_type_for_model
from django.contrib.admin.views.main import PAGE_VAR
from django.core.paginator import Paginator
from django.db import models
from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.http import HttpRequest
from django.utils.translation import gettext as _

from agent_platform.tenancy.models import ArchivedLogEntry, User

PAGE_SIZE = 100


@receiver(pre_delete, sender=User)
def archive_entries(instance: User, **_signal: Any) -> None:
    made = LogEntry.objects.filter(user=instance, content_type__isnull=False, object_id__isnull=False)
    copies = made.values("content_type_id", "object_id", "action_time", "change_message")
    ArchivedLogEntry.objects.bulk_create(
        (ArchivedLogEntry(username=instance.username, **copy) for copy in copies), batch_size=500
    )


def with_archived(request: HttpRequest, row: models.Model) -> dict[str, Any]:
    """Return the changes to the context of a row's History page that add its archived entries."""
    about = {"content_type": get_content_type_for_model(row), "object_id": str(row.pk)}
    entries = [
        LogEntry(
            user=User(username=_("%(name)s (deleted)") % {"name": each.username}),
            action_time=each.action_time,
            change_message=each.change_message,
        )
        for each in ArchivedLogEntry.objects.filter(**about)
    ]
    if not entries:
        return {}
    entries += LogEntry.objects.filter(**about).select_related("user")
    paginator = Paginator(sorted(entries, key=lambda entry: entry.action_time), PAGE_SIZE)
    page = paginator.get_page(request.GET.get(PAGE_VAR))
    return {
        "action_list": page,
        "page_range": paginator.get_elided_page_range(page.number),
        "pagination_required": paginator.num_pages > 1,
    }
