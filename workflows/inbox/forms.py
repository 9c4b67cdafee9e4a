"""The answer to an item. Its `decision` comes from the button that was pressed."""

from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agent_platform.tenancy.identity import Identity
from tools.approvals import instances
from tools.approvals.models import Task
from workflows import executions
from workflows.inbox.fields import JSONField, TextField, field_for
from workflows.interpreter.entries import WaitKind
from workflows.models import Wait
from workflows.nodes.confirm import DECISION


class AnswerForm(forms.Form):
    # A browser's own check would stand in the way of rejecting, and the server's says more.
    use_required_attribute = False

    decision = forms.ChoiceField(
        choices=[("approve", _("Approve")), ("reject", _("Reject"))],
        error_messages=dict.fromkeys(
            ["required", "invalid_choice"], _("Press one of the buttons to answer.")
        ),
    )
    comment = TextField(
        label=_("Comment"),
        required=False,
        max_length=instances.COMMENT_CHARACTERS,
        widget=forms.Textarea({"rows": 2}),
    )

    def __init__(self, item: Any, data: Any) -> None:
        super().__init__(data, auto_id=f"{item._meta.model_name}-{item.pk}-%s")
        self.item = item
        # With it, a browser cuts what is pasted without a word.
        del self.fields["comment"].widget.attrs["maxlength"]

    def inputs(self) -> list[forms.BoundField]:
        return [*(field for field in self if field.name not in ("decision", "comment")), self["comment"]]

    def submit(self, identity: Identity) -> None:
        raise NotImplementedError


class TaskForm(AnswerForm):
    def submit(self, identity: Identity) -> None:
        approved = self.cleaned_data["decision"] == "approve"
        instances.decide(identity, self.item.pk, approved, self.cleaned_data["comment"])


class WaitForm(AnswerForm):
    def submit(self, identity: Identity) -> None:
        wait = self.item
        executions.resume(identity, wait.execution_id, wait.pk, self.feedback(), self.cleaned_data["comment"])

    def feedback(self) -> dict[str, Any]:
        raise NotImplementedError


class GateForm(WaitForm):
    def __init__(self, item: Wait, data: Any) -> None:
        editable = item.terms.get("editable", {})
        self.paths = {f"edit_{number}": path for number, path in enumerate(editable)}
        fields = {
            name: field_for(path.removeprefix("$."), editable[path]) for name, path in self.paths.items()
        }
        # A value that wasn't sent is unchanged, not emptied.
        unchanged = {name: field.initial for name, field in fields.items()}
        super().__init__(item, None if data is None else unchanged | data.dict())
        self.fields.update(fields)

    def feedback(self) -> dict[str, Any]:
        edits = {path: self.cleaned_data[name] for name, path in self.paths.items()}
        return {**edits, DECISION: self.cleaned_data["decision"] == "approve"}


class DoubtForm(WaitForm):
    decision = forms.ChoiceField(
        choices=[
            ("happened", _("It happened: go on")),
            ("repeat", _("It did not happen: send it again")),
            ("failed", _("It did not happen: let the step fail")),
        ],
        error_messages=AnswerForm.base_fields["decision"].error_messages,
    )
    result = JSONField(
        label=_("Result"),
        help_text=_("If it happened and later steps need its result: that result, as JSON."),
        widget=forms.Textarea({"rows": 2, "spellcheck": "false"}),
    )

    def clean_result(self) -> Any:
        result = self.cleaned_data["result"]
        if result is not None and self.cleaned_data.get("decision") in ("repeat", "failed"):
            raise forms.ValidationError(gettext("Only a write that happened has a result. Leave it empty."))
        return result

    def feedback(self) -> dict[str, Any]:
        result = self.cleaned_data["result"]
        return {"outcome": self.cleaned_data["decision"], **({} if result is None else {"result": result})}


def form_for(item: Wait | Task, data: Any = None) -> AnswerForm:
    if isinstance(item, Task):
        return TaskForm(item, data)
    return DoubtForm(item, data) if item.kind == WaitKind.IN_DOUBT else GateForm(item, data)
