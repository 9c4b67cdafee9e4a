from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display

from agent_platform import times
from agent_platform.errors import listing, suggestion
from agent_platform.llm import quotas
from agent_platform.llm.models import Dimension, LanguageModel, ModelPrice, Quota, Tally
from agent_platform.pages import identity_of
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import User
from agent_platform.tenancy.stale_pages import FreshPageAdmin

_STATES = {"spent": _("Spent"), "low": _("Running out"), "open": _("Within limits"), "off": _("Off")}
# For a state that is missing here, unfold would show the key in place of the words.
_COLOURS = {"spent": "danger", "low": "warning", "open": "success", "off": ""}


class QuotaForm(forms.ModelForm):
    request: HttpRequest

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["target"] = self.instance.target_name
        if period := self.fields.get("period"):
            tomorrow = times.shown(Quota(period=Quota.Period.DAY).next_start(), seconds=False)
            note = gettext("A calendar day or month, the same for all members. The next day begins %(time)s.")
            period.help_text = note % {"time": tomorrow}

    def clean_target(self) -> str:
        dimension, target = self.cleaned_data.get("dimension"), self.cleaned_data["target"]
        if dimension == Dimension.TENANT and target:
            raise forms.ValidationError(gettext("Leave this empty for the whole tenant."))
        if dimension != Dimension.TENANT and not target:
            raise forms.ValidationError(gettext("Say whose quota this is."))
        if dimension != Dimension.USER:
            return target.lower()
        members = User.rows.of(self.instance.tenant_id)
        if user := members.filter(username__iexact=target).first():
            return str(user.pk)
        identity = identity_of(self.request)
        may_list = identity and identity.can("agent:member:query")
        fix = suggestion(target, members.values_list("username", flat=True) if may_list else ())
        raise forms.ValidationError(
            gettext("There is no member %(name)s. %(fix)s") % {"name": target, "fix": fix}
        )


@admin.register(Quota)
class QuotaAdmin(FreshPageAdmin):
    area = "agent:quota"
    form = QuotaForm
    list_display = ["name", "use", "state", "next_start"]
    list_filter = ["dimension", "period", "enabled"]
    ordering = ["dimension", "target", "period"]
    readonly_fields = ["use", "next_start"]
    empty_hint = _("Without a quota, models can be used without limit.")

    def get_fields(self, request: HttpRequest, obj: Quota | None = None) -> list[Any]:
        whose = ["dimension", "target"] if obj is None or self.has_change_permission(request) else ["name"]
        limits = ["period", "token_limit", "cost_limit", "warn_ratio", "enabled"]
        return [*whose, *limits, *(self.readonly_fields if obj else [])]

    @admin.display(description=_("quota"))
    def name(self, quota: Quota) -> str:
        return str(quota)

    @admin.display(description=_("used so far"))
    def use(self, quota: Quota) -> str:
        return str(quotas.use_of(quota))

    @admin.display(description=_("starts again"))
    def next_start(self, quota: Quota) -> str:
        return times.shown(quota.next_start(), seconds=False)

    @display(description=_("state"), label=_COLOURS)
    def state(self, quota: Quota) -> tuple[str, Any]:
        use = quotas.use_of(quota)
        low = quota.warn_ratio is not None and use.reaches(quota.warn_ratio)
        state = "off" if not quota.enabled else "spent" if use.reaches(1) else "low" if low else "open"
        return state, _STATES[state]

    def save_model(self, request: HttpRequest, obj: Quota, form: Any, change: bool) -> None:
        if form.changed_data:
            obj.warned_period = None
        super().save_model(request, obj, form, change)
        for doubt in filter(None, [_unseen_target(self.identity(request), obj), _unpriced_models(obj)]):
            messages.warning(request, doubt)


def _unseen_target(identity: Identity, quota: Quota) -> str:
    """Return a warning if no call has counted towards the quota's code, which may then be misspelt.

    Workflows and agents lie above this app, so their codes cannot be looked up.
    """
    tallies = Tally.rows.of(quota.tenant_id).filter(dimension=quota.dimension)
    seen = set(tallies.values_list("target", flat=True).distinct())
    if quota.dimension not in (Dimension.AGENT, Dimension.WORKFLOW) or quota.target in seen:
        return ""
    message = gettext("No recent model call was made by %(code)s. Check that this is its code.")
    fix = suggestion(quota.target, seen) if seen and identity.can("agent:usage:query") else ""
    return f"{message % {'code': quota.target}} {fix}".strip()


def _unpriced_models(quota: Quota) -> str:
    priced = ModelPrice.rows.of(quota.tenant_id).values("model")
    unpriced = LanguageModel.rows.of(quota.tenant_id).filter(enabled=True).exclude(pk__in=priced)
    if quota.cost_limit is None or not unpriced:
        return ""
    message = gettext("The cost limit doesn't count calls to %(names)s. Add a price for each under Prices.")
    return message % {"names": listing(unpriced)}
