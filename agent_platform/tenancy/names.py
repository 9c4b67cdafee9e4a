"""Check that names differ by more than letter case and accents, on SQLite as on MySQL."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import models

from agent_platform.db.collation import Alphabetical


def _is_taken(rows: models.QuerySet[Any], field: str, name: str) -> bool:
    alike = models.Q(**{field: name}) | models.Q(as_read=Alphabetical(models.Value(name)))
    return rows.alias(as_read=Alphabetical(field)).filter(alike).exists()


def check_free(row: models.Model, rows: models.QuerySet[Any], field: str, message: str) -> None:
    """Refuse a new name that reads like another's among `rows`. A row may always keep its own."""
    name = getattr(row, field)
    if name in rows.filter(pk=row.pk).values_list(field, flat=True):
        return
    if name and _is_taken(rows.exclude(pk=row.pk), field, name):
        raise ValidationError({field: message % {field: name, "name": name}})
