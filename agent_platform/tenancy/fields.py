from typing import Any

from django.db import models


class ExactCharField(models.CharField):
    """A name in which letter case and accents count. MySQL's default collations ignore both."""

    def db_parameters(self, connection: Any) -> Any:
        collation = "utf8mb4_bin" if connection.vendor == "mysql" else None
        return {**super().db_parameters(connection), "collation": collation}
