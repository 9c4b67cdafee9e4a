"""Make each form of the admin act once, however often the browser sends it.

A reload, a double click and Back send the same values from the same page. The first request claims them with
a row, and leaves its reply there. A repeat gets that reply and a notice, and never reaches the view.

The reply may hold a new token, so it is encrypted under a key that only the same request yields.
"""

import json
import zlib
from base64 import urlsafe_b64encode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from functools import wraps
from hashlib import sha256
from time import sleep
from typing import Any

from cryptography.fernet import Fernet
from django.conf import settings
from django.contrib import messages
from django.db import Error, IntegrityError, transaction
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.template.response import SimpleTemplateResponse
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from agent_platform import clock
from agent_platform.tenancy.admin_base import leave_for
from agent_platform.tenancy.models import Submission

PAGE_FIELD = "_page"
"""The field with a page's id, which admin.js sets and keeps through Back. Without it a page is known by its
CSRF token, which Django masks anew for each page."""
NOTICE_PLACE = "<!-- notice of a repeat -->"
"""The marker in admin/base_site.html that a repeat's notice replaces."""
DOUBLE_CLICK = timedelta(seconds=10)
"""The time after a reply within which a repeat may come from a browser that dropped the reply unseen."""
MAX_VIEW_DURATION = timedelta(seconds=90)
_POLL_SECONDS = 0.1

View = Callable[..., HttpResponse]


@dataclass(frozen=True)
class _Reply:
    """A stored reply. A repeat gets `page` if there is one, and else is sent to `url` and told `notice`."""

    page: str
    url: str
    notice: str
    messages: list[tuple[int, str]]
    shown_once: bool


def acts_once(view: View) -> View:
    """Wrap a view, which needs a login, so that a repeated POST gets the first reply and does not run it."""

    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.method != "POST" or "guarded" in vars(request) or not (key := _key_of(request)):
            return view(request, *args, **kwargs)
        vars(request)["guarded"] = True
        digest, cipher = sha256(key).hexdigest(), Fernet(key)
        row = Submission.objects.filter(digest=digest)
        while not _claim(digest):
            if first := row.first():
                if first.reply or clock.now() - first.time > MAX_VIEW_DURATION:
                    return _repeat(request, first, cipher)
                sleep(_POLL_SECONDS)
        try:
            response = view(request, *args, **kwargs)
            if isinstance(response, SimpleTemplateResponse):
                response.render()
        except Exception:
            with suppress(Error):
                row.delete()
            raise
        # The view has acted, so its reply goes out even if the database is busy. The claim then stays.
        with suppress(Error):
            if _may_have_acted(response):
                packed = zlib.compress(json.dumps(asdict(_reply_of(request, response))).encode())
                row.update(reply=cipher.encrypt(packed).decode(), time=clock.now())
            else:
                row.delete()
        return response

    return guarded


def shown_once(response: HttpResponse, url: str, message: str) -> HttpResponse:
    """Mark a page with a secret on it. Later than a double click, a repeat gets `message` at `url`."""
    vars(response)["instead"] = {"url": url, "notice": message, "shown_once": True}
    return response


def _key_of(request: HttpRequest) -> bytes | None:
    """Return a key that stands for the member, the page and all that was entered. None without a page."""
    values = dict(request.POST.lists())
    token = values.pop("csrfmiddlewaretoken", None)
    if not values.setdefault(PAGE_FIELD, token or []):
        return None
    files = []
    for field, uploads in request.FILES.lists():
        for upload in uploads:
            content = sha256()
            for chunk in upload.chunks():
                content.update(chunk)
            upload.seek(0)
            files.append((field, upload.name, content.hexdigest()))
    sent = json.dumps([request.user.pk, request.get_full_path(), values, files], sort_keys=True)
    return urlsafe_b64encode(salted_hmac("admin submission", sent, algorithm="sha256").digest())


def _claim(digest: str) -> bool:
    """Return whether this request is the first. Rows that have outlived any session go meanwhile."""
    rows, now = Submission.objects, clock.now()
    if rows.filter(digest=digest).exists():
        return False
    old = rows.filter(time__lt=now - timedelta(seconds=settings.SESSION_COOKIE_AGE))
    # By key, because MySQL could deadlock a delete by range with an insert.
    rows.filter(pk__in=list(old.values_list("pk", flat=True)[:100])).delete()
    try:
        with transaction.atomic():
            rows.create(digest=digest, time=now)
    except IntegrityError:
        return False
    return True


def _may_have_acted(response: HttpResponse) -> bool:
    """Return False for a refusal, a form with its errors, and a question before a deletion or an action."""
    context = getattr(response, "context_data", None) or {}
    errors = context.get("errors") or getattr(context.get("form"), "errors", None)
    return response.status_code < 400 and not (
        errors or "deletable_objects" in context or "only_asks" in context
    )


def _reply_of(request: HttpRequest, response: HttpResponse) -> _Reply:
    # A download isn't kept, and its repeat goes back to the form.
    is_html = not response.streaming and "text/html" in response.get("Content-Type", "")
    page = response.text if is_html else ""
    url = response.get("Location") or response.get("HX-Redirect") or request.get_full_path()
    # A page has shown its messages. Those of a redirect wait for the next page.
    reply = _Reply(page, url, _notice(), [] if page else _waiting_messages(request), shown_once=False)
    return replace(reply, **vars(response).get("instead", {}))


def _waiting_messages(request: HttpRequest) -> list[tuple[int, str]]:
    storage: Any = messages.get_messages(request)
    waiting = [(each.level, str(each.message)) for each in storage]
    storage.used = False
    return waiting


def _notice() -> str:
    return _("You had sent this already, so it was not done again. To repeat it, open the page anew.")


def _repeat(request: HttpRequest, first: Submission, cipher: Fernet) -> HttpResponse:
    if not first.reply:
        message = _("You had sent this already, and no answer came. Check whether it was done.")
        messages.warning(request, message)
        return leave_for(request, request.headers.get("HX-Current-URL", request.get_full_path()))
    reply = _Reply(**json.loads(zlib.decompress(cipher.decrypt(first.reply))))
    maybe_unseen = clock.now() - first.time < DOUBLE_CLICK
    if reply.page and (maybe_unseen or not reply.shown_once):
        notice = render_to_string("admin/tenancy/repeat.html", {"message": _notice()})
        return HttpResponse(reply.page.replace(NOTICE_PLACE, notice, 1))
    waiting = _waiting_messages(request)
    for level, message in reply.messages if maybe_unseen else ():
        if (level, message) not in waiting:
            messages.add_message(request, level, message)
    messages.warning(request, reply.notice)
    return leave_for(request, reply.url)
