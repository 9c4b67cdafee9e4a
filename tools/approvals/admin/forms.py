from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from pydantic import ValidationError
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldAdminTextareaWidget, UnfoldAdminTextInputWidget

from agent_platform.db.collation import Alphabetical
from agent_platform.errors import PlatformError
from agent_platform.tenancy.models import Role
from agent_platform.validation import problems
from tools.approvals import processes
from tools.approvals.deployment import MAX_STEPS, NewProcess, NewStep
from tools.approvals.instances import COMMENT_CHARACTERS
from tools.approvals.models import Instance, Process, Task
from tools.approvals.serializers import ProcessView


class ReassignForm(forms.Form):
    assignees = forms.CharField(
        label=_("Who is asked"),
        widget=UnfoldAdminTextInputWidget({"placeholder": _("User names, with commas")}),
    )
    comment = forms.CharField(
        label=_("Comment"),
        required=False,
        max_length=COMMENT_CHARACTERS,
        widget=UnfoldAdminTextareaWidget({"rows": 2}),
    )

    def clean_assignees(self) -> list[str]:
        return self.cleaned_data["assignees"].replace(",", " ").split()


class ReassignTaskForm(ReassignForm):
    def __init__(self, instance: Instance, data: Any) -> None:
        super().__init__(data)
        self.fields["task"] = forms.ModelChoiceField(
            instance.tasks.filter(status=Task.Status.OPEN).order_by("pk"),
            label=_("In place of"),
            empty_label=None,
            widget=UnfoldAdminSelectWidget,
        )
        self.order_fields(["task"])


class StepForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=200, widget=UnfoldAdminTextInputWidget)
    users = forms.CharField(
        label=_("Members"),
        required=False,
        widget=UnfoldAdminTextInputWidget({"placeholder": _("User names, with commas")}),
    )
    role = forms.ChoiceField(label=_("Or a role"), required=False, widget=UnfoldAdminSelectWidget)
    mode = forms.ChoiceField(
        label=_("Needs the approval of"),
        choices={"any": _("Any one"), "all": _("All")},
        initial="any",
        widget=UnfoldAdminSelectWidget,
    )

    def __init__(self, *args: Any, roles: list[str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["role"].choices = {"": "-"} | {name: name for name in roles}  # type: ignore[attr-defined]

    def is_blank(self) -> bool:
        return not any((self[name].data or "").strip() for name in ("name", "users", "role"))

    def full_clean(self) -> None:
        super().full_clean()
        if self.is_bound and self.is_blank():
            self.errors.clear()

    def clean_users(self) -> list[str]:
        return self.cleaned_data["users"].replace(",", " ").split()

    def clean_role(self) -> str | None:
        return self.cleaned_data["role"] or None

    def clean(self) -> None:
        if not self.errors:
            try:
                NewStep.model_validate(self.cleaned_data)
            except ValidationError as error:
                self.add_error("users", problems(error)[0].message)


class ProcessForm(forms.Form):
    """The form that deploys a process. `steps` is its formset, whose blank steps are left out."""

    key = forms.CharField(
        label=_("Key"),
        widget=UnfoldAdminTextInputWidget,
        help_text=_("What workflows call it."),
    )
    name = forms.CharField(label=_("Name"), max_length=200, widget=UnfoldAdminTextInputWidget)
    form_design_code = forms.CharField(
        label=_("Form"),
        required=False,
        widget=UnfoldAdminTextInputWidget,
        help_text=_("A form's code, if each new row of that form is to start the process."),
    )
    shown_form = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: Any, tenant_id: int, model: Process | None) -> None:
        initial = vars(ProcessView.of(model)) if model else {}
        if model:
            # The page may start from an old version, whose form isn't the one that the process is on now.
            bound = processes.get(tenant_id, model.key).form_code
            initial |= {"form_design_code": bound, "shown_form": bound}
        super().__init__(data, initial=initial)
        if initial.get("shown_form"):
            self.fields["form_design_code"].help_text = gettext(
                "Each new row of this form starts the process. If you empty this, its rows need no approval."
            )
        roles = list(Role.rows.of(tenant_id).order_by(Alphabetical("name")).values_list("name", flat=True))
        self.steps = forms.formset_factory(StepForm, max_num=MAX_STEPS, validate_max=True)(
            data,
            initial=[{**vars(step), "users": ", ".join(step.users)} for step in initial.get("steps", [])],
            form_kwargs={"roles": roles},
            prefix="steps",
        )

    def is_valid(self) -> bool:
        return super().is_valid() and self.steps.is_valid()

    def process(self) -> NewProcess:
        steps = [step.cleaned_data for step in self.steps if not step.is_blank()]
        if not steps:
            raise PlatformError("APPROVAL_PROCESS_INVALID", gettext("Fill in at least one step."))
        typed = {**self.cleaned_data, "steps": steps}
        # Only a box that was emptied takes the process off its form, not one that was empty all along.
        if not typed.pop("shown_form") and not typed["form_design_code"]:
            typed["form_design_code"] = None
        try:
            return NewProcess.model_validate(typed)
        except ValidationError as error:
            raise PlatformError("APPROVAL_PROCESS_INVALID", " ".join(map(str, problems(error)))) from None
