"""Describes row writes for the manifest, and dry-runs them. Any argument may hold Unknown."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from agent_platform.errors import PlatformError
from tools.changes import Change, NotProbed, Phrase, Rehearsal, Unknown, is_known
from tools.records.rows import writing
from tools.records.rows.fields import Row, RowData, RowForm, by_field, without_stamps
from tools.records.rows.requests import Request, known_fields
from tools.records.rows.stores import RehearsedStore
from tools.records.rows.updates import RowUpdate
from tools.records.rows.writing import Write


def happened(form: RowForm, request: Request, write: Write) -> Change:
    return request._replace(code=form.code).change(
        subject=_subject(form, write.id),
        before=write.before and by_field(form, write.before),
        after=write.after and by_field(form, write.after),
    )


def undone(form: RowForm, write: Write, reversal: Write | None) -> Change:
    names: dict[str, str | int] = {"form": form.code, "id": write.id}
    if reversal is None:
        nothing = Phrase(gettext_noop("Leave row %(id)s of %(form)s, which needed no undo"), names)
        return replace(Request("update", form.code, write.id, {}).change(), summary=nothing)
    data = reversal.after and by_field(form, reversal.after)
    change = happened(form, Request(reversal.operation, form.code, write.id, data), reversal)
    if reversal.created:
        return replace(change, summary=Phrase(gettext_noop("Restore row %(id)s of %(form)s"), names))
    return change


def describe(rehearsal: Rehearsal, form: RowForm, request: Request) -> Change:
    request = request._replace(code=form.code)
    with suppress(PlatformError, NotProbed):
        store = RehearsedStore(rehearsal, form)
        data = without_stamps(known_fields(request.data))
        given = RowData(form, store.spec, data).values
        after = data | by_field(form, given) if data else None
        if not all(map(rehearsal.identity.can, writing.permissions(form, request.operation))):
            return request.change(after=after)
        if (target := _target(store, request, given)) is None:
            return request.change(after=after)
        # An increment replaces nothing, so what its field holds now is no part of what is approved.
        added_to = known_fields(request.increment)
        before = {name: value for name, value in by_field(form, target[1]).items() if name not in added_to}
        if isinstance(request.data, dict):
            before = {name: value for name, value in before.items() if name in data}
        return request.change(subject=_subject(form, target[0]), before=before, after=after)
    return request.change()


def _target(store: RehearsedStore, request: Request, given: Row) -> tuple[int, Row] | None:
    wanted: Row = {"id": request.pk}
    if request.match_on:
        wanted = {name: given.get(name) for name in writing.unique_columns(store, request.match_on)}
    return store.find(wanted) if is_known(wanted) and None not in wanted.values() else None


def _subject(form: RowForm, pk: int) -> str:
    return f"row:{form.table.name}:{pk}"


def rehearse(rehearsal: Rehearsal, form: RowForm, request: Request) -> Write:
    rehearsal.identity.require(*writing.permissions(form, request.operation))
    store, arguments = (
        RehearsedStore(rehearsal, form),
        [request.pk, request.data, request.increment, request.expect],
    )
    if any(isinstance(argument, Unknown) for argument in arguments):
        _check_the_rest(store, request)
    else:
        write = request.apply(store)
    if not is_known(arguments):
        raise NotProbed(_("%(value)s is not known until the run.") % {"value": _unknown_in(arguments)})
    return write


def _check_the_rest(store: RehearsedStore, request: Request) -> None:
    if request.match_on:
        writing.unique_columns(store, request.match_on)
    if isinstance(request.pk, int):
        writing.existing(store, request.pk)
    if request.operation == "create" and isinstance(request.data, Unknown):
        # The most that it can give is a value for each field.
        RowData(store.form, store.spec, {each.field: request.data for each in store.form.fields}).as_new_row()
    RowUpdate(store, request.pk, *map(known_fields, (request.data, request.increment, request.expect)))


def _unknown_in(value: Any) -> Unknown:
    while not isinstance(value, Unknown):
        parts = value.values() if isinstance(value, dict) else value
        value = next(part for part in parts if not is_known(part))
    return value
