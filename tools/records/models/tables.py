from typing import TYPE_CHECKING

from django.db import models
from django.utils.translation import gettext_lazy as _

from agent_platform.tenancy.scoping import TenantOwned

if TYPE_CHECKING:
    from tools.records.tables.specs import TableSpec


class Table(TenantOwned):
    """A business table's entry in the register. Its rows are in an SQL table of their own."""

    name = models.CharField(_("name"), max_length=64)
    definition = models.TextField(_("definition"))
    revision = models.PositiveIntegerField(_("revision"), default=1)
    create_time = models.DateTimeField(_("created"), auto_now_add=True)
    update_time = models.DateTimeField(_("updated"), auto_now=True)

    class Meta:
        verbose_name = _("table")
        verbose_name_plural = _("tables")
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="records_table_unique_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def spec(self) -> "TableSpec":
        from tools.records.tables.specs import parse  # That package imports this model.

        return parse(self.definition)

    @property
    def is_rehearsed(self) -> bool:
        """Tell whether this is the table as a dry run would leave it, and not as it is stored."""
        return self._state.adding
