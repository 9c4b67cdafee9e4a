"""The inbox's pages. Only a POST decides, so a mail program may open any link."""

from collections.abc import Sequence
from typing import Any, cast

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from agent_platform.errors import PlatformError
from agent_platform.pages import member_page
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.scoping import find
from tools.approvals import instances, subjects
from tools.approvals.models import Task
from workflows.engine.leftover_changes import leftovers_of
from workflows.executions import stop_reasons, visibility
from workflows.executions.serializers import was_sent_again
from workflows.executions.visibility import Viewer
from workflows.inbox import calls_in_doubt, items, notices
from workflows.inbox.forms import AnswerForm, form_for
from workflows.inbox.models import Notice
from workflows.interpreter.entries import WaitKind
from workflows.models import Wait

ITEMS_A_PAGE = 10


@require_safe
@member_page
def waiting(request: HttpRequest, identity: Identity) -> HttpResponse:
    return _list(request, identity, items.waiting(identity), answerable=True)


@require_safe
@member_page
def decided(request: HttpRequest, identity: Identity) -> HttpResponse:
    return _list(request, identity, items.decided(identity), answerable=False)


@member_page
def wait(request: HttpRequest, identity: Identity, wait_id: int) -> HttpResponse:
    asking = items.waits(identity.tenant_id).filter(kind__in=items.ASKING)
    item = find(asking.filter(visibility.readable_waits(identity)), "WORKFLOW_WAIT_NOT_FOUND", id=wait_id)
    return _answer(request, identity, item, items.open_waits(identity))


@member_page
def task(request: HttpRequest, identity: Identity, task_id: int) -> HttpResponse:
    own = items.tasks(identity.tenant_id).filter(user=identity.user_id)
    return _answer(
        request, identity, find(own, "APPROVAL_TASK_NOT_FOUND", id=task_id), instances.todo(identity)
    )


@require_POST
@member_page
def dismiss(request: HttpRequest, identity: Identity, notice_id: int) -> HttpResponse:
    notices.dismiss(identity, notice_id)
    return redirect("inbox:waiting")


def _list(request: HttpRequest, identity: Identity, keys: items.Keys, *, answerable: bool) -> HttpResponse:
    # A paginator asks only for the length and a slice.
    page = Paginator(cast(Sequence[items.Key], keys), ITEMS_A_PAGE).get_page(request.GET.get("page"))
    listed = items.load(identity.tenant_id, list(page))
    forms = [form_for(item) if answerable and not isinstance(item, Notice) else None for item in listed]
    cards = _cards(identity, listed, forms)
    return render(request, "inbox/list.html", {"page": page, "cards": cards, "waiting": answerable})


def _answer(request: HttpRequest, identity: Identity, item: Wait | Task, todo: QuerySet[Any]) -> HttpResponse:
    """Show an item, or take its answer. `?alone` gives the card without a page, for the run view."""
    alone = "alone" in request.GET

    def shown(form: AnswerForm | None, status: int = 200) -> HttpResponse:
        [card] = _cards(identity, [item], [form])
        if alone:
            return render(request, card["template"], {**card, "card": card}, status=status)
        return render(request, "inbox/item.html", {"card": card}, status=status)

    if request.method != "POST":
        return shown(form_for(item) if todo.contains(item) else None)
    form, status = form_for(item, request.POST), 400
    if form.is_valid():
        try:
            form.submit(identity)
        except PlatformError as error:
            if not form.is_recorded(identity):
                form.add_error(None, error.message)
                status = error.status
    if form.errors:
        return shown(form, status)
    if alone:
        return HttpResponse(status=204)
    messages.success(request, _recorded(item))
    return redirect("inbox:waiting")


def _recorded(item: Wait | Task) -> str:
    recorded = _("Your answer is recorded.")
    if run_id := items.run_of(item):
        return format_html(
            '{} <a href="{}">{}</a>', recorded, reverse("run", args=[run_id]), _("Open the run")
        )
    return recorded


def _cards(
    identity: Identity, listed: Sequence[items.Item], forms: Sequence[AnswerForm | None]
) -> list[dict[str, Any]]:
    """Return what each item's template shows. The approvals' rows are read together."""
    warnings = subjects.warnings(item.instance for item in listed if isinstance(item, Task))
    return [
        _card(identity, item, form) | {"warning": isinstance(item, Task) and warnings.get(item.instance_id)}
        for item, form in zip(listed, forms, strict=True)
    ]


def _card(identity: Identity, item: items.Item, form: AnswerForm | None) -> dict[str, Any]:
    card: dict[str, Any] = {"template": f"inbox/{item._meta.model_name}.html", "item": item, "form": form}
    if isinstance(item, Notice) and item.kind == Notice.Kind.UNDO_FAILED and item.execution_id:
        run = visibility.readable(identity).defer("variable_snapshot").filter(pk=item.execution_id).first()
        card["leftovers"] = run and leftovers_of(run)
    if isinstance(item, Wait) and item.execution.cancelled and not vars(item)["closing"]:
        card["cancel"] = stop_reasons.of_run(Viewer(identity, item.execution))
    if isinstance(item, Wait) and item.kind == WaitKind.IN_DOUBT:
        card["sent"] = calls_in_doubt.describe(identity, item)
        card["sent_again"] = item.closed_seq and was_sent_again(item.execution_id, item.path, item.closed_seq)
    return card
