from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tenancy", "0005_archived_log_entries"),
        ("workflows", "0010_concurrency"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="execution",
            name="agent_execution_by_time",
        ),
        migrations.AddIndex(
            model_name="execution",
            index=models.Index(fields=["tenant", "begin_time", "user"], name="agent_execution_began"),
        ),
        migrations.AddIndex(
            model_name="execution",
            index=models.Index(
                fields=["tenant", "status", "begin_time", "workflow_code"], name="agent_execution_by_day"
            ),
        ),
    ]
