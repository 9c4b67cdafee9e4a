import django.db.models.deletion
import django.db.models.manager
from django.conf import settings
from django.db import migrations, models

import agent_platform.db.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("knowledge", "0001_initial"),
        ("llm", "0001_initial"),
        ("tenancy", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Agent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "code",
                    models.CharField(
                        help_text="What chat workflows and quotas call it.",
                        max_length=63,
                        verbose_name="code",
                    ),
                ),
                ("name", models.CharField(max_length=200, verbose_name="name")),
                ("description", models.TextField(blank=True, max_length=2000, verbose_name="description")),
                (
                    "persona",
                    models.TextField(
                        blank=True,
                        help_text="The model's standing instructions.",
                        max_length=16000,
                        verbose_name="persona",
                    ),
                ),
                (
                    "tools",
                    agent_platform.db.fields.JSONTextField(blank=True, default=list, verbose_name="tools"),
                ),
                ("version", models.PositiveIntegerField(default=1, editable=False, verbose_name="version")),
                (
                    "status",
                    models.CharField(
                        choices=[("DRAFT", "Draft"), ("PUBLISHED", "Published"), ("DISABLED", "Disabled")],
                        default="DRAFT",
                        editable=False,
                        max_length=16,
                        verbose_name="status",
                    ),
                ),
                ("create_time", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("update_time", models.DateTimeField(auto_now=True, verbose_name="updated")),
                (
                    "knowledge_base",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        help_text="All who chat can read from it. Without one, the built-in agent has the manual.",
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="knowledge.knowledgebase",
                        verbose_name="knowledge base",
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        help_text="Without one, the default model answers, and the next takes over if it is down.",
                        limit_choices_to={"kind": "chat"},
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="llm.languagemodel",
                        verbose_name="model",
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
                "verbose_name": "agent",
                "verbose_name_plural": "agents",
                "db_table": "agent_def",
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Conversation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.CharField(blank=True, max_length=200)),
                ("pinned", models.BooleanField(default=False)),
                ("create_time", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("update_time", models.DateTimeField(auto_now_add=True, verbose_name="last message")),
                (
                    "agent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="assistant.agent",
                        verbose_name="agent",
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
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="member",
                    ),
                ),
            ],
            options={
                "verbose_name": "conversation",
                "verbose_name_plural": "conversations",
                "db_table": "agent_conversation",
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("USER", "Member"), ("ASSISTANT", "Assistant")],
                        default="ASSISTANT",
                        max_length=16,
                        verbose_name="from",
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("RUNNING", "Running"),
                            ("SUCCESS", "Success"),
                            ("FAILURE", "Failure"),
                            ("CANCELLED", "Stopped"),
                        ],
                        default="RUNNING",
                        max_length=16,
                        verbose_name="status",
                    ),
                ),
                (
                    "route",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("WORKFLOW", "Workflow"),
                            ("PLANNER", "Planner"),
                            ("TOOLS", "Tools"),
                            ("CHAT", "Chat"),
                        ],
                        max_length=16,
                        verbose_name="route",
                    ),
                ),
                ("content", models.TextField(blank=True)),
                ("reasoning", models.TextField(blank=True)),
                ("references", agent_platform.db.fields.JSONTextField(default=list)),
                ("suggestions", agent_platform.db.fields.JSONTextField(default=list)),
                ("warnings", agent_platform.db.fields.JSONTextField(default=list)),
                ("error_code", models.CharField(blank=True, max_length=100, verbose_name="error")),
                ("error_msg", models.TextField(blank=True)),
                ("definition_id", models.BigIntegerField(null=True, verbose_name="draft")),
                ("execution_id", models.BigIntegerField(db_index=True, null=True, verbose_name="execution")),
                ("wait_ids", agent_platform.db.fields.JSONTextField(default=list)),
                ("lease_until", models.DateTimeField(null=True)),
                ("create_time", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="messages",
                        to="assistant.conversation",
                        verbose_name="conversation",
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
                "verbose_name": "message",
                "verbose_name_plural": "messages",
                "db_table": "agent_message",
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="PromptTemplate",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200, verbose_name="name")),
                ("category", models.CharField(blank=True, max_length=100, verbose_name="category")),
                (
                    "content",
                    models.TextField(
                        help_text="Write what is to be filled in as {{a blank}}.",
                        max_length=16000,
                        verbose_name="content",
                    ),
                ),
                ("sort_order", models.IntegerField(default=0, verbose_name="sort order")),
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
                "verbose_name": "prompt template",
                "verbose_name_plural": "prompt templates",
                "db_table": "agent_prompt_template",
                "ordering": ["sort_order", "id"],
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="PromptCase",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.CharField(max_length=200, verbose_name="title")),
                ("content", models.TextField(max_length=16000, verbose_name="content")),
                (
                    "expected_intent",
                    models.CharField(
                        choices=[("CHAT", "An answer"), ("BUILD", "A workflow")],
                        default="CHAT",
                        max_length=16,
                        verbose_name="expected intent",
                    ),
                ),
                ("sort_order", models.IntegerField(default=0, verbose_name="sort order")),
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
                    "template",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="cases",
                        to="assistant.prompttemplate",
                        verbose_name="prompt template",
                    ),
                ),
            ],
            options={
                "verbose_name": "prompt case",
                "verbose_name_plural": "prompt cases",
                "db_table": "agent_prompt_template_case",
                "ordering": ["sort_order", "id"],
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.UniqueConstraint(fields=("tenant", "code"), name="agent_def_code"),
        ),
    ]
