from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import migrations


def revoke(apps: Any, schema_editor: Any) -> None:
    """Delete the tokens and sessions that members kept through their deactivation."""
    inactive = apps.get_model("tenancy.User").objects.filter(is_active=False)
    apps.get_model("tenancy.Token")._meta.default_manager.filter(user__in=inactive).delete()
    if wanted := {str(pk) for pk in inactive.values_list("pk", flat=True)}:
        sessions, decode = apps.get_model("sessions.Session").objects, SessionStore().decode
        for key, data in sessions.values_list("pk", "session_data"):
            if decode(data).get(SESSION_KEY) in wanted:
                sessions.filter(pk=key).delete()


class Migration(migrations.Migration):
    dependencies = [("tenancy", "0001_initial"), ("sessions", "0001_initial")]

    operations = [
        migrations.RunPython(revoke, migrations.RunPython.noop),
        migrations.AlterModelManagers(name="user", managers=[]),
    ]
