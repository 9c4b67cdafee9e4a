import pytest
from django.core.management import CommandError, call_command
from django.db import connection


def test_a_database_that_cannot_hold_emoji_is_refused_before_it_is_migrated(transactional_db):
    if connection.vendor != "mysql":
        pytest.skip("Only MySQL and MariaDB have a choice of character sets.")
    with connection.cursor() as cursor:
        cursor.execute("ALTER DATABASE CHARACTER SET utf8mb3")
        try:
            with pytest.raises(CommandError, match=r"ALTER DATABASE `test_.*` CHARACTER SET utf8mb4"):
                call_command("migrate", verbosity=0)
        finally:
            cursor.execute("ALTER DATABASE CHARACTER SET utf8mb4")
