from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from agent_platform.db.fields import JSONTextField
from agent_platform.tenancy.scoping import TenantOwned
from workflows.models import Definition


class Adoption(TenantOwned):
    """A draft as the planner made it, and what became of it. It outlives a draft that is thrown away."""

    definition = models.OneToOneField(
        Definition, models.SET_NULL, null=True, related_name="+", verbose_name=_("definition")
    )
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", verbose_name=_("asked by")
    )
    baseline = JSONTextField(_("as planned"))
    rounds = models.PositiveSmallIntegerField(_("rounds"))
    edit_count = models.PositiveIntegerField(_("places edited by hand"), default=0)
    adopt_time = models.DateTimeField(_("published"), null=True)
    create_time = models.DateTimeField(_("planned"), auto_now_add=True)

    class Meta:
        db_table = "agent_planner_adoption"
        verbose_name = _("planned draft")
        verbose_name_plural = _("planned drafts")

    def __str__(self) -> str:
        return str(self.baseline.get("name") or self.baseline["id"])
