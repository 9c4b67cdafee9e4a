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
            name="ToolOverrideAudit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "tool_name",
                    agent_platform.tenancy.fields.ExactCharField(max_length=200, verbose_name="tool"),
                ),
                (
                    "action",
                    models.CharField(
                        choices=[("OVERRIDE", "Override"), ("RESET", "Reset")],
                        max_length=10,
                        verbose_name="action",
                    ),
                ),
                ("user_id", models.BigIntegerField(verbose_name="member's id")),
                ("username", models.CharField(max_length=150, verbose_name="member")),
                ("before", agent_platform.db.fields.JSONTextField(verbose_name="before")),
                ("after", agent_platform.db.fields.JSONTextField(verbose_name="after")),
                ("create_time", models.DateTimeField(auto_now_add=True, verbose_name="time")),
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
                "verbose_name": "audit entry",
                "verbose_name_plural": "override audit",
                "db_table": "agent_tool_override_audit",
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="ToolDef",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "tool_key",
                    agent_platform.tenancy.fields.ExactCharField(
                        help_text="Workflows name the tool by this, so it cannot change.",
                        max_length=64,
                        verbose_name="key",
                    ),
                ),
                ("display_name", models.CharField(blank=True, max_length=200, verbose_name="display name")),
                (
                    "description",
                    models.TextField(
                        blank=True,
                        help_text="Models choose tools by their descriptions.",
                        max_length=2000,
                        verbose_name="description",
                    ),
                ),
                ("group_name", models.CharField(blank=True, max_length=100, verbose_name="group")),
                (
                    "risk_level",
                    models.CharField(
                        choices=[
                            ("READ_ONLY", "Read-only"),
                            ("LOW", "Low"),
                            ("MEDIUM", "Medium"),
                            ("HIGH", "High"),
                            ("IRREVERSIBLE", "Irreversible"),
                        ],
                        default="HIGH",
                        max_length=20,
                        verbose_name="risk",
                    ),
                ),
                (
                    "permissions",
                    agent_platform.db.fields.JSONTextField(
                        blank=True, default=list, verbose_name="permissions"
                    ),
                ),
                ("enabled", models.BooleanField(default=True, verbose_name="enabled")),
                (
                    "params_schema",
                    agent_platform.db.fields.JSONTextField(
                        blank=True, default=dict, verbose_name="parameter schema"
                    ),
                ),
                (
                    "interface_code",
                    agent_platform.tenancy.fields.ExactCharField(
                        max_length=100, verbose_name="data interface"
                    ),
                ),
                ("create_time", models.DateTimeField(auto_now_add=True, verbose_name="created")),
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
                "verbose_name": "custom tool",
                "verbose_name_plural": "custom tools",
                "db_table": "agent_tool_def",
                "constraints": [
                    models.UniqueConstraint(fields=("tenant", "tool_key"), name="agent_tool_def_unique_key")
                ],
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="ToolOverride",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "tool_name",
                    agent_platform.tenancy.fields.ExactCharField(max_length=200, verbose_name="tool"),
                ),
                ("changes", agent_platform.db.fields.JSONTextField(default=dict)),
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
                "verbose_name": "tool",
                "verbose_name_plural": "all tools",
                "db_table": "agent_tool_override",
                "constraints": [
                    models.UniqueConstraint(
                        fields=("tenant", "tool_name"), name="agent_tool_override_one_per_tool"
                    )
                ],
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
    ]
