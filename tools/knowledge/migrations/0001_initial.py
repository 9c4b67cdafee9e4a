import django.db.models.deletion
import django.db.models.manager
from django.db import migrations, models

import agent_platform.db.fields
import agent_platform.tenancy.fields
import tools.knowledge.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("llm", "0001_initial"),
        ("tenancy", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Document",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "source",
                    agent_platform.tenancy.fields.ExactCharField(max_length=500, verbose_name="source"),
                ),
                ("title", models.CharField(max_length=500, verbose_name="title")),
                ("size", models.PositiveBigIntegerField(verbose_name="size")),
                ("digest", models.CharField(max_length=64)),
                ("synced", models.BooleanField(default=False, verbose_name="from a folder")),
                ("user_id", models.BigIntegerField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("QUEUED", "Waiting to be read"),
                            ("READING", "Being read"),
                            ("EMBEDDING", "Being embedded"),
                            ("READY", "Ready"),
                            ("INCOMPLETE", "Passages still to embed"),
                            ("UNREADABLE", "Unreadable"),
                        ],
                        default="QUEUED",
                        max_length=20,
                        verbose_name="status",
                    ),
                ),
                ("error", models.TextField(blank=True, verbose_name="problem")),
                ("warning", models.TextField(blank=True, verbose_name="warning")),
                ("update_time", models.DateTimeField(verbose_name="uploaded")),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
                ("lease", models.CharField(blank=True, max_length=32)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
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
                "verbose_name": "document",
                "verbose_name_plural": "documents",
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="FilePart",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("content", models.BinaryField()),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="parts",
                        to="knowledge.document",
                    ),
                ),
            ],
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="KnowledgeBase",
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
                ("description", models.TextField(blank=True, max_length=2000, verbose_name="description")),
                (
                    "base_url",
                    models.CharField(
                        blank=True,
                        help_text="Where the documents are published. A result links to its source under this address.",
                        max_length=500,
                        validators=[tools.knowledge.models.validate_base_url],
                        verbose_name="base URL",
                    ),
                ),
                ("built_in", models.BooleanField(default=False, editable=False, verbose_name="built in")),
                ("queued_space", models.CharField(blank=True, editable=False, max_length=32)),
                ("create_time", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                (
                    "embedding_model",
                    models.ForeignKey(
                        blank=True,
                        help_text="Also finds passages by their meaning. Without one, they are found by keywords.",
                        limit_choices_to={"kind": "embedding"},
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="llm.languagemodel",
                        verbose_name="embedding model",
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
                "verbose_name": "knowledge base",
                "verbose_name_plural": "knowledge bases",
                "ordering": ["name"],
            },
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.AddField(
            model_name="document",
            name="base",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="documents",
                to="knowledge.knowledgebase",
                verbose_name="knowledge base",
            ),
        ),
        migrations.CreateModel(
            name="Block",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("slots_used", models.PositiveIntegerField(default=0)),
                ("passage_count", models.PositiveIntegerField(default=0)),
                ("term_count", models.PositiveIntegerField(default=0)),
                ("stamp", models.CharField(blank=True, max_length=32)),
                (
                    "base",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="blocks",
                        to="knowledge.knowledgebase",
                    ),
                ),
            ],
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Passage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slot", models.PositiveBigIntegerField()),
                ("space", models.CharField(blank=True, max_length=32)),
                ("headings", agent_platform.db.fields.JSONTextField()),
                ("text", models.TextField()),
                ("vector", models.BinaryField(null=True)),
                (
                    "base",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="passages",
                        to="knowledge.knowledgebase",
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="passages",
                        to="knowledge.document",
                    ),
                ),
            ],
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.CreateModel(
            name="Postings",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("bucket", models.PositiveSmallIntegerField()),
                ("entries", models.BinaryField()),
                (
                    "block",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="postings",
                        to="knowledge.block",
                    ),
                ),
            ],
            managers=[
                ("_unscoped", django.db.models.manager.Manager()),
            ],
        ),
        migrations.AddConstraint(
            model_name="knowledgebase",
            constraint=models.UniqueConstraint(fields=("tenant", "name"), name="knowledge_base_unique_name"),
        ),
        migrations.AddConstraint(
            model_name="document",
            constraint=models.UniqueConstraint(
                fields=("base", "source"), name="knowledge_document_unique_source"
            ),
        ),
        migrations.AddConstraint(
            model_name="block",
            constraint=models.UniqueConstraint(
                fields=("base", "number"), name="knowledge_block_unique_number"
            ),
        ),
        migrations.AddIndex(
            model_name="passage",
            index=models.Index(fields=["document", "space"], name="knowledge_passage_by_space"),
        ),
        migrations.AddConstraint(
            model_name="passage",
            constraint=models.UniqueConstraint(fields=("base", "slot"), name="knowledge_passage_unique_slot"),
        ),
        migrations.AddConstraint(
            model_name="postings",
            constraint=models.UniqueConstraint(
                fields=("block", "bucket"), name="knowledge_postings_unique_bucket"
            ),
        ),
    ]
