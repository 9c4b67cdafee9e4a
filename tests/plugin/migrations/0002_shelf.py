import django.db.models.deletion
import django.db.models.manager
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("plugin", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="Shelf",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(max_length=63)),
                ("description", models.TextField(blank=True)),
                ("aisle", models.CharField(default="A", max_length=20)),
                ("is_open", models.BooleanField(default=True)),
                ("stock", models.IntegerField(default=0)),
                ("secret_name", models.CharField(blank=True, max_length=200)),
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
            options={"verbose_name_plural": "shelves"},
            managers=[("_unscoped", django.db.models.manager.Manager())],
        ),
    ]
