import uuid

import django.db.models.deletion
import django.db.models.manager
from django.conf import settings
from django.db import migrations, models

import agent_platform.db.fields
import agent_platform.tenancy.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenancy", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Bundle",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("workflows", agent_platform.db.fields.JSONTextField()),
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
                "abstract": False,
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Definition",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(max_length=63, verbose_name="code")),
                ("version", models.PositiveIntegerField(verbose_name="version")),
                ("revision", models.PositiveIntegerField(default=1, verbose_name="revision")),
                ("name", models.CharField(max_length=200, verbose_name="name")),
                ("description", models.TextField(blank=True, verbose_name="description")),
                ("dsl", agent_platform.db.fields.JSONTextField(verbose_name="definition")),
                ("digest", models.CharField(editable=False, max_length=64)),
                (
                    "status",
                    models.CharField(
                        choices=[("DRAFT", "Draft"), ("PUBLISHED", "Published"), ("DISABLED", "Disabled")],
                        default="DRAFT",
                        max_length=16,
                        verbose_name="status",
                    ),
                ),
                ("primary_flag", models.BooleanField(default=False, verbose_name="primary")),
                (
                    "source",
                    models.CharField(
                        choices=[("MANUAL", "Written or drawn"), ("AUTO", "Planned from a sentence")],
                        default="MANUAL",
                        max_length=16,
                        verbose_name="source",
                    ),
                ),
                ("trigger_spec", agent_platform.db.fields.JSONTextField(editable=False, null=True)),
                ("trigger_type", models.CharField(blank=True, max_length=32, verbose_name="trigger")),
                ("trigger_key", models.CharField(blank=True, max_length=200, verbose_name="trigger key")),
                ("trigger_armed", models.BooleanField(default=False, editable=False)),
                (
                    "webhook_path",
                    agent_platform.tenancy.fields.ExactCharField(
                        editable=False, max_length=64, null=True, unique=True
                    ),
                ),
                (
                    "trigger_next_fire_at",
                    models.DateTimeField(db_index=True, null=True, verbose_name="next start"),
                ),
                (
                    "trigger_skip_time",
                    models.DateTimeField(editable=False, null=True, verbose_name="last skipped"),
                ),
                ("trigger_skip_reason", models.TextField(blank=True, editable=False)),
                ("create_time", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("update_time", models.DateTimeField(auto_now=True, verbose_name="updated")),
                (
                    "bundle",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="parents",
                        to="workflows.bundle",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="owner",
                    ),
                ),
                (
                    "publisher",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="publisher",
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
            ],
            options={
                "verbose_name": "definition",
                "verbose_name_plural": "definitions",
                "db_table": "agent_workflow_def",
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key_hash", models.CharField(max_length=64)),
                ("payload", agent_platform.db.fields.JSONTextField(null=True)),
                ("create_time", models.DateTimeField(db_index=True)),
                ("delivered", models.BooleanField(db_index=True, default=False)),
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
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Execution",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("workflow_code", models.CharField(max_length=63, verbose_name="workflow")),
                ("workflow_version", models.PositiveIntegerField(verbose_name="version")),
                ("key", models.UUIDField(default=uuid.uuid4, editable=False)),
                ("request_key", models.CharField(editable=False, max_length=64, null=True, unique=True)),
                (
                    "headless",
                    models.BooleanField(default=False, editable=False, verbose_name="started by a trigger"),
                ),
                ("trigger_depth", models.PositiveSmallIntegerField(default=0, editable=False)),
                ("pinned", agent_platform.db.fields.JSONTextField(editable=False, null=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("CREATED", "Created"),
                            ("RUNNING", "Running"),
                            ("INTERRUPTED", "Waiting"),
                            ("SUCCEEDED", "Succeeded"),
                            ("FAILED", "Failed"),
                            ("REJECTED", "Rejected"),
                            ("CANCELLED", "Cancelled"),
                            ("COMPENSATING", "Undoing"),
                            ("COMPENSATED", "Undone"),
                            ("COMPENSATION_FAILED", "Undo failed"),
                        ],
                        default="CREATED",
                        max_length=20,
                        verbose_name="status",
                    ),
                ),
                ("cancelled", models.BooleanField(default=False, editable=False)),
                ("undoing", models.BooleanField(default=False, editable=False)),
                ("current_node", models.CharField(blank=True, max_length=63, verbose_name="current node")),
                ("failed_at_node", models.CharField(blank=True, max_length=63, verbose_name="failed at")),
                ("error_code", models.CharField(blank=True, max_length=100, verbose_name="error code")),
                ("error_msg", models.TextField(blank=True, verbose_name="error")),
                ("variable_snapshot", agent_platform.db.fields.JSONTextField(editable=False, null=True)),
                ("total_tokens", models.BigIntegerField(default=0, verbose_name="tokens")),
                ("begin_time", models.DateTimeField(verbose_name="began")),
                ("end_time", models.DateTimeField(db_index=True, null=True, verbose_name="ended")),
                ("lease", models.PositiveIntegerField(editable=False, null=True)),
                ("lease_until", models.DateTimeField(editable=False, null=True)),
                ("recoveries", models.PositiveSmallIntegerField(default=0, editable=False)),
                ("wake_at", models.DateTimeField(db_index=True, editable=False, null=True)),
                (
                    "bundle",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="executions",
                        to="workflows.bundle",
                    ),
                ),
                (
                    "definition",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="executions",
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
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="runs as",
                    ),
                ),
            ],
            options={
                "verbose_name": "execution",
                "verbose_name_plural": "executions",
                "db_table": "agent_workflow_execution",
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Pin",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("reference", models.CharField(max_length=80)),
                (
                    "bundle",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pins",
                        to="workflows.bundle",
                    ),
                ),
                (
                    "definition",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pins",
                        to="workflows.definition",
                    ),
                ),
            ],
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Step",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("seq", models.PositiveIntegerField(verbose_name="number")),
                ("kind", models.CharField(max_length=12, verbose_name="kind")),
                ("status", models.CharField(blank=True, max_length=20, verbose_name="status")),
                ("path", models.TextField(blank=True, verbose_name="path")),
                ("node_id", models.CharField(blank=True, max_length=63, verbose_name="node")),
                ("node_name", models.TextField(blank=True, verbose_name="name")),
                ("node_type", models.CharField(blank=True, max_length=100, verbose_name="type")),
                ("parent_node_id", models.CharField(blank=True, max_length=63, verbose_name="inside")),
                ("tool_id", models.CharField(blank=True, max_length=200, verbose_name="tool")),
                ("attempt", models.PositiveIntegerField(default=0, verbose_name="attempt")),
                ("closes", models.PositiveIntegerField(editable=False, null=True)),
                ("wrote", models.BooleanField(default=False, editable=False)),
                ("input", agent_platform.db.fields.JSONTextField(null=True, verbose_name="input")),
                ("writes", agent_platform.db.fields.JSONTextField(null=True, verbose_name="output")),
                ("detail", agent_platform.db.fields.JSONTextField(null=True, verbose_name="detail")),
                ("begin_time", models.DateTimeField(verbose_name="began")),
                ("end_time", models.DateTimeField(null=True, verbose_name="ended")),
                (
                    "execution",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="workflows.execution",
                        verbose_name="execution",
                    ),
                ),
            ],
            options={
                "verbose_name": "step",
                "verbose_name_plural": "steps",
                "db_table": "agent_node_execution",
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Wait",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("seq", models.PositiveIntegerField(editable=False)),
                ("workflow_code", models.CharField(editable=False, max_length=63)),
                ("closed_seq", models.PositiveIntegerField(editable=False, null=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("confirm", "Confirmation"),
                            ("approval", "Approval"),
                            ("timer", "Timer"),
                            ("event", "Event"),
                            ("in_doubt", "In doubt"),
                        ],
                        max_length=12,
                        verbose_name="kind",
                    ),
                ),
                ("path", models.TextField(verbose_name="path")),
                ("node_id", models.CharField(max_length=63, verbose_name="node")),
                ("node_name", models.TextField(blank=True, verbose_name="name")),
                ("message", models.TextField(blank=True, verbose_name="message")),
                ("terms", agent_platform.db.fields.JSONTextField(default=dict, editable=False)),
                ("manifest", agent_platform.db.fields.JSONTextField(editable=False, null=True)),
                ("due_at", models.DateTimeField(null=True, verbose_name="due")),
                ("key_hash", models.CharField(blank=True, editable=False, max_length=64)),
                ("event_id", models.BigIntegerField(editable=False, null=True)),
                ("create_time", models.DateTimeField(verbose_name="opened")),
                (
                    "execution",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="waits",
                        to="workflows.execution",
                        verbose_name="execution",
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
            ],
            options={
                "verbose_name": "wait",
                "verbose_name_plural": "waits",
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Assignee",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("open_since", models.DateTimeField(null=True)),
                (
                    "execution",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="workflows.execution",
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
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "wait",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="workflows.wait",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("wait", "tenant", "user"), name="workflows_assignee_once")
                ],
                "indexes": [
                    models.Index(
                        fields=["user", "tenant", "open_since", "wait", "execution"],
                        name="workflows_assignee_todo",
                    ),
                    models.Index(fields=["execution", "user", "tenant"], name="workflows_assignee_run"),
                ],
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.AddField(
            model_name="wait",
            name="assignees",
            field=models.ManyToManyField(
                related_name="+",
                through="workflows.Assignee",
                to=settings.AUTH_USER_MODEL,
                verbose_name="assignees",
            ),
        ),
        migrations.AddIndex(
            model_name="execution",
            index=models.Index(fields=["user", "tenant"], name="agent_execution_user"),
        ),
        migrations.AddIndex(
            model_name="execution",
            index=models.Index(fields=["tenant", "definition"], name="agent_execution_definition"),
        ),
        migrations.AddIndex(
            model_name="wait",
            index=models.Index(
                fields=["tenant", "kind", "closed_seq", "workflow_code"], name="workflows_wait_kind"
            ),
        ),
        migrations.AddIndex(
            model_name="definition",
            index=models.Index(fields=["tenant", "trigger_key"], name="agent_workflow_def_trigger"),
        ),
        migrations.AddConstraint(
            model_name="definition",
            constraint=models.UniqueConstraint(
                fields=("tenant", "code", "version"), name="agent_workflow_def_version"
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["key_hash", "create_time"], name="workflows_event_key"),
        ),
        migrations.AddIndex(
            model_name="execution",
            index=models.Index(fields=["tenant", "status"], name="agent_execution_status"),
        ),
        migrations.AddIndex(
            model_name="execution",
            index=models.Index(fields=["tenant", "workflow_code"], name="agent_execution_code"),
        ),
        migrations.AddIndex(
            model_name="execution",
            index=models.Index(fields=["tenant", "status", "workflow_code"], name="agent_execution_counts"),
        ),
        migrations.AddIndex(
            model_name="execution",
            index=models.Index(
                fields=["tenant", "begin_time", "status", "user"], name="agent_execution_by_time"
            ),
        ),
        migrations.AddConstraint(
            model_name="step",
            constraint=models.UniqueConstraint(fields=("execution", "seq"), name="agent_node_execution_seq"),
        ),
        migrations.AddIndex(
            model_name="wait",
            index=models.Index(fields=["closed_seq", "due_at"], name="workflows_wait_due"),
        ),
        migrations.AddIndex(
            model_name="wait",
            index=models.Index(fields=["key_hash", "closed_seq"], name="workflows_wait_key"),
        ),
        migrations.AddIndex(
            model_name="wait",
            index=models.Index(
                fields=["execution", "closed_seq", "tenant", "kind"], name="workflows_wait_open"
            ),
        ),
        migrations.AddConstraint(
            model_name="wait",
            constraint=models.UniqueConstraint(fields=("execution", "seq"), name="workflows_wait_seq"),
        ),
    ]
