"""Scope every query to a tenant: a tenant's model has `rows.of(tenant_id)` in place of `objects`."""

from typing import Any, Generic, TypeVar

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agent_platform.errors import PlatformError

M = TypeVar("M", bound=models.Model)


class Rows(Generic[M]):
    """A model's `rows`, which gives no queryset until the caller says which tenant's are meant."""

    def __init__(self, model: type[M], tenant_field: str) -> None:
        self._model = model
        self._tenant_field = tenant_field

    def of(self, tenant_id: int | None) -> models.QuerySet[M]:
        rows = self._model._default_manager.all()
        return rows.none() if tenant_id is None else rows.filter(**{self._tenant_field: tenant_id})

    def across_tenants(self) -> models.QuerySet[M]:
        """Return the rows of all tenants, for sweeps and the like.

        A test lists the places that may call this.
        """
        return self._model._default_manager.all()


class Scoped:
    """The descriptor behind `Model.rows`. `tenant_field` is the lookup path from the model to its tenant."""

    def __init__(self, tenant_field: str = "tenant") -> None:
        self._tenant_field = tenant_field

    def __get__(self, instance: object, model: type[M]) -> Rows[M]:
        return Rows(model, self._tenant_field)


class TenantOwned(models.Model):
    tenant = models.ForeignKey(
        "tenancy.Tenant", models.CASCADE, related_name="+", verbose_name=gettext_lazy("tenant")
    )

    rows = Scoped()
    # Naming a manager keeps Django from adding the unscoped `objects`.
    _unscoped = models.Manager()

    class Meta:
        abstract = True


def find(rows: models.QuerySet[M], code: str, **lookup: Any) -> M:
    """Return the first matching row, or raise a 404 with this error code, as for another tenant's row."""
    row = rows.filter(**lookup).first()
    if row is None:
        wanted = ", ".join(f"{field} {value}" for field, value in lookup.items())
        raise PlatformError(
            code,
            _("There is no %(kind)s with %(wanted)s.")
            % {"kind": rows.model._meta.verbose_name, "wanted": wanted},
            status=404,
        )
    return row
