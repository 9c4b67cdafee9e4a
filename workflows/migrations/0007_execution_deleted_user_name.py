from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("workflows", "0006_execution_endings")]

    operations = [
        migrations.AddField(
            model_name="execution",
            name="deleted_user_name",
            field=models.CharField(blank=True, editable=False, max_length=150),
        ),
    ]
