import pytest
from django.db import OperationalError, connection

from tests.knowledge.conftest import HANDBOOK, sources, statuses
from tests.support.knowledge import add_documents, ingest, knowledge_base
from tests.support.runs import Crash, at_once, crash, meanwhile, once
from tests.support.servers import Hang
from tests.support.worker import eventually
from tools.knowledge import bases, documents, ingestion
from tools.knowledge.models import FilePart, Passage, Postings


def before(statement, action):
    """Acts when this thread is about to run such a statement."""

    def wrapper(execute, sql, *rest):
        if statement in sql.replace("`", "").replace('"', ""):
            action()
        return execute(sql, *rest)

    return connection.execute_wrapper(wrapper)


def queue(user, base, source, text):
    return documents.store(user.identity(), base, source, text.encode())


def test_the_sweep_finds_a_document_that_nobody_was_told_of(owner, request):
    base = knowledge_base(owner, {})
    queue(owner, base, "a.md", "Hotels")
    request.getfixturevalue("worker")
    eventually(lambda: statuses(base) == {"a.md": "READY"})


def test_after_a_crash_the_old_version_serves_until_the_new_one_is_whole(owner, later):
    base = knowledge_base(owner, {"a.md": "Hotels"})
    queue(owner, base, "a.md", "Trains")
    with before("INSERT INTO knowledge_passage", crash), pytest.raises(Crash):
        ingest()
    ingest()
    assert statuses(base) == {"a.md": "READING"}
    assert (sources(owner, base, "hotel"), sources(owner, base, "train")) == (["a.md"], [])
    later(seconds=31)
    ingest()
    assert (sources(owner, base, "hotel"), sources(owner, base, "train")) == ([], ["a.md"])


def test_indexing_that_loses_a_deadlock_with_another_base_is_repeated_at_once(owner):
    base = knowledge_base(owner, {"a.md": "Hotels"})
    queue(owner, base, "a.md", "Trains")

    def lose():
        raise OperationalError(1213, "Deadlock found when trying to get lock")

    with before("INSERT INTO knowledge_passage", once(lose)):
        ingestion.advance(base.documents.all())
    assert statuses(base) == {"a.md": "READY"}
    assert (sources(owner, base, "hotel"), sources(owner, base, "train")) == ([], ["a.md"])


def test_a_document_that_keeps_killing_its_worker_ends_unreadable_and_can_be_tried_again(owner, later):
    base = knowledge_base(owner, {})
    document = queue(owner, base, "a.md", "Hotels")
    for _attempt in range(ingestion.MAX_ATTEMPTS):
        with before("FROM knowledge_filepart", crash), pytest.raises(Crash):
            ingest()
        later(seconds=31)
    queue(owner, base, "b.md", "Trains")
    ingest()
    assert statuses(base) == {"a.md": "UNREADABLE", "b.md": "READY"}
    assert "stopped 3 times" in base.documents.get(pk=document.pk).error
    documents.retry(owner.identity(), document)
    ingest()
    assert sources(owner, base, "hotel") == ["a.md"]


def test_a_full_disk_uses_up_none_of_a_documents_attempts(owner, later):
    base = knowledge_base(owner, {})
    queue(owner, base, "a.md", "Hotels")

    def refuse():
        raise OperationalError("database or disk is full")

    for _attempt in range(ingestion.MAX_ATTEMPTS):
        with before("INSERT INTO knowledge_passage", refuse):
            ingest()
        assert statuses(base) == {"a.md": "READING"}
        later(seconds=31)
    ingest()
    assert statuses(base) == {"a.md": "READY"}


def test_an_unreadable_version_keeps_the_earlier_one_and_says_so(owner):
    base = knowledge_base(owner, {"a.md": "Hotels"})
    add_documents(owner, base, {"a.md": b"\xff", "b.md": "Trains"})
    assert statuses(base) == {"a.md": "UNREADABLE", "b.md": "READY"}
    assert base.documents.get(source="a.md").error.endswith("Its earlier version is still searched.")
    assert sources(owner, base, "hotel") == ["a.md"]


def test_a_worker_whose_document_was_replaced_or_deleted_commits_nothing(owner):
    base = knowledge_base(owner, {})

    def while_reading(action):
        def elsewhere():
            with meanwhile(action):
                pass

        with before("FROM knowledge_filepart", once(elsewhere)):
            assert ingestion.advance(base.documents.all())

    queue(owner, base, "a.md", "Hotels")
    while_reading(lambda: queue(owner, base, "a.md", "Trains"))
    assert (statuses(base), base.passages.count()) == ({"a.md": "QUEUED"}, 0)
    while_reading(lambda: bases.delete(base))
    assert not any(model.rows.of(owner.tenant_id).exists() for model in (FilePart, Passage, Postings))


def test_a_search_during_a_replacement_gives_one_of_the_versions(owner):
    base = knowledge_base(owner, {"a.md": "Hotels"})

    def replace():
        with meanwhile(lambda: add_documents(owner, base, {"a.md": "Hotels and trains"})):
            pass

    with before("FROM knowledge_passage", once(replace)):
        assert sources(owner, base, "hotel") == ["a.md"]


def test_a_slow_model_keeps_its_lease(owner, provider, embedding_model, settings):
    settings.AGENT_LEASE_SECONDS = 0.3
    base = knowledge_base(owner, {}, embedding_model=embedding_model)
    queue(owner, base, "a.md", "Hotels")
    provider.embed_reply(gate := Hang())
    with meanwhile(ingest):
        gate.wait()
        first = base.documents.get().due_at
        eventually(lambda: base.documents.get().due_at > first)
        gate.release()
    assert statuses(base) == {"a.md": "READY"}


def test_workers_side_by_side_embed_each_passage_once(owner, provider, embedding_model):
    base = knowledge_base(owner, {}, embedding_model=embedding_model)
    for source, text in HANDBOOK.items():
        queue(owner, base, source, text)
    at_once(*[lambda: ingestion.finish(base.documents.all())] * 3)
    assert (base.passages.count(), sum(map(len, provider.embedded))) == (4, 4)
    assert sources(owner, base, "stolen laptop")[0] == "laptops.txt"


def test_a_file_larger_than_a_packet_is_kept_whole(owner):
    content = bytes(range(256)) * 70_000
    document = documents.store(owner.identity(), knowledge_base(owner, {}), "a.pdf", content)
    assert b"".join(part.content for part in document.parts.order_by("position")) == content
