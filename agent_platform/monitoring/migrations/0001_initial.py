from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Process",
            fields=[
                ("key", models.UUIDField(primary_key=True, serialize=False)),
                ("seen_at", models.DateTimeField()),
                ("dispatched_at", models.DateTimeField(null=True)),
                ("swept_at", models.DateTimeField(null=True)),
                ("triggered_at", models.DateTimeField(null=True)),
                ("threads", models.PositiveIntegerField(default=0)),
                ("busy_threads", models.PositiveIntegerField(default=0)),
            ],
        ),
    ]
