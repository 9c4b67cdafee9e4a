"""The admin's forms for editing a draft, and for starting, retrying and cancelling runs."""

from typing import Any

from django import forms
from django.core.validators import MaxLengthValidator
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from unfold import widgets

from agent_platform.form_fields import JSONObjectFormField, JSONText
from agent_platform.guards import jsontext
from workflows.executions import bulk

STARTER = {
    "dslVersion": "1.0",
    "variables": [],
    "nodes": [{"id": "ask", "type": "hitl.confirm", "config": {"message": "Go on?", "onReject": "stop"}}],
    "edges": [{"from": "START", "to": "ask"}, {"from": "ask", "to": "END"}],
}


def _json_box(rows: int) -> forms.Widget:
    return widgets.UnfoldAdminTextareaWidget({"rows": rows, "class": "workflow-json", "spellcheck": "false"})


class DraftForm(forms.ModelForm):
    request: HttpRequest

    text = JSONObjectFormField(
        label=_("Definition"),
        help_text=_("JSON. A draft may be unfinished."),
        widget=_json_box(28),
        extra_depth=1,
        error_messages={"not_object": _("A definition is a JSON object with `nodes` and `edges`.")},
    )
    seen_revision = forms.IntegerField(widget=forms.HiddenInput)

    class Meta:
        widgets = {"description": widgets.UnfoldAdminTextareaWidget({"rows": 2})}
        help_texts = {
            "code": _("Leave it empty to take the definition's id. A code in use gets its next version.")
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        saved = self.instance
        self.initial["text"] = JSONText(jsontext.indented(saved.dsl if saved.pk else STARTER))
        self.initial["seen_revision"] = saved.revision
        if not saved.pk:
            for name in "code", "name", "seen_revision":
                self.fields[name].required = False
        elif "refusal" in vars(self.request) and self.data.get("seen_revision") != str(saved.revision):
            # The page now shows what was saved meanwhile, so the next save is made knowing it.
            self.theirs = {"name": saved.name, "description": saved.description, "text": self.initial["text"]}
            self.data = {**dict(self.data.items()), "seen_revision": saved.revision}

    def changes(self) -> dict[str, Any]:
        """Return the edited fields. The others are left out, and so are taken from the definition's text."""
        return {
            key: self.cleaned_data[key] for key in ("code", "name", "description") if key in self.changed_data
        }


class RunForm(forms.Form):
    input = JSONObjectFormField(
        label=_("Input"),
        widget=_json_box(12),
        extra_depth=1,
        error_messages={"not_object": _("The input must be a JSON object. For none, write {}.")},
    )


class CancelForm(forms.Form):
    reason = forms.CharField(
        label=_("Reason"),
        help_text=_("Shown with the run, and to its user in their inbox."),
        required=False,
        validators=[MaxLengthValidator(10_000)],
        widget=widgets.UnfoldAdminTextareaWidget({"rows": 2}),
    )
    compensate = forms.BooleanField(
        label=_("Also undo its finished steps, where they have a compensation"),
        required=False,
        widget=widgets.UnfoldBooleanWidget,
    )


class RunsForm(forms.Form):
    # One field for all, as a request may have only so many.
    ids = forms.RegexField(
        rf"^[0-9]{{1,18}}(,[0-9]{{1,18}}){{,{bulk.MAX_RUNS - 1}}}$", widget=forms.HiddenInput
    )

    def clean_ids(self) -> list[int]:
        return list(map(int, self.cleaned_data["ids"].split(",")))


class CancelRunsForm(CancelForm, RunsForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["compensate"].label = _("Also undo their finished steps, where they have a compensation")
