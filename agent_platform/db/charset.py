from typing import Any

from django.core.management import CommandError
from django.db import connections
from django.utils.translation import gettext as _


def require_unicode(using: str, **_signal: Any) -> None:
    """Refuse to migrate a MySQL database that isn't utf8mb4, as new tables take its character set."""
    connection = connections[using]
    if connection.vendor != "mysql":
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT DATABASE(), @@character_set_database")
        name, charset = cursor.fetchone()
    if charset != "utf8mb4":
        message = _(
            "The database's character set is %(charset)s, which cannot hold all text. "
            "Run: ALTER DATABASE %(name)s CHARACTER SET utf8mb4"
        )
        raise CommandError(message % {"charset": charset, "name": connection.ops.quote_name(name)})
