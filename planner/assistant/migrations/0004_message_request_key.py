from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("assistant", "0003_agent_hosts"),
    ]

    operations = [
        migrations.AddField(
            model_name="message",
            name="request_key",
            field=models.CharField(blank=True, max_length=64, null=True, unique=True),
        ),
    ]
