"""A clean database for each test."""

import re

import pytest
from django.apps import apps
from django.contrib.contenttypes.management import create_contenttypes
from django.contrib.contenttypes.models import ContentType
from django.db import connection
from django.db.models.signals import post_migrate

# Django would make these rows app by app after each test, which takes longer than most tests do. The product
# has permissions of its own, and one insert makes the content types.
post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
post_migrate.disconnect(create_contenttypes)


@pytest.fixture
def transactional_db(transactional_db):
    """Create the content types, and afterwards drop the business tables, which Django doesn't know of."""
    ContentType.objects.clear_cache()
    ContentType.objects.bulk_create(
        ContentType(app_label=model._meta.app_label, model=model._meta.model_name)
        for model in apps.get_models()
    )
    yield
    with connection.cursor() as cursor:
        for name in connection.introspection.table_names(cursor):
            if re.match(r"t\d{10}_", name):
                cursor.execute(f"DROP TABLE {connection.ops.quote_name(name)}")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    if connection.vendor != "sqlite":
        items[:] = [item for item in items if not item.get_closest_marker("sqlite_only")]
    for item in items:
        uses_backend = {"db", "transactional_db", "django_db_setup", "installed"} & {*item.fixturenames}
        if uses_backend and not item.get_closest_marker("one_pass"):
            item.add_marker("backend")
        if item.path.parent.name == "browser":
            item.add_marker("browser")
