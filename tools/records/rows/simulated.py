"""Reads a form's rows in a trial, so that they include what the trial has simulated."""

from django.db import connections
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from tools.changes import Rehearsal
from tools.records.forms import published
from tools.records.rows import reading, writing
from tools.records.rows.fields import Row, RowForm, flat
from tools.records.rows.reading import RowPage, Search
from tools.records.rows.stores import RehearsedStore
from tools.records.tables import lookup, physical
from tools.simulation import SimulatedCall, cannot_read


def get(call: SimulatedCall, code: str, pk: int) -> Row:
    form = _readable(call.rehearsal, code)
    return flat(form, pk, writing.existing(RehearsedStore(call.rehearsal, form), pk))


def page(call: SimulatedCall, code: str, search: Search, page_no: int, page_size: int) -> RowPage:
    """Return a page of real rows or of simulated ones, never both, since only the database can search."""
    rehearsal = call.rehearsal
    form = _readable(rehearsal, code)
    noted, names = lookup.noted_rows(rehearsal, form.table.name), {"table": form.table.name}
    if not form.table.is_rehearsed:
        if noted:
            message = _("This page is of the real rows of %(table)s, without the trial's simulated changes.")
            call.warnings.append(message % names)
        return reading.page(rehearsal.identity, form, search, page_no, page_size)
    if physical.exists(connections["default"], rehearsal.tenant_id, form.table.name):
        raise _unreadable(_("The change to the table %(table)s was only simulated.") % names)
    ids = [pk for pk, row in noted.items() if row is not None]
    if ids and (search.conditions or search.keyword.strip() or search.sort_field):
        raise _unreadable(
            _("The table %(table)s is only simulated, and cannot be searched or sorted.") % names
        )
    store, start = RehearsedStore(rehearsal, form), (page_no - 1) * page_size
    shown = (ids[::-1] if search.sort_order == "DESC" else ids)[start : start + page_size]
    return RowPage(list=[flat(form, pk, writing.existing(store, pk)) for pk in shown], total=len(ids))


def _readable(rehearsal: Rehearsal, code: str) -> RowForm:
    form = published.find(rehearsal, code)
    rehearsal.identity.require(form.permission("query"))
    return form


def _unreadable(cause: str) -> PlatformError:
    message = _("A trial cannot read this page. %(cause)s Give the step's result under pinned.")
    return cannot_read(message % {"cause": cause})
