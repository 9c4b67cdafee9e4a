from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agent_platform import clock, times
from agent_platform.llm.models.servers import LanguageModel
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import User
from agent_platform.tenancy.scoping import TenantOwned

COST_PLACES = 10
_COST: dict[str, Any] = {"max_digits": 26, "decimal_places": COST_PLACES}
_PRICE: dict[str, Any] = {"max_digits": 12, "decimal_places": 4, "validators": [MinValueValidator(0)]}


def amount(value: Decimal) -> str:
    """Format a decimal without the trailing zeros that its column adds."""
    return f"{value.normalize():,f}"


class ModelPrice(TenantOwned):
    """A model's price from one moment until its next price."""

    model = models.ForeignKey(LanguageModel, models.CASCADE, related_name="+", verbose_name=_("model"))
    input_price = models.DecimalField(
        _("input price"), help_text=_("For a million tokens. Use one currency for all prices."), **_PRICE
    )
    output_price = models.DecimalField(
        _("output price"), help_text=_("For a million tokens, reasoning included."), **_PRICE
    )
    effective_time = models.DateTimeField(
        _("valid from"),
        default=timezone.now,
        help_text=_("In your time zone. Calls already made keep their cost."),
    )

    class Meta:
        db_table = "agent_model_price"
        verbose_name = _("price")
        verbose_name_plural = _("prices")
        constraints = [
            models.UniqueConstraint(
                fields=["model", "effective_time"], name="agent_model_price_one_at_a_time"
            )
        ]

    def __str__(self) -> str:
        return f"{self.model}, {times.shown(self.effective_time, seconds=False)}"

    def cost_of(self, prompt_tokens: int, total_tokens: int) -> Decimal:
        """Return a call's cost. All but its input is output, as some count reasoning only in the total."""
        return (prompt_tokens * self.input_price + (total_tokens - prompt_tokens) * self.output_price) / 10**6


class UsageLog(TenantOwned):
    """A logged request to a model. It has no foreign keys, and so outlives what it names."""

    class Source(models.TextChoices):
        PROVIDER = "PROVIDER", _("Counted by the provider")
        ESTIMATED = "ESTIMATED", _("Estimated")

    class Outcome(models.TextChoices):
        RUNNING = "RUNNING", _("Running")
        SUCCESS = "SUCCESS", _("Success")
        FAILURE = "FAILURE", _("Failure")
        CANCELLED = "CANCELLED", _("Cancelled")

    create_time = models.DateTimeField(_("time"), default=timezone.now)
    user_id = models.BigIntegerField(_("user id"))
    username = models.CharField(_("user"), max_length=150)
    scene = models.CharField(_("scene"), max_length=50)
    agent_code = models.CharField(_("agent"), max_length=200, blank=True)
    workflow_code = models.CharField(_("workflow"), max_length=200, blank=True)
    execution_id = models.BigIntegerField(_("execution"), null=True, db_index=True)
    conversation_id = models.BigIntegerField(null=True, db_index=True, editable=False)
    model_id = models.BigIntegerField(_("model id"), null=True)
    model_name = models.CharField(_("model"), max_length=200, blank=True)
    prompt_tokens = models.PositiveBigIntegerField(_("prompt tokens"), default=0)
    completion_tokens = models.PositiveBigIntegerField(_("completion tokens"), default=0)
    total_tokens = models.PositiveBigIntegerField(_("total tokens"), default=0)
    source = models.CharField(_("token source"), max_length=20, choices=Source, blank=True)
    # Null where tokens were used and the model had no price.
    cost = models.DecimalField(_("cost"), null=True, default=Decimal(0), **_COST)
    latency_ms = models.PositiveIntegerField(_("latency (ms)"))
    outcome = models.CharField(_("outcome"), max_length=20, choices=Outcome)
    error_code = models.CharField(_("error"), max_length=64, blank=True)
    input_text = models.TextField(_("input"), blank=True)
    # Null once there is no text, so that erasing need not read the rows that it has dealt with.
    text_time = models.DateTimeField(null=True, editable=False)
    # Set while it is RUNNING. Past this moment, its process is taken to have died.
    settle_by = models.DateTimeField(null=True, db_index=True, editable=False)

    class Meta:
        db_table = "agent_usage_log"
        verbose_name = _("model call")
        verbose_name_plural = _("usage")
        indexes = [
            models.Index(fields=["tenant", "create_time"], name="agent_usage_log_by_time"),
            models.Index(fields=["tenant", "text_time"], name="agent_usage_log_with_text"),
        ]

    def __str__(self) -> str:
        return f"{self.scene} #{self.pk}"

    def input_for(self, reader: Identity) -> str | None:
        """Return the input to its own user, and None to others: it may hold all that its user can read."""
        return self.input_text if self.user_id == reader.user_id else None

    def drop_input(self) -> None:
        self.input_text, self.text_time = "", None


