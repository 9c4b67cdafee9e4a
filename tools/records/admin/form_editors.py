"""Django forms for the admin's form pages, which turn what is typed into the tools' arguments."""

import json
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _
from unfold import widgets

from agent_platform.db.collation import Alphabetical
from agent_platform.form_fields import JSONFormField, JSONText
from agent_platform.tenancy.models import Role
from tools.records.admin.table_forms import checked
from tools.records.forms import specs
from tools.records.forms.widgets import usual_for
from tools.records.models import Form, Menu, Table


class DraftEditor(forms.ModelForm):
    text = JSONFormField(
        label=_("Fields"),
        required=False,
        widget=widgets.UnfoldAdminTextareaWidget({"rows": 16, "class": "form-fields", "spellcheck": "false"}),
        help_text=_(
            "A JSON list of {field, widget, title, column, required, searchable, options: [{label, value}], "
            "placeholder}. The widgets are text, textarea, number, switch, date, datetime, select, radio and "
            "checkbox. Leave it empty to get a field for each column."
        ),
    )
    seen_revision = forms.IntegerField(required=False, widget=forms.HiddenInput)

    design: specs.Design | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            text = "[\n" + ",\n".join(map(_line, specs.parse(self.instance.draft))) + "\n]"
            self.initial.update(text=JSONText(text), seen_revision=self.instance.revision)

    def clean(self) -> None:
        if self.errors:
            return
        typed = self.cleaned_data
        table = typed.get("table") or self.instance.table
        data = {
            "name": typed["name"],
            "fields": _every_column(table) if typed["text"] is None else typed["text"],
        }
        if self.instance.pk:
            self.design = checked(self, specs.Design, data)
        else:
            self.design = checked(
                self, specs.NewForm, data | {"code": typed["code"], "mainTable": table.name}
            )


def _line(field: specs.FormField) -> str:
    obvious = {"column"} if field.column == field.field else None
    return "  " + json.dumps(field.model_dump(exclude_defaults=True, exclude=obvious), ensure_ascii=False)


def _every_column(table: Table) -> list[dict[str, Any]]:
    return [
        {
            "field": name,
            "widget": usual_for(column.column_type),
            "title": column.column_comment.strip()[:200] or capfirst(name.replace("_", " ")),
            "searchable": column.column_type == "STRING",
        }
        for name, column in table.spec.by_name.items()
    ]


class PublishForm(forms.Form):
    def __init__(self, draft: Form, posted: QueryDict | None) -> None:
        super().__init__(posted, initial={"menu": draft.menu_id, "seen_revision": draft.revision})
        roles = Role.rows.of(draft.tenant_id).order_by(Alphabetical("name"))
        self.fields["menu"] = forms.ModelChoiceField(
            Menu.rows.of(draft.tenant_id).order_by("position", Alphabetical("name")),
            label=_("Menu"),
            required=False,
            empty_label=_("None: under Forms"),
            widget=widgets.UnfoldAdminSelectWidget,
        )
        self.fields["roles"] = forms.ModelMultipleChoiceField(
            roles,
            label=_("Roles"),
            required=False,
            widget=widgets.UnfoldAdminCheckboxSelectMultipleWidget,
            help_text=_("Nobody loses a permission. Take one away under Roles or Members.")
            if roles
            else _("There is no role yet. Add one under Roles."),
        )
        self.fields["seen_revision"] = forms.IntegerField(widget=forms.HiddenInput)
