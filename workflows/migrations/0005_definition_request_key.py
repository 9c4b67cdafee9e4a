from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("workflows", "0004_reassignments"),
    ]

    operations = [
        migrations.AddField(
            model_name="definition",
            name="request_key",
            field=models.CharField(editable=False, max_length=64, null=True, unique=True),
        ),
    ]
