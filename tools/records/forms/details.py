"""The details of changes to forms, as the manifest card draws and counts them."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from agent_platform.validation import StrictModel
from tools.changes import ChangeKind, Late, Unknown
from tools.details import Detail, Drawing, Record
from tools.details.values import compared

_VERBS = {
    "query": gettext_lazy("read"),
    "create": gettext_lazy("add"),
    "update": gettext_lazy("change"),
    "delete": gettext_lazy("delete"),
    "export": gettext_lazy("export"),
}


class FormCreateDetail(Detail, name="form.create", kind=ChangeKind.FORM_CREATE):
    resolves_ids = True

    name: str
    fields: Late[list[Record]]
    main_table: str

    def draw(self, drawing: Drawing) -> None:
        drawing.value(_("Name"), self.name)
        _draw_fields(drawing, self.fields)
        drawing.value(_("Table"), self.main_table)

    @classmethod
    def in_headline(cls, count: int) -> str:
        return ngettext("create %(count)d form", "create %(count)d forms", count)


class FormUpdateDetail(Detail, name="form.update", kind=ChangeKind.FORM_UPDATE):
    resolves_ids = True

    patch: Late[Record]
    before: Record | None = None
    after: Record | None = None

    def draw(self, drawing: Drawing) -> None:
        if self.before is None or self.after is None:
            drawing.value(_("Changes"), self.patch)
            return
        before, after = (
            {key.removeprefix("fields."): part for key, part in side.items()}
            for side in (self.before, self.after)
        )
        drawing.lines += [line for line in compared(before, after) if not line.value.is_kept]

    @classmethod
    def in_headline(cls, count: int) -> str:
        return ngettext("edit %(count)d form", "edit %(count)d forms", count)


class GainedPermissions(StrictModel):
    to: str
    """Either "member" or "role"."""
    name: str
    permissions: list[str]


class FormPublishDetail(Detail, name="form.publish", kind=ChangeKind.FORM_PUBLISH):
    """The fields from `name` on are left out if the form is missing, or the asker may not publish it."""

    resolves_ids = True

    menu: str | None
    role_ids: list[int]
    grants: Late[list[GainedPermissions]]
    name: str | None = None
    main_table: str | None = None
    fields: Late[list[Record]] | None = None
    opens_rows_of: Late[list[str]] | None = None

    def draw(self, drawing: Drawing) -> None:
        grants = self.grants
        if isinstance(grants, Unknown):
            drawing.values({"grants": grants})
            grants = []
        for grant in grants:
            who = _("The role %(name)s may now") if grant.to == "role" else _("%(name)s may now")
            verbs = (str(_VERBS.get(name.rpartition(":")[2], name)) for name in grant.permissions)
            drawing.value(who % {"name": grant.name}, _(", ").join(verbs))
        drawing.optional(_("Menu"), self.menu)
        if not any(grant.to == "role" for grant in grants):
            drawing.optional(_("Role ids"), self.role_ids)
        drawing.optional(_("Name"), self.name)
        drawing.optional(_("Table"), self.main_table)
        _draw_fields(drawing, self.fields or [])
        drawing.optional(_("Also opens the rows of"), self.opens_rows_of)

    @classmethod
    def in_headline(cls, count: int) -> str:
        return ngettext("publish %(count)d form", "publish %(count)d forms", count)


def _draw_fields(drawing: Drawing, fields: Late[list[Record]]) -> None:
    drawing.records(
        _("Fields"),
        fields,
        {
            _("Field"): "title",
            _("Column"): _pop_column,
            _("Entered as"): _pop_widget,
            _("Required"): "required",
            _("Searchable"): "searchable",
        },
    )


def _pop_column(field: Record) -> str:
    name, column = field.pop("field"), field.pop("column", "")
    return str(name) if column in ("", name) else f"{column} ({name})"


def _pop_widget(field: Record) -> str:
    widget = field.pop("widget")
    choices = [
        str(each["label"]) if each["label"] == each["value"] else f"{each['label']} ({each['value']})"
        for each in field.pop("options", [])
    ]
    return f"{widget}: {', '.join(choices)}" if choices else str(widget)
