"""Queues the documents whose text or index terms differ from those of release 0.1.0.

Their passages are searched until a worker has read the stored file again.
"""

import re
from typing import Any

from django.db import migrations
from django.utils import timezone

# Radicals, the forms of 户, raised and lowered digits, fractions, and invisible joiners.
CHANGED_TERMS = re.compile("[\u2e80-\u2fd5戶戸¹²³\u2070-\u2089¼-¾\u2150-\u215e\u2060\ufeff]")


def queue(apps: Any, schema_editor: Any) -> None:
    documents = apps.get_model("knowledge", "Document")._base_manager
    passages = apps.get_model("knowledge", "Passage")._base_manager
    due = {"status": "QUEUED", "error": "", "due_at": timezone.now(), "lease": "", "attempts": 0}
    for pk, source, title in list(documents.values_list("pk", "source", "title")):
        texts = passages.filter(document=pk).values_list("headings", "text")
        if source.lower().endswith((".pdf", ".docx")) or any(
            CHANGED_TERMS.search("".join([title, *headings, text])) for headings, text in texts
        ):
            documents.filter(pk=pk).update(**due)


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0001_initial")]
    operations = [migrations.RunPython(queue, migrations.RunPython.noop)]
