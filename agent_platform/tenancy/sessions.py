from collections.abc import Collection

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.utils import timezone


def end_sessions(user_ids: Collection[int]) -> None:
    """Log these members out of every browser."""
    # A session names its member only within its signed data.
    wanted, live = {str(pk) for pk in user_ids}, Session.objects.filter(expire_date__gt=timezone.now())
    keys = [each.pk for each in live.iterator() if each.get_decoded().get(SESSION_KEY) in wanted]
    Session.objects.filter(pk__in=keys).delete()
