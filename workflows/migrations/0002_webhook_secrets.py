from collections import defaultdict
from hashlib import sha256
from typing import Any

import django.db.models.deletion
import django.db.models.manager
from django.conf import settings
from django.db import migrations, models

import agent_platform.tenancy.fields


def record_secrets(apps: Any, _editor: Any) -> None:
    """Keep each webhook's present secret in force, and mark those of its earlier versions as replaced."""
    definitions = apps.get_model("workflows", "Definition")._base_manager.filter(
        trigger_type="trigger.webhook"
    )
    secrets = apps.get_model("tenancy", "Secret")._base_manager
    history = apps.get_model("workflows", "WebhookSecret")._base_manager
    by_code: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
    for each in definitions.exclude(status="DRAFT").defer("dsl").order_by("-version"):
        if name := each.trigger_spec["config"].get("secretName"):
            if each.trigger_armed:  # It is primary, if there are later ones, and those may yet take over.
                by_code[each.tenant_id, each.code].clear()
            by_code[each.tenant_id, each.code].append(name)
    for (tenant_id, code), (current, *earlier) in by_code.items():
        history.create(tenant_id=tenant_id, workflow_code=code, name=current)
        for name in set(earlier) - {current}:
            secret = secrets.filter(tenant_id=tenant_id, name=name).first()
            fingerprint = sha256(secret.encrypted_value.encode()).hexdigest() if secret else ""
            history.create(tenant_id=tenant_id, workflow_code=code, name=name, replaced_value=fingerprint)


class Migration(migrations.Migration):
    dependencies = [
        ("tenancy", "0001_initial"),
        ("workflows", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="WebhookSecret",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("workflow_code", models.CharField(max_length=63)),
                ("name", agent_platform.tenancy.fields.ExactCharField(max_length=200)),
                ("replaced_value", models.CharField(max_length=64, null=True)),
            ],
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.AddIndex(
            model_name="definition",
            index=models.Index(fields=["trigger_key"], name="agent_workflow_def_key"),
        ),
        migrations.AddField(
            model_name="webhooksecret",
            name="tenant",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="tenancy.tenant",
                verbose_name="tenant",
            ),
        ),
        migrations.AddConstraint(
            model_name="webhooksecret",
            constraint=models.UniqueConstraint(
                fields=("tenant", "workflow_code", "name"), name="workflows_secret_once"
            ),
        ),
        migrations.RunPython(record_secrets, migrations.RunPython.noop),
    ]
