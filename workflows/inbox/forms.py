"""Forms that answer an inbox item. A form's `decision` comes from the button that was pressed."""

from contextlib import suppress
from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agent_platform.errors import PlatformError
from agent_platform.tenancy.identity import Identity
from tools.approvals import instances
from tools.approvals.models import Task
from workflows.engine import answer_checks
from workflows.executions import operations as executions
from workflows.inbox import items
from workflows.inbox.fields import ExactJSONField, TextField, field_for
from workflows.interpreter import approved_values
from workflows.interpreter.entries import WaitKind
from workflows.models import Wait
from workflows.nodes.gate import DECISION, read_feedback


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
        # With `maxlength`, a browser silently truncates pasted text.
        del self.fields["comment"].widget.attrs["maxlength"]

    def buttons(self) -> list[tuple[str, Any]]:
        return list(self.fields["decision"].choices)  # type: ignore[attr-defined]

    def inputs(self) -> list[forms.BoundField]:
        return [*(field for field in self if field.name not in ("decision", "comment")), self["comment"]]

    def submit(self, identity: Identity) -> None:
        raise NotImplementedError

    def is_recorded(self, identity: Identity) -> bool:
        """Return whether this person has given this very answer already, as by a double click."""
        raise NotImplementedError


class TaskForm(AnswerForm):
    def submit(self, identity: Identity) -> None:
        approved = self.cleaned_data["decision"] == "approve"
        instances.decide(identity, self.item.pk, approved, self.cleaned_data["comment"])

    def is_recorded(self, identity: Identity) -> bool:
        status = Task.Status.APPROVED if self.cleaned_data["decision"] == "approve" else Task.Status.REJECTED
        task = instances.done(identity).filter(pk=self.item.pk, status=status).first()
        return task is not None and task.comment == self.cleaned_data["comment"]


class WaitForm(AnswerForm):
    def submit(self, identity: Identity) -> None:
        wait = self.item
        executions.resume(identity, wait.execution_id, wait.pk, self.feedback(), self.cleaned_data["comment"])

    def is_recorded(self, identity: Identity) -> bool:
        wait = (
            Wait.rows.of(identity.tenant_id)
            .filter(pk=self.item.pk)
            .only("closed_seq", "execution", "tenant")
            .first()
        )
        given = {**self.reply(), "userId": identity.user_id, "comment": self.cleaned_data["comment"]}
        return wait is not None and given.items() <= items.answer_to(wait).items()

    def feedback(self) -> dict[str, Any]:
        raise NotImplementedError

    def reply(self) -> dict[str, Any]:
        """Return the feedback as the journal keeps it."""
        return self.feedback()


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

    def clean(self) -> None:
        """Drop invalid edits from a rejection, so that they cannot block it. Those values stay unchanged."""
        if self.cleaned_data.get("decision") != "reject":
            return
        for name, path in self.paths.items():
            if self.errors.pop(name, None):
                continue
            try:
                read_feedback(self.item.terms, {DECISION: False, path: self.cleaned_data[name]})
            except PlatformError:
                del self.cleaned_data[name]

    def feedback(self) -> dict[str, Any]:
        edits = {
            path: self.cleaned_data[name] for name, path in self.paths.items() if name in self.cleaned_data
        }
        return {**edits, DECISION: self.cleaned_data["decision"] == "approve"}

    def reply(self) -> dict[str, Any]:
        with suppress(PlatformError):
            return read_feedback(self.item.terms, self.feedback())
        return self.feedback()


class DoubtForm(WaitForm):
    decision = forms.ChoiceField(
        choices=[
            ("happened", _("It happened: go on")),
            ("repeat", _("It did not happen: send it again")),
            ("send_rest", _("Neither it nor any later write happened: send them all")),
            ("failed", _("It did not happen: let the step fail")),
        ],
        error_messages=AnswerForm.base_fields["decision"].error_messages,
    )
    result = ExactJSONField(
        label=_("Result"),
        required=False,
        help_text=_("If it happened and later steps need its result: that result, as JSON."),
        widget=forms.Textarea({"rows": 2, "spellcheck": "false"}),
    )

    def __init__(self, item: Wait, data: Any) -> None:
        super().__init__(item, data)
        self.obstacle = None if item.closed_seq else answer_checks.obstacle_to_repeat(item.execution, item)

    def buttons(self) -> list[tuple[str, Any]]:
        # A page that was opened earlier may still send `repeat`, and is then told the obstacle.
        hidden = set() if self.item.terms.get("restored") else {"send_rest"}
        if self.obstacle:
            if not self.item.path.endswith(approved_values.SUFFIX):
                return [("happened", _("It happened")), ("failed", _("It did not happen"))]
            hidden.add("repeat")
        return [button for button in super().buttons() if button[0] not in hidden]

    def clean_result(self) -> Any:
        result = self.cleaned_data["result"]
        if result is not None and self.cleaned_data.get("decision") in ("repeat", "send_rest", "failed"):
            raise forms.ValidationError(gettext("Only a write that happened has a result. Leave it empty."))
        return result

    def feedback(self) -> dict[str, Any]:
        if self.cleaned_data["decision"] == "send_rest":
            return {"outcome": "repeat", "sendRest": True}
        result = self.cleaned_data["result"]
        return {"outcome": self.cleaned_data["decision"], **({} if result is None else {"result": result})}


def form_for(item: Wait | Task, data: Any = None) -> AnswerForm:
    if isinstance(item, Task):
        return TaskForm(item, data)
    return DoubtForm(item, data) if item.kind == WaitKind.IN_DOUBT else GateForm(item, data)
