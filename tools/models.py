from typing import Any, ClassVar, NoReturn

from django.db import models
from django.utils.translation import gettext_lazy as _

from agent_platform.db.fields import JSONTextField
from agent_platform.tenancy.fields import ExactCharField
from agent_platform.tenancy.scoping import TenantOwned

RISKS = {
    "READ_ONLY": _("Read-only"),
    "LOW": _("Low"),
    "MEDIUM": _("Medium"),
    "HIGH": _("High"),
    "IRREVERSIBLE": _("Irreversible"),
}


class ToolOverride(TenantOwned):
    """A tenant's changes to a built-in tool. `changes` holds only what differs, by Tool's field names."""

    tool_name = ExactCharField(_("tool"), max_length=200)
    changes = JSONTextField(default=dict)
    update_time = models.DateTimeField(_("updated"), auto_now=True)

    class Meta:
        db_table = "agent_tool_override"
        verbose_name = _("tool")
        verbose_name_plural = _("all tools")
        constraints = [
            models.UniqueConstraint(fields=["tenant", "tool_name"], name="agent_tool_override_one_per_tool")
        ]

    def __str__(self) -> str:
        return self.tool_name


def _refuse(*args: Any, **kwargs: Any) -> NoReturn:
    raise TypeError("The audit can only be added to.")


class _AppendOnly(models.QuerySet[Any]):
    update = delete = _refuse


class ToolOverrideAudit(TenantOwned):
    """An append-only record of an override. It has no foreign key to the member, whom it may outlive."""

    class Action(models.TextChoices):
        OVERRIDE = "OVERRIDE", _("Override")
        RESET = "RESET", _("Reset")

    tool_name = ExactCharField(_("tool"), max_length=200)
    action = models.CharField(_("action"), max_length=10, choices=Action)
    user_id = models.BigIntegerField(_("member's id"))
    username = models.CharField(_("member"), max_length=150)
    before = JSONTextField(_("before"))
    after = JSONTextField(_("after"))
    create_time = models.DateTimeField(_("time"), auto_now_add=True)

    _unscoped: ClassVar[Any] = models.Manager.from_queryset(_AppendOnly)()

    class Meta:
        db_table = "agent_tool_override_audit"
        verbose_name = _("audit entry")
        verbose_name_plural = _("override audit")

    def __str__(self) -> str:
        return f"{self.get_action_display()}: {self.tool_name}"

    def save(self, **options: Any) -> None:
        if not self._state.adding:
            _refuse()
        super().save(**options)

    delete = _refuse


class ToolDef(TenantOwned):
    """A tenant's own tool, which wraps a data interface."""

    tool_key = ExactCharField(
        _("key"), max_length=64, help_text=_("Workflows name the tool by this, so it cannot change.")
    )
    display_name = models.CharField(_("display name"), max_length=200, blank=True)
    description = models.TextField(
        _("description"),
        max_length=2000,
        blank=True,
        help_text=_("Models choose tools by their descriptions."),
    )
    group_name = models.CharField(_("group"), max_length=100, blank=True)
    risk_level = models.CharField(_("risk"), max_length=20, choices=RISKS, default="HIGH")
    permissions = JSONTextField(_("permissions"), default=list, blank=True)
    enabled = models.BooleanField(_("enabled"), default=True)
    params_schema = JSONTextField(_("parameter schema"), default=dict, blank=True)
    interface_code = ExactCharField(_("data interface"), max_length=100)
    create_time = models.DateTimeField(_("created"), auto_now_add=True)
    update_time = models.DateTimeField(_("updated"), auto_now=True)

    class Meta:
        db_table = "agent_tool_def"
        verbose_name = _("custom tool")
        verbose_name_plural = _("custom tools")
        constraints = [
            models.UniqueConstraint(fields=["tenant", "tool_key"], name="agent_tool_def_unique_key")
        ]

    def __str__(self) -> str:
        return self.tool_key