class Dimension(models.TextChoices):
    TENANT = "TENANT", _("The whole tenant")
    USER = "USER", _("A user")
    AGENT = "AGENT", _("An agent")
    WORKFLOW = "WORKFLOW", _("A workflow")


class Tally(TenantOwned):
    """A day's running total for anything that a quota could limit, whether or not one does."""

    dimension = models.CharField(max_length=20, choices=Dimension)
    target = models.CharField(max_length=200)
    day = models.DateField()
    tokens = models.PositiveBigIntegerField(default=0)
    cost = models.DecimalField(default=Decimal(0), **_COST)
    unpriced_calls = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "dimension", "target", "day"], name="llm_tally_one_a_day"
            )
        ]

    def __str__(self) -> str:
        return f"{self.dimension} {self.target} {self.day}"


class Quota(TenantOwned):
    class Period(models.TextChoices):
        DAY = "DAY", _("Day")
        MONTH = "MONTH", _("Month")

    dimension = models.CharField(_("applies to"), max_length=20, choices=Dimension, default=Dimension.TENANT)
    # A user's id, which outlasts a change of name; a code in lower case; or nothing, for the tenant.
    target = models.CharField(
        _("target"),
        max_length=200,
        blank=True,
        help_text=_("The user's name, or the code of the agent or workflow. Empty for the whole tenant."),
    )
    period = models.CharField(
        _("period"),
        max_length=20,
        choices=Period,
        default=Period.MONTH,
        help_text=_("A calendar day or month."),
    )
    token_limit = models.PositiveBigIntegerField(_("token limit"), null=True, blank=True)
    cost_limit = models.DecimalField(
        _("cost limit"),
        max_digits=15,
        decimal_places=4,
        null=True,
        blank=True,
        validators=[MinValueValidator(0)],
        help_text=_("Only calls to a model with a price count towards it."),
    )
    warn_ratio = models.DecimalField(
        _("warning ratio"),
        max_digits=3,
        decimal_places=2,
        null=True,
        blank=True,
        default=Decimal("0.8"),
        validators=[MinValueValidator(0), MaxValueValidator(1)],
        help_text=_("0.8 warns once a period, at 80 percent of a limit. Empty never warns."),
    )
    enabled = models.BooleanField(_("enabled"), default=True)
    warned_period = models.DateField(null=True, editable=False)

    class Meta:
        db_table = "agent_quota"
        verbose_name = _("quota")
        verbose_name_plural = _("quotas")
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "dimension", "target", "period"], name="agent_quota_one_a_period"
            )
        ]

    def __str__(self) -> str:
        whose = {
            Dimension.TENANT: gettext("the tenant"),
            Dimension.USER: gettext("user %(name)s"),
            Dimension.AGENT: gettext("agent %(name)s"),
            Dimension.WORKFLOW: gettext("workflow %(name)s"),
        }[Dimension(self.dimension)] % {"name": self.target_name}
        daily = self.period == self.Period.DAY
        name = gettext("Daily quota of %(whose)s") if daily else gettext("Monthly quota of %(whose)s")
        return name % {"whose": whose}

    def clean(self) -> None:
        if self.token_limit is None and self.cost_limit is None:
            raise ValidationError(gettext("Give a token limit, a cost limit or both."))

    @property
    def target_name(self) -> str:
        if self.dimension != Dimension.USER or not self.target.isdecimal():
            return self.target
        user = User.rows.of(self.tenant_id).filter(pk=int(self.target)).first()
        return user.username if user else f"#{self.target}"

    def period_start(self) -> date:
        today = clock.now().date()
        return today if self.period == self.Period.DAY else today.replace(day=1)

    def next_start(self) -> datetime:
        """Return the moment at which the next period begins. Periods follow UTC, for all members alike."""
        start = datetime.combine(self.period_start(), time(), UTC)
        if self.period == self.Period.DAY:
            return start + timedelta(days=1)
        return (start + timedelta(days=31)).replace(day=1)
