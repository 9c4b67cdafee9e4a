import django.core.validators
import django.db.models.deletion
import django.db.models.manager
from django.db import migrations, models

import agent_platform.db.fields
import agent_platform.tenancy.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenancy", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="DataInterface",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "code",
                    agent_platform.tenancy.fields.ExactCharField(
                        help_text="Workflows name it by this, so it cannot change.",
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}\\Z",
                                "Use letters, digits, dots, hyphens and underscores.",
                            )
                        ],
                        verbose_name="code",
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=200, verbose_name="name")),
                ("description", models.TextField(blank=True, max_length=2000, verbose_name="description")),
                (
                    "method",
                    models.CharField(
                        choices=[
                            ("GET", "GET"),
                            ("POST", "POST"),
                            ("PUT", "PUT"),
                            ("PATCH", "PATCH"),
                            ("DELETE", "DELETE"),
                        ],
                        default="GET",
                        max_length=10,
                        verbose_name="method",
                    ),
                ),
                (
                    "url",
                    models.CharField(
                        help_text="As in https://crm.example.com/leads/{{id}}. Parameters that no template uses go in the query of a GET, and else in a JSON body.",
                        max_length=2000,
                        verbose_name="URL",
                    ),
                ),
                (
                    "headers",
                    agent_platform.db.fields.JSONTextField(blank=True, default=dict, verbose_name="headers"),
                ),
                (
                    "params_schema",
                    agent_platform.db.fields.JSONTextField(
                        blank=True, default=dict, verbose_name="parameter schema"
                    ),
                ),
                (
                    "read_only",
                    models.BooleanField(
                        default=False,
                        help_text="It changes nothing, so previews and agents may call it.",
                        verbose_name="read-only",
                    ),
                ),
                (
                    "idempotent",
                    models.BooleanField(
                        default=False,
                        help_text="A repeat with the same Idempotency-Key is safe, so after a timeout nobody is asked.",
                        verbose_name="idempotent",
                    ),
                ),
                ("update_time", models.DateTimeField(auto_now=True, verbose_name="updated")),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenancy.tenant",
                        verbose_name="tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "data interface",
                "verbose_name_plural": "data interfaces",
                "constraints": [
                    models.UniqueConstraint(fields=("tenant", "code"), name="interfaces_unique_code")
                ],
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
    ]
