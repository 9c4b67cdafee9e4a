"""The views of a form's rows. A row's pages keep the list's query string, to return to the same place."""

from typing import Any
from uuid import uuid4

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.pages import member_page
from agent_platform.tenancy.identity import Identity
from tools.changes import Rehearsal
from tools.records import rows
from tools.records.export import Export
from tools.records.forms import access, drafts, menus, published
from tools.records.forms.published import PublishedForm
from tools.records.pages import extensions, submissions
from tools.records.pages.controls import controls_of
from tools.records.pages.editor import RowEditor
from tools.records.pages.listing import ListPage, cells


@member_page
def index(request: HttpRequest, identity: Identity) -> HttpResponse:
    context = {"menus": menus.sections(identity), "may_design": identity.can(drafts.CREATE)}
    return render(request, "records/index.html", context)


@member_page
def row_list(request: HttpRequest, identity: Identity, code: str) -> HttpResponse:
    form = published.find(Rehearsal(identity), code)
    if not identity.can(form.permission("query")) and identity.can(form.permission("create")):
        return redirect("records:add", form.code)
    identity.require(form.permission("query"))
    listing = ListPage(form, request.GET)
    try:
        page = listing.page(identity)
    except PlatformError as error:
        return _render(request, identity, form, "list", error.status, listing=listing, error=error)
    return _render(request, identity, form, "list", listing=listing, page=page)


@member_page
def export(request: HttpRequest, identity: Identity, code: str) -> Any:
    listing = ListPage(_form(identity, code, "export"), request.GET)
    return Export(identity, listing.form, listing.search(), timezone.get_current_timezone())


@member_page
def row(request: HttpRequest, identity: Identity, code: str, pk: int) -> HttpResponse:
    form = _form(identity, code, "query")
    found = cells(controls_of(form), rows.get(identity, form, pk))
    added = extensions.sections(identity, form, pk)
    return _render(request, identity, form, "row", pk=pk, cells=found, added=added)


@member_page
def add(request: HttpRequest, identity: Identity, code: str) -> HttpResponse:
    form = _form(identity, code, "create")
    editor = RowEditor(form, request.POST if request.method == "POST" else None, None)
    if editor.is_valid():
        try:
            page = request.POST.get("page-id") or uuid4().hex
            pk, is_new = submissions.add_once(identity, form, editor.changes, page)
        except PlatformError as error:
            editor.show_refusal(error)
        else:
            repeat = _("Row %(id)d was added once, although the page was sent again.")
            messages.success(request, (_("Row %(id)d was added.") if is_new else repeat) % {"id": pk})
            again = "add-another" in request.POST or not identity.can(form.permission("query"))
            return redirect("records:add" if again else "records:rows", form.code)
    status = 400 if editor.errors else 200
    return _render(request, identity, form, "editor", status, editor=editor, page_id=uuid4().hex)


@member_page
def edit(request: HttpRequest, identity: Identity, code: str, pk: int) -> HttpResponse:
    form = _form(identity, code, "update")

    def shown(editor: RowEditor, status: int = 200) -> HttpResponse:
        warnings = extensions.edit_warnings(identity, form, pk)
        return _render(request, identity, form, "editor", status, editor=editor, pk=pk, warnings=warnings)

    if request.method != "POST":
        return shown(RowEditor(form, None, rows.get(identity, form, pk)))
    identity.require(form.permission("query"))
    # What is shown, with all that was typed, if the row has been deleted meanwhile.
    editor = RowEditor(form, request.POST, None)
    try:
        with rows.editing(identity, form, pk) as stored:
            editor = RowEditor(form, request.POST, stored)
            if editor.is_valid() and editor.changes:
                rows.update(identity, form, pk, editor.changes)
        if editor.is_valid():
            if editor.is_edited:
                messages.success(request, _("Row %(id)d was saved.") % {"id": pk})
            else:
                messages.info(request, _("Nothing in row %(id)d was changed.") % {"id": pk})
            return _back_to_list(request, form)
    except PlatformError as error:
        editor.show_refusal(error)
    return shown(editor, 400)


@member_page
def delete(request: HttpRequest, identity: Identity, code: str, pk: int) -> HttpResponse:
    form = _form(identity, code, "delete")
    identity.require(form.permission("query"))
    if request.method != "POST":
        found = cells(controls_of(form), rows.get(identity, form, pk))
        return _render(request, identity, form, "delete", pk=pk, cells=found)
    try:
        rows.delete(identity, form, pk)
    except PlatformError as error:
        if error.code != "ROW_NOT_FOUND":
            raise
        messages.info(request, _("Row %(id)d is gone already.") % {"id": pk})  # As after a double click.
    else:
        messages.success(request, _("Row %(id)d was deleted.") % {"id": pk})
    return _back_to_list(request, form)


def _form(identity: Identity, code: str, verb: access.Verb) -> PublishedForm:
    form = published.find(Rehearsal(identity), code)
    identity.require(form.permission(verb))
    return form


def _back_to_list(request: HttpRequest, form: PublishedForm) -> HttpResponse:
    return HttpResponseRedirect(reverse("records:rows", args=[form.code], query=request.GET))


def _render(
    request: HttpRequest,
    identity: Identity,
    form: PublishedForm,
    page: str,
    status: int = 200,
    /,
    **context: Any,
) -> HttpResponse:
    may = {verb: identity.can(form.permission(verb)) for verb in access.VERBS}
    query = f"?{request.GET.urlencode()}" if request.GET else ""
    context |= {"form": form, "may": may, "query": query}
    return render(request, f"records/{page}.html", context, status=status)
