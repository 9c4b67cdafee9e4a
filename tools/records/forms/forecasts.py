"""Puts the settled parts of a step's form through the checks of the real call. See `tools.forecasts`.

Columns, menus and roles are checked only for one who may call the tool, as a failed check lists them.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from agent_platform.validation import Path
from tools.forecasts import ANY_NAME, UNSETTLED, Forecast, items_in, name_in, part_of
from tools.records.forms import checks, drafts, lookup, publishing, specs
from tools.records.forms.specs import FormField
from tools.records.tables import forecasts as tables

# The topics of failed checks.
WIDGET = "widget"
STORED_COLUMN = "column of a stored table"
NEW_COLUMN = "column of a new table"
PUBLICATION = "menu or role"

Settings = dict[str, Any]
"""A field's settings, of which any may be Unknown."""


class PlannedForm(NamedTuple):
    key: str
    table_name: Any = None
    fields: dict[str, Settings] | None = None
    """By name. None if they aren't settled."""


def save(forecast: Forecast, args: dict[str, Any]) -> dict[str, Any]:
    form = PlannedForm(name_in(args.get("code")), args.get("mainTable"), {})
    return _set_fields(forecast, form, dict(_given(args.get("fields"), "fields")), drafts.CREATE)


def update(forecast: Forecast, args: dict[str, Any]) -> dict[str, Any]:
    form, fields = _find(forecast, args.get("code") or args.get("id")), {}
    for place, changes in _given(part_of(args.get("patch"), "formFields", []), "patch", "formFields"):
        if form.fields is not None and isinstance(changes.get("field"), str):
            before = form.fields.get(changes["field"].strip(), {})
        else:
            before = {"column": UNSETTLED, "options": UNSETTLED}
        # Otherwise it changes a field that the form lacks, which the dry run reports.
        if before or drafts.can_add_field(changes):
            fields[place] = before | changes
    return _set_fields(forecast, form, fields, drafts.UPDATE)


def publish(forecast: Forecast, args: dict[str, Any]) -> None:
    rehearsal, menu = forecast.possible, args.get("parentMenuName")
    if not rehearsal.identity.can(publishing.PERMISSION):
        return
    name = menu.strip() if isinstance(menu, str) else None
    ids = tuple(each for each in items_in(args.get("roleIds")) if isinstance(each, int))
    for check in rehearsal.read(
        ("publication", name, ids),
        lambda: [*checks.menu(rehearsal.tenant_id, name), *checks.roles(rehearsal.tenant_id, ids)],
    ):
        forecast.report(PUBLICATION, check, check.path)


def _find(forecast: Forecast, reference: Any) -> PlannedForm:
    """Return a form's draft as the step will find it."""
    form, rehearsal = PlannedForm(name_in(reference)), forecast.certain
    may_read = isinstance(reference, str | int) and rehearsal.identity.can(drafts.UPDATE)
    if may_read and (stored := lookup.find_or_none(rehearsal, reference)):
        fields = {each.field: vars(each) for each in specs.parse(stored.draft)}
        form = PlannedForm(stored.key, stored.table.name, fields)
    if form.key == ANY_NAME:
        return form
    form = rehearsal.made.get(("draft", form.key), form)
    return form if forecast.is_settled("draft", form.key) else form._replace(fields=None)


def _given(entries: Any, *place: str) -> Iterator[tuple[Path, Settings]]:
    """Yield the place and the settings of each field in an argument. Null counts as left out."""
    for index, entry in enumerate(items_in(entries)):
        settings = entry if isinstance(entry, dict) else {"field": UNSETTLED}
        yield (*place, index), {key: value for key, value in settings.items() if value is not None}


def _set_fields(
    forecast: Forecast, form: PlannedForm, fields: dict[Path, Settings], permission: str
) -> dict[str, Any]:
    """Check the fields that a step sets, note the draft that it leaves, and predict its result."""
    table = tables.find(forecast, form.table_name) if forecast.possible.identity.can(permission) else None
    kept = {place: settings for place, settings in fields.items() if not settings.get("remove")}
    for place, settings in kept.items():
        _check_widget(forecast, place, settings)
        if table:
            _check_column(forecast, place, settings, table)
    left = None
    is_settled = kept == fields and all(isinstance(each.get("field"), str) for each in kept.values())
    if form.fields is not None and is_settled:
        left = form.fields | {each["field"].strip(): each for each in kept.values()}
    forecast.possible.made["draft", form.key] = form._replace(fields=left)
    # A new form has no id yet, and its code leads to it just as well.
    return {} if form.key == ANY_NAME else {"id": form.key, "code": form.key}


def _check_widget(forecast: Forecast, place: Path, settings: Settings) -> None:
    if isinstance(widget := settings.get("widget"), str):
        # Options that aren't settled count as given, so none can be called superfluous.
        field = _field(settings, widget=name_in(widget), options=settings.get("options") or [])
        for check in checks.widgets([field]):
            if key := {"FORM_WIDGET_UNKNOWN": "widget", "FORM_OPTIONS_MISSING": "options"}.get(check.code):
                forecast.report(WIDGET, check, *place, key)


def _check_column(forecast: Forecast, place: Path, settings: Settings, table: tables.PlannedTable) -> None:
    column = settings.get("column") or ""
    if isinstance(column, str) and (column.strip() or isinstance(settings.get("field"), str)):
        topic, key = NEW_COLUMN if table.is_new else STORED_COLUMN, "column" if column.strip() else "field"
        for check in checks.columns([_field(settings, column=name_in(column))], table.spec):
            fix = _("%(choices)s Or else add that column to the table.") % {"choices": check.fix}
            forecast.report(topic, check._replace(fix=fix), *place, key)


def _field(settings: Settings, **settled: Any) -> FormField:
    return FormField.model_construct(field=str(settings.get("field")).strip(), **settled)
