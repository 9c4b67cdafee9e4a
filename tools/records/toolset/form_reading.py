"""Tools that read and explain forms."""

import builtins
from functools import partial
from typing import Annotated, Any, Literal

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, suggestion
from agent_platform.hints import Hint
from agent_platform.tenancy.models import Role
from agent_platform.validation import StrictModel
from tools.changes import Rehearsal
from tools.diagnosis import Fault, diagnoser
from tools.records.forms import access, inspection, lookup, specs
from tools.records.forms.drafts import QUERY
from tools.records.forms.widgets import WIDGETS
from tools.records.models import Form
from tools.records.tables.specs import InCapitals
from tools.records.toolset.forms import OneForm
from tools.registry import Call, Risk, tool
from tools.simulation import Simulation

Status = Literal["DRAFT", "PUBLISHED"]

diagnoser("form")(inspection.diagnose)

read_only = partial(
    tool, risk=Risk.READ_ONLY, permissions=[QUERY], simulation=Simulation(cannot_see=("form",))
)


class FormSummary(StrictModel):
    id: int
    code: str
    name: str
    main_table: str
    status: Status
    has_unpublished_changes: bool
    menu: str | None


def _summary(form: Form) -> dict[str, Any]:
    own = {name: getattr(form, name) for name in ("id", "code", "name", "status", "has_unpublished_changes")}
    return own | {"main_table": form.table.name, "menu": form.menu.name if form.menu else None}


def _find(call: Call, args: OneForm) -> Form:
    now = Rehearsal(call.identity)
    return lookup.find(now, args.reference(now))


class FormFilter(StrictModel):
    keyword: specs.Text = ""
    """Looked for in the code and the name."""
    status: Annotated[
        Annotated[Status, InCapitals] | None,
        Hint(help="Without one, all of them.", labels={"DRAFT": "Draft", "PUBLISHED": "Published"}),
    ] = None


class Summaries(StrictModel):
    list: builtins.list[FormSummary]
    total: int


@read_only(title="List forms")
def form_list(call: Call, args: FormFilter) -> Summaries:
    """Lists the forms, drafts included, by code."""
    forms = Form.rows.of(call.identity.tenant_id).select_related("table", "menu").order_by("key")
    found = [
        FormSummary(**_summary(form))
        for form in forms
        if args.status in (None, form.status) and args.keyword.casefold() in f"{form} {form.name}".casefold()
    ]
    return Summaries(list=found, total=len(found))


class FormDetail(FormSummary):
    fields: list[specs.FormField]
    """The draft's."""
    published_fields: list[specs.FormField]
    """Those that members and rows have. Empty until the first publish."""


@read_only(title="Read a form")
def form_get(call: Call, args: OneForm) -> FormDetail:
    """Gives a form with its fields, as drafted and as published."""
    form = _find(call, args)
    return FormDetail(
        **_summary(form),
        fields=list(specs.parse(form.draft)),
        published_fields=list(specs.parse(form.published)),
    )


class Holder(StrictModel):
    kind: Literal["role", "member"]
    name: str
    permissions: list[str]


class Inspection(FormSummary):
    columns_without_field: list[str]
    holders: list[Holder]
    """Who was granted the form's permissions. Administrators have them anyway."""
    faults: list[Fault]


@read_only(title="Check a form")
def form_inspect(call: Call, args: OneForm) -> Inspection:
    """Checks a form against its table, and says who may use it and what keeps it from working."""
    form = _find(call, args)
    covered = {field.column for field in specs.parse(form.draft)}
    return Inspection(
        **_summary(form),
        columns_without_field=[name for name in form.table.spec.by_name if name not in covered],
        holders=[
            Holder(
                kind="role" if isinstance(holder, Role) else "member",
                name=str(holder),
                permissions=[name for name in access.permissions(form.code) if name in holder.permissions],
            )
            for holder in access.holders(form.tenant_id, form.code)
        ],
        faults=list(inspection.faults(call.identity, form)),
    )


class FieldChoice(OneForm):
    field: Annotated[specs.Text | None, Hint(part_of=("code", "id"))] = None
    """Without one, every field."""


class FieldRules(StrictModel):
    field: str
    title: str
    rules: list[str]


class Rules(StrictModel):
    list: builtins.list[FieldRules]
    total: int


@read_only(title="Explain a form's rules")
def explain_form_rule(call: Call, args: FieldChoice) -> Rules:
    """Says in words what each field of a form accepts: as published, or else as drafted."""
    form = _find(call, args)
    fields = {field.field: field for field in specs.parse(form.published or form.draft)}
    if args.field and args.field not in fields:
        message = _("The form %(code)s has no field %(field)s. %(fix)s")
        names = {"code": form.code, "field": args.field, "fix": suggestion(args.field, fields)}
        raise PlatformError("FORM_FIELD_NOT_FOUND", message % names)
    found = [
        FieldRules(field=name, title=field.title, rules=list(inspection.rules(field, form.table.spec)))
        for name, field in fields.items()
        if name == (args.field or name)
    ]
    return Rules(list=found, total=len(found))


class WidgetChoice(StrictModel):
    widget: specs.Word | None = None
    """Without one, all of them."""


class WidgetContract(StrictModel):
    widget: str
    description: str
    column_types: list[str]
    needs_options: bool


class Contracts(StrictModel):
    list: builtins.list[WidgetContract]
    total: int


@read_only(title="List widgets")
def widget_contract_get(call: Call, args: WidgetChoice) -> Contracts:
    """Says what value each widget holds, which column types it fits, and whether it needs options."""
    if args.widget and args.widget not in WIDGETS:
        message = _("There is no widget %(name)s. %(fix)s")
        raise PlatformError(
            "FORM_WIDGET_UNKNOWN", message % {"name": args.widget, "fix": suggestion(args.widget, WIDGETS)}
        )
    found = [
        WidgetContract(
            widget=name, description=str(text), column_types=list(types), needs_options=needs_options
        )
        for name, (text, types, needs_options) in WIDGETS.items()
        if name == (args.widget or name)
    ]
    return Contracts(list=found, total=len(found))
