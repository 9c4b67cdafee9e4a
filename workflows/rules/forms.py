"""Rules about the forms that a definition designs and publishes.

They make the tools' own checks on whatever is settled, so they also speak where the dry run cannot.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from agent_platform.validation import Problem
from tools.records.forms import checks, drafts, publishing
from tools.records.forms.checks import FailedCheck
from tools.records.forms.specs import FormField
from workflows.analysis.outline import Visit
from workflows.dsl import paths
from workflows.dsl.paths import Path
from workflows.rules.arguments import argument_problems, calls
from workflows.rules.planned_schema import UNSETTLED, Drafts, Field, PlannedTable, Tables
from workflows.rules.registry import Fault, rule
from workflows.rules.subject import ARGS, Subject, shared, step_name


class FormFinding(NamedTuple):
    rule: str
    flaw: FailedCheck
    place: Path
    """Within the arguments."""


@rule("V6")
def field_that_the_table_lacks(subject: Subject) -> Iterator[Fault]:
    """A form field without a column in the existing table."""
    return _faults(subject, "V6")


@rule("V27")
def unknown_menu_or_role(subject: Subject) -> Iterator[Fault]:
    """A form published under an unknown menu or to an unknown role."""
    return _faults(subject, "V27")


@rule("V29")
def widget_that_cannot_be_shown(subject: Subject) -> Iterator[Fault]:
    """A choice widget without options, or an unknown widget."""
    return _faults(subject, "V29")


@rule("V30")
def field_that_the_new_table_lacks(subject: Subject) -> Iterator[Fault]:
    """A form field without a column in the table that this workflow creates."""
    return _faults(subject, "V30")


def _faults(subject: Subject, code: str) -> Iterator[Fault]:
    for visit, found in form_flaws(subject).items():
        for each in found:
            if each.rule == code:
                yield Fault.at(
                    visit, f"{step_name(visit)}: {each.flaw.cause}", each.flaw.fix, *ARGS, *each.place
                )


@shared
def form_flaws(subject: Subject) -> dict[Visit, list[FormFinding]]:
    """The choices in a finding are shown only to one who may use the tool. V4 turns the others away."""
    tables, forms, identity = Tables(subject), Drafts(subject), subject.identity
    menu = cache(lambda name: list(checks.menu(identity.tenant_id, name)))
    roles = cache(lambda *ids: list(checks.roles(identity.tenant_id, ids)))
    flaws: dict[Visit, list[FormFinding]] = {}
    for visit, call in calls(subject):
        args = _sound(call.args, argument_problems(subject).get(visit, []))
        match call.name:
            case "datamodel_create":
                tables.create(visit, args)
            case "datamodel_update":
                tables.alter(visit, args)
            case _ if call.tool and visit.writes and call.tool.kind.startswith("TABLE"):
                tables.adopt(visit)
            case "form_save_draft" | "form_update":
                is_new = call.name == "form_save_draft"
                draft, fields = forms.save(visit, args) if is_new else forms.update(visit, args)
                flaws[visit] = list(_widgets(fields))
                may_see = identity.can(drafts.CREATE if is_new else drafts.UPDATE)
                if may_see and (table := tables.at(visit, draft.table_name)):
                    flaws[visit] += _columns(fields, table)
            case "form_publish_bundle" if identity.can(publishing.PERMISSION):
                name, ids = args.get("parentMenuName"), args.get("roleIds")
                found = menu(name.strip()) if isinstance(name, str) else []
                if isinstance(ids, list):
                    found = found + roles(*(each for each in ids if isinstance(each, int)))
                flaws[visit] = [FormFinding("V27", flaw, (flaw.path,)) for flaw in found]
    return flaws


def _sound(args: Any, problems: list[Problem]) -> dict[str, Any]:
    """Without what V21 reports, so that it isn't reported again. An unknown key may be meant as any key."""
    for path in {each.path[:-1] if each.kind == "extra_forbidden" else each.path for each in problems}:
        if path and isinstance(paths.find({"": args}, ("", *path[:-1])), dict | list):
            args = paths.replaced(args, path, UNSETTLED)
    return args if isinstance(args, dict) else {}


def _widgets(fields: list[Field]) -> Iterator[FormFinding]:
    for place, values in fields:
        if isinstance(widget := values.get("widget"), str):
            # Options that aren't settled count as given.
            options = values.get("options") or []
            for flaw in checks.widgets([_field(values, widget=widget.strip().lower(), options=options)]):
                if flaw.code != "FORM_OPTIONS_INVALID":
                    key = "widget" if flaw.code == "FORM_WIDGET_UNKNOWN" else "options"
                    yield FormFinding("V29", flaw, (*place, key))


def _columns(fields: list[Field], table: PlannedTable) -> Iterator[FormFinding]:
    for place, values in fields:
        column = values.get("column") or ""
        if isinstance(column, str) and (column.strip() or isinstance(values.get("field"), str)):
            for flaw in checks.columns([_field(values, column=column.strip().lower())], table.spec):
                fix = _("%(choices)s Or else add that column to the table.") % {"choices": flaw.fix}
                key = "column" if column.strip() else "field"
                yield FormFinding("V30" if table.is_new else "V6", flaw._replace(fix=fix), (*place, key))


def _field(values: dict[str, Any], **settled: Any) -> FormField:
    return FormField.model_construct(field=str(values.get("field")).strip(), **settled)
