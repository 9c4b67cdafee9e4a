import django.db.models.deletion
import django.db.models.manager
from django.conf import settings
from django.db import migrations, models

import agent_platform.db.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenancy", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Process",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=63, verbose_name="key")),
                ("version", models.PositiveIntegerField(editable=False, verbose_name="version")),
                ("name", models.CharField(max_length=200, verbose_name="name")),
                ("steps", agent_platform.db.fields.JSONTextField(verbose_name="steps")),
                ("form_code", models.CharField(blank=True, max_length=100, verbose_name="form")),
                ("deployed_by", models.CharField(editable=False, max_length=150, verbose_name="deployed by")),
                ("create_time", models.DateTimeField(auto_now_add=True, verbose_name="deployed")),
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
                "verbose_name": "process",
                "verbose_name_plural": "processes",
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Instance",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("RUNNING", "Waiting"),
                            ("APPROVED", "Approved"),
                            ("REJECTED", "Rejected"),
                            ("CANCELLED", "Cancelled"),
                            ("FAILED", "Failed"),
                        ],
                        default="RUNNING",
                        max_length=12,
                        verbose_name="status",
                    ),
                ),
                ("step", models.PositiveSmallIntegerField(default=0, editable=False)),
                ("reason", models.TextField(blank=True, verbose_name="reason")),
                ("started_by", models.CharField(max_length=150, verbose_name="started by")),
                ("execution_id", models.BigIntegerField(db_index=True, null=True, verbose_name="execution")),
                ("path", models.TextField(blank=True, verbose_name="path")),
                ("data_id", models.BigIntegerField(db_index=True, null=True, verbose_name="row")),
                ("form_vars", agent_platform.db.fields.JSONTextField(default=dict, verbose_name="values")),
                ("manifest", agent_platform.db.fields.JSONTextField(null=True, verbose_name="manifest")),
                ("create_time", models.DateTimeField(verbose_name="started")),
                ("end_time", models.DateTimeField(null=True, verbose_name="ended")),
                (
                    "starter",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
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
                    "process",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="instances",
                        to="approvals.process",
                        verbose_name="process",
                    ),
                ),
            ],
            options={
                "verbose_name": "approval",
                "verbose_name_plural": "approvals",
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("step_name", models.CharField(max_length=200, verbose_name="step")),
                ("username", models.CharField(max_length=150, verbose_name="approver")),
                ("role_id", models.BigIntegerField(editable=False, null=True)),
                ("needed", models.BooleanField(default=False, editable=False)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("OPEN", "Open"),
                            ("APPROVED", "Approved"),
                            ("REJECTED", "Rejected"),
                            ("CANCELLED", "Closed undecided"),
                        ],
                        db_index=True,
                        default="OPEN",
                        max_length=12,
                        verbose_name="status",
                    ),
                ),
                ("comment", models.TextField(blank=True, verbose_name="comment")),
                ("create_time", models.DateTimeField(verbose_name="asked")),
                ("end_time", models.DateTimeField(null=True, verbose_name="closed")),
                (
                    "instance",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tasks",
                        to="approvals.instance",
                        verbose_name="approval",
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
                    ),
                ),
            ],
            options={
                "verbose_name": "approval task",
                "verbose_name_plural": "approval tasks",
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.AddIndex(
            model_name="process",
            index=models.Index(fields=["tenant", "form_code"], name="approvals_process_form"),
        ),
        migrations.AddConstraint(
            model_name="process",
            constraint=models.UniqueConstraint(
                fields=("tenant", "key", "version"), name="approvals_process_version"
            ),
        ),
    ]
