import django.db.models.deletion
import django.db.models.manager
from django.conf import settings
from django.db import migrations, models

import agent_platform.db.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenancy", "0001_initial"),
        ("workflows", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Adoption",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("baseline", agent_platform.db.fields.JSONTextField(verbose_name="as planned")),
                ("rounds", models.PositiveSmallIntegerField(verbose_name="rounds")),
                ("edit_count", models.PositiveIntegerField(default=0, verbose_name="places edited by hand")),
                ("adopt_time", models.DateTimeField(null=True, verbose_name="published")),
                ("create_time", models.DateTimeField(auto_now_add=True, verbose_name="planned")),
                (
                    "definition",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="workflows.definition",
                        verbose_name="definition",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenancy.tenant",
                        verbose_name="tenant",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="asked by",
                    ),
                ),
            ],
            options={
                "verbose_name": "planned draft",
                "verbose_name_plural": "planned drafts",
                "db_table": "agent_planner_adoption",
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
    ]
