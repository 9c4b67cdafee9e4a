from django.db import migrations

import agent_platform.db.fields


class Migration(migrations.Migration):
    dependencies = [
        ("assistant", "0002_erase_deleted_texts"),
    ]

    operations = [
        migrations.AddField(
            model_name="agent",
            name="hosts",
            field=agent_platform.db.fields.JSONTextField(blank=True, default=list, verbose_name="hosts"),
        ),
    ]
