"""A temporary installation with the product's own settings, for one run of the benchmarks."""

import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import django
import environ
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from redis import Redis

from agent_platform import celery, pubsub


@contextmanager
def installation(server_url: str, redis_url: str) -> Iterator[str]:
    """Set Django up on a temporary folder and database, and yield the database's name and version."""
    with ExitStack() as stack:
        # Not the system's temporary folder, which may be in memory, where a commit costs nothing.
        folder = stack.enter_context(TemporaryDirectory(prefix=".benchmark-", dir="."))
        os.environ.update(
            DJANGO_SETTINGS_MODULE="agent_platform.settings",
            AGENT_DATA_DIR=folder,
            AGENT_PLUGINS="benchmarks",
            DATABASE_URL=server_url and stack.enter_context(server_database(server_url)),
            REDIS_URL=redis_url,
            DEBUG="off",
        )
        django.setup()
        stack.callback(_disconnect)
        call_command("migrate", verbosity=0)
        yield f"{connection.display_name} {'.'.join(map(str, connection.get_database_version()))}"


@contextmanager
def server_database(server_url: str) -> Iterator[str]:
    import MySQLdb  # An extra, which SQLite does without.

    server = environ.Env.db_url_config(server_url)
    address = {key.lower(): server[key] for key in ("HOST", "PORT", "USER", "PASSWORD") if server[key]}
    name = f"benchmark_{secrets.token_hex(6)}"
    with MySQLdb.connect(**address) as administration:
        administration.query(f"CREATE DATABASE {name} CHARACTER SET utf8mb4")
        try:
            yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
        finally:
            administration.query(f"DROP DATABASE {name}")


def _disconnect() -> None:
    celery.flush()
    pubsub.disconnect()
    connection.close()
    if settings.REDIS_URL:
        with Redis.from_url(settings.REDIS_URL) as redis:
            for key in redis.scan_iter(f"{settings.REDIS_PREFIX}*", count=1000):
                redis.delete(key)
