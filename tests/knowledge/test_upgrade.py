from importlib import import_module
from unittest.mock import patch

from django.db import connection
from django.db.migrations.loader import MigrationLoader

from tests.knowledge.conftest import pdf, sources, statuses
from tests.support.knowledge import knowledge_base
from tools.knowledge import ingestion, reading, terms
from tools.knowledge.formats import Text


def test_documents_of_the_first_release_are_searched_until_they_have_been_read_again(owner):
    files = {"Rules.PDF": pdf("Hotel reim-bursement"), "gate.txt": "部⻔", "plain.md": "Trains"}
    with (
        patch.dict(
            reading.READERS, {".pdf": lambda content: Text("", [(["Page 1"], "Hotel reim bursement")])}
        ),
        patch.object(terms, "without_radicals", str),
    ):
        base = knowledge_base(owner, files)
    released = MigrationLoader(connection).project_state(("knowledge", "0001_initial")).apps

    import_module("tools.knowledge.migrations.0002_read_again").queue(released, None)

    def found():
        return [sources(owner, base, query) for query in ("hotel", "reimbursement", "部门")]

    assert statuses(base) == {"Rules.PDF": "QUEUED", "gate.txt": "QUEUED", "plain.md": "READY"}
    assert found() == [["Rules.PDF"], [], []]
    ingestion.finish(base.documents.all())
    assert found() == [["Rules.PDF"], ["Rules.PDF"], ["gate.txt"]]
