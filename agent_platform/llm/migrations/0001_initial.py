from decimal import Decimal

import django.core.validators
import django.db.models.deletion
import django.db.models.manager
import django.utils.timezone
from django.db import migrations, models

import agent_platform.db.fields
import agent_platform.llm.models.servers
import agent_platform.tenancy.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenancy", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="LanguageModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    agent_platform.tenancy.fields.ExactCharField(
                        help_text="What workflows call it.", max_length=200, verbose_name="name"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("chat", "Chat"), ("embedding", "Embedding")],
                        default="chat",
                        max_length=20,
                        verbose_name="kind",
                    ),
                ),
                (
                    "base_url",
                    models.CharField(
                        max_length=500,
                        validators=[agent_platform.llm.models.servers.validate_base_url],
                        verbose_name="base URL",
                    ),
                ),
                ("trusted_url", models.CharField(blank=True, editable=False, max_length=500)),
                ("provider_model", models.CharField(max_length=200, verbose_name="provider's model name")),
                (
                    "sort_order",
                    models.IntegerField(
                        default=0,
                        help_text="The first enabled model is the default.",
                        verbose_name="sort order",
                    ),
                ),
                ("enabled", models.BooleanField(default=True, verbose_name="enabled")),
                (
                    "token_limit_parameter",
                    models.CharField(
                        choices=[
                            ("max_tokens", "max_tokens"),
                            ("max_completion_tokens", "max_completion_tokens"),
                        ],
                        default="max_tokens",
                        help_text="OpenAI's reasoning models need max_completion_tokens, which Ollama ignores.",
                        max_length=30,
                        verbose_name="token limit parameter",
                    ),
                ),
                (
                    "accepts_temperature",
                    models.BooleanField(
                        default=True,
                        help_text="Turn this off for a model that refuses one.",
                        verbose_name="accepts a temperature",
                    ),
                ),
                (
                    "json_mode",
                    models.CharField(
                        choices=[
                            ("json_schema", "It follows a JSON Schema"),
                            ("json_object", "It has a JSON mode"),
                            ("prompt", "Ask in the prompt alone"),
                        ],
                        default="prompt",
                        max_length=20,
                        verbose_name="JSON replies",
                    ),
                ),
                (
                    "embedding_batch_size",
                    models.PositiveIntegerField(
                        default=10,
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="embedding batch size",
                    ),
                ),
                (
                    "extra_body",
                    agent_platform.db.fields.JSONTextField(
                        blank=True,
                        help_text="A JSON object that is added to each request.",
                        null=True,
                        validators=[agent_platform.llm.models.servers.validate_extra_body],
                        verbose_name="extra parameters",
                    ),
                ),
                (
                    "secret",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="tenancy.secret",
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
                "verbose_name": "model",
                "verbose_name_plural": "models",
                "ordering": ["sort_order", "id"],
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="ModelPrice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "input_price",
                    models.DecimalField(
                        decimal_places=4,
                        help_text="For a million tokens. Use one currency for all prices.",
                        max_digits=12,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="input price",
                    ),
                ),
                (
                    "output_price",
                    models.DecimalField(
                        decimal_places=4,
                        help_text="For a million tokens, reasoning included.",
                        max_digits=12,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="output price",
                    ),
                ),
                (
                    "effective_time",
                    models.DateTimeField(
                        default=django.utils.timezone.now,
                        help_text="In UTC. Calls already made keep their cost.",
                        verbose_name="valid from",
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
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
                "verbose_name": "price",
                "verbose_name_plural": "prices",
                "db_table": "agent_model_price",
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Quota",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "dimension",
                    models.CharField(
                        choices=[
                            ("TENANT", "The whole tenant"),
                            ("USER", "A user"),
                            ("AGENT", "An agent"),
                            ("WORKFLOW", "A workflow"),
                        ],
                        default="TENANT",
                        max_length=20,
                        verbose_name="applies to",
                    ),
                ),
                (
                    "target",
                    models.CharField(
                        blank=True,
                        help_text="The user's name, or the code of the agent or workflow. Empty for the whole tenant.",
                        max_length=200,
                        verbose_name="target",
                    ),
                ),
                (
                    "period",
                    models.CharField(
                        choices=[("DAY", "Day"), ("MONTH", "Month")],
                        default="MONTH",
                        help_text="A calendar day or month, in UTC.",
                        max_length=20,
                        verbose_name="period",
                    ),
                ),
                (
                    "token_limit",
                    models.PositiveBigIntegerField(blank=True, null=True, verbose_name="token limit"),
                ),
                (
                    "cost_limit",
                    models.DecimalField(
                        blank=True,
                        decimal_places=4,
                        help_text="Only calls to a model with a price count towards it.",
                        max_digits=15,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="cost limit",
                    ),
                ),
                (
                    "warn_ratio",
                    models.DecimalField(
                        blank=True,
                        decimal_places=2,
                        default=Decimal("0.8"),
                        help_text="0.8 warns once a period, at 80 percent of a limit. Empty never warns.",
                        max_digits=3,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="warning ratio",
                    ),
                ),
                ("enabled", models.BooleanField(default=True, verbose_name="enabled")),
                ("warned_period", models.DateField(editable=False, null=True)),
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
                "verbose_name": "quota",
                "verbose_name_plural": "quotas",
                "db_table": "agent_quota",
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "dimension",
                    models.CharField(
                        choices=[
                            ("TENANT", "The whole tenant"),
                            ("USER", "A user"),
                            ("AGENT", "An agent"),
                            ("WORKFLOW", "A workflow"),
                        ],
                        max_length=20,
                    ),
                ),
                ("target", models.CharField(max_length=200)),
                ("day", models.DateField()),
                ("tokens", models.PositiveBigIntegerField(default=0)),
                ("cost", models.DecimalField(decimal_places=10, default=Decimal("0"), max_digits=26)),
                ("unpriced_calls", models.PositiveBigIntegerField(default=0)),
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
            name="UsageLog",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("create_time", models.DateTimeField(default=django.utils.timezone.now, verbose_name="time")),
                ("user_id", models.BigIntegerField(verbose_name="user id")),
                ("username", models.CharField(max_length=150, verbose_name="user")),
                ("scene", models.CharField(max_length=50, verbose_name="scene")),
                ("agent_code", models.CharField(blank=True, max_length=200, verbose_name="agent")),
                ("workflow_code", models.CharField(blank=True, max_length=200, verbose_name="workflow")),
                ("execution_id", models.BigIntegerField(db_index=True, null=True, verbose_name="execution")),
                ("model_id", models.BigIntegerField(null=True, verbose_name="model id")),
                ("model_name", models.CharField(blank=True, max_length=200, verbose_name="model")),
                ("prompt_tokens", models.PositiveBigIntegerField(default=0, verbose_name="prompt tokens")),
                (
                    "completion_tokens",
                    models.PositiveBigIntegerField(default=0, verbose_name="completion tokens"),
                ),
                ("total_tokens", models.PositiveBigIntegerField(default=0, verbose_name="total tokens")),
                (
                    "source",
                    models.CharField(
                        blank=True,
                        choices=[("PROVIDER", "Counted by the provider"), ("ESTIMATED", "Estimated")],
                        max_length=20,
                        verbose_name="token source",
                    ),
                ),
                (
                    "cost",
                    models.DecimalField(
                        decimal_places=10, default=Decimal("0"), max_digits=26, null=True, verbose_name="cost"
                    ),
                ),
                ("latency_ms", models.PositiveIntegerField(verbose_name="latency (ms)")),
                (
                    "outcome",
                    models.CharField(
                        choices=[("SUCCESS", "Success"), ("FAILURE", "Failure"), ("CANCELLED", "Cancelled")],
                        max_length=20,
                        verbose_name="outcome",
                    ),
                ),
                ("error_code", models.CharField(blank=True, max_length=64, verbose_name="error")),
                ("input_text", models.TextField(blank=True, verbose_name="input")),
                ("text_time", models.DateTimeField(editable=False, null=True)),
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
                "verbose_name": "model call",
                "verbose_name_plural": "usage",
                "db_table": "agent_usage_log",
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.AddConstraint(
            model_name="languagemodel",
            constraint=models.UniqueConstraint(fields=("tenant", "name"), name="llm_model_unique_name"),
        ),
        migrations.AddConstraint(
            model_name="modelprice",
            constraint=models.UniqueConstraint(
                fields=("model", "effective_time"), name="agent_model_price_one_at_a_time"
            ),
        ),
        migrations.AddConstraint(
            model_name="quota",
            constraint=models.UniqueConstraint(
                fields=("tenant", "dimension", "target", "period"), name="agent_quota_one_a_period"
            ),
        ),
        migrations.AddConstraint(
            model_name="tally",
            constraint=models.UniqueConstraint(
                fields=("tenant", "dimension", "target", "day"), name="llm_tally_one_a_day"
            ),
        ),
        migrations.AddIndex(
            model_name="usagelog",
            index=models.Index(fields=["tenant", "create_time"], name="agent_usage_log_by_time"),
        ),
        migrations.AddIndex(
            model_name="usagelog",
            index=models.Index(fields=["tenant", "text_time"], name="agent_usage_log_with_text"),
        ),
    ]
