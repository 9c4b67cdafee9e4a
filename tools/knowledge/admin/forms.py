from typing import Any

from django import forms
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminDecimalFieldWidget, UnfoldAdminTextInputWidget

from tools.knowledge import reading, retrieval


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True

    def render(self, *args: Any, **kwargs: Any) -> SafeString:
        # unfold's script writes the chosen name into a text box beside the input, and fails without one.
        return format_html('{}<input type="text" hidden>', super().render(*args, **kwargs))


class _FilesField(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        return [super(_FilesField, self).clean(file, initial) for file in data or [None]]


class UploadForm(forms.Form):
    documents = _FilesField(
        label=_("Files"),
        allow_empty_file=True,
        widget=_FilesInput({"accept": ",".join(reading.READERS), "class": "knowledge-files"}),
        help_text=_("Markdown or text in UTF-8, PDF, and Word. Each replaces the document of its name."),
        error_messages={"required": _("Choose at least one file.")},
    )


class QueryForm(forms.Form):
    query = forms.CharField(label=_("Query"), widget=UnfoldAdminTextInputWidget({"autofocus": True}))
    threshold = forms.FloatField(
        label=_("Lowest score"),
        min_value=0,
        max_value=1,
        initial=retrieval.THRESHOLD,
        widget=UnfoldAdminDecimalFieldWidget({"step": 0.05}),
    )
