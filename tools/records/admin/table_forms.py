"""Django forms for the admin's table pages, which turn what is typed into the tools' arguments."""

import re
from typing import Any, TypeVar, cast, get_args

from django import forms
from django.conf import settings
from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel, ValidationError
from unfold import widgets

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from agent_platform.validation import problems
from tools.records.tables.specs import Column, Index, TypeName

M = TypeVar("M", bound=BaseModel)


def _text(label: Any, **kwargs: Any) -> forms.CharField:
    return forms.CharField(label=label, widget=widgets.UnfoldAdminTextInputWidget, **kwargs)


def _number(label: Any) -> forms.IntegerField:
    return forms.IntegerField(label=label, required=False, widget=widgets.UnfoldAdminIntegerFieldWidget)


def _choice(label: Any, choices: list[tuple[str, Any]]) -> forms.ChoiceField:
    widget = widgets.UnfoldAdminSelectWidget
    return forms.ChoiceField(label=label, choices=choices, initial=choices[0][0], widget=widget)


def checked(form: forms.BaseForm, model: type[M], data: dict[str, Any]) -> M | None:
    """Return the data as this model, or None after adding each problem to its field of the form."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        for problem in problems(error):
            if problem.path and problem.path[0] in form.fields:
                form.add_error(str(problem.path[0]), problem.message)
            else:
                form.add_error(None, str(problem))
        return None


class TableForm(forms.Form):
    tableName = _text(_("Name"), initial="biz_", help_text=_("Starts with biz_. It cannot be changed later."))
    tableComment = _text(_("Comment"), required=False)


class ColumnForm(forms.Form):
    columnName = _text(_("Name"))
    columnType = _choice(_("Type"), [(name, name) for name in get_args(TypeName)])
    length = _number(_("Length"))
    scale = _number(_("Scale"))
    required = forms.BooleanField(label=_("Required"), required=False, widget=widgets.UnfoldBooleanWidget)
    defaultValue = _text(_("Default"), required=False, strip=False)
    columnComment = _text(_("Comment"), required=False)

    spec: Column | None = None

    @staticmethod
    def initial_for(column: Column) -> dict[str, Any]:
        return column.model_dump() | {"required": not column.nullable, "defaultValue": default_text(column)}

    def clean(self) -> None:
        if self.errors:
            return
        data = dict(self.cleaned_data)
        data["nullable"] = not data.pop("required")
        data["defaultValue"] = data["defaultValue"] or None
        if data["defaultValue"] and data["columnType"] == "JSON":
            try:
                depth = settings.AGENT_MAX_JSON_DEPTH
                data["defaultValue"] = jsontext.loads(
                    data["defaultValue"], str(_("Default")), max_depth=depth
                )
            except PlatformError as error:
                raise forms.ValidationError({"defaultValue": error.message}) from None
        self.spec = checked(self, Column, data)


def patch_of(form: ColumnForm, column: Column) -> dict[str, Any]:
    """Return the patch for a column, without the texts that were left untouched.

    A text box drops line breaks and shows an empty default as none, so resending would change them.
    """
    patch = cast(Column, form.spec).model_dump()
    for name in ("defaultValue", "columnComment"):
        untouched = (form[name].data or "") == re.sub("[\r\n]", "", form[name].initial)
        if untouched and "JSON" not in (column.column_type, patch["columnType"]):
            del patch[name]
    return patch


def default_text(column: Column) -> str:
    value = column.default_value
    if value is None:
        return ""
    return value if isinstance(value, str) and column.column_type != "JSON" else jsontext.dumps(value)


class IndexForm(forms.Form):
    columnNames = _text(_("Columns, with commas between"))
    indexType = _choice(_("Type"), [("UNIQUE", _("Unique")), ("NORMAL", _("Normal"))])

    spec: Index | None = None

    def clean(self) -> None:
        if not self.errors:
            names = self.cleaned_data["columnNames"].replace(",", " ").split()
            self.spec = checked(self, Index, self.cleaned_data | {"columnNames": names})


class Lines(forms.BaseFormSet):
    """A formset of columns or indexes, in which blank lines don't count."""

    def specs(self) -> list[Any]:
        return [form.spec for form in self if form.has_changed()]


ColumnLines: Any = forms.formset_factory(ColumnForm, Lines, extra=5, max_num=100, absolute_max=100)
IndexLines: Any = forms.formset_factory(IndexForm, Lines, extra=2, max_num=30, absolute_max=30)
