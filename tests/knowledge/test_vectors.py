from agent_platform.llm.models import LanguageModel, UsageLog
from tests.knowledge.conftest import HANDBOOK, search, sources, statuses
from tests.support.knowledge import add_documents, ingest, knowledge_base
from tests.support.provider import outage
from tests.support.runs import meanwhile
from tests.support.servers import Hang
from tools.knowledge import bases, documents, progress


def by_meaning(text):
    kinds = [("hotel", "lodging"), ("laptop", "computer"), ("leave",)]
    return [3.0 * any(word in text.lower() for word in words) for words in kinds]


def counts(base):
    now = progress.of_base(bases.get(base.tenant_id, base.pk))
    return now.embedded, now.passages


def test_vectors_find_what_keywords_cannot_and_are_metered_as_their_user(
    owner, teammate, provider, embedding_model
):
    provider.vector = by_meaning
    base = knowledge_base(teammate, HANDBOOK, embedding_model=embedding_model)
    assert sources(owner, base, "lodging") == ["travel.md"]
    assert search(owner, base, "leave, doctor").results[0].heading == "Leave > Sickness"
    assert sources(owner, base, "portal") == ["travel.md"]
    assert sources(owner, base, "weather") == []
    log = UsageLog.rows.of(owner.tenant_id)
    assert set(log.values_list("scene", "username")) == {
        ("knowledge_ingestion", "teammate"),
        ("test", "owner"),
    }
    assert sum(log.values_list("total_tokens", flat=True)) == provider.total_tokens

    add_documents(owner, base, {"inns.md": "Any hotel will do."})
    documents.delete(base.documents.get(source="travel.md"))
    assert sources(owner, base, "lodging") == ["inns.md"]


def test_when_the_model_fails_keywords_serve_and_only_the_rest_is_embedded_later(
    owner, provider, embedding_model
):
    embedding_model.embedding_batch_size = 1
    embedding_model.save()
    provider.embed_reply(None, *outage())
    base = knowledge_base(owner, {"leave.md": HANDBOOK["leave.md"]}, embedding_model=embedding_model)
    document = base.documents.get()
    assert (document.status, counts(base)) == ("INCOMPLETE", (1, 2))
    assert "Try later" in document.error
    assert search(owner, base, "doctor").warnings[0].startswith("1 of 2 passages have no vector")

    provider.embed_reply(*outage())
    found = search(owner, base, "doctor")
    assert found.results[0].heading == "Leave > Sickness"
    assert found.warnings[0].startswith("Only keywords were searched")

    before = len(provider.embedded)
    documents.retry(owner.identity(), document)
    ingest()
    assert (statuses(base), counts(base)) == ({"leave.md": "READY"}, (2, 2))
    assert [len(batch) for batch in provider.embedded[before:]] == [1]


def test_editing_the_model_embeds_again_and_old_vectors_are_never_compared(owner, provider, embedding_model):
    provider.vector = by_meaning
    base = knowledge_base(owner, HANDBOOK, embedding_model=embedding_model)
    assert sources(owner, base, "lodging") == ["travel.md"]
    row = LanguageModel.rows.of(owner.tenant_id)

    row.update(name="renamed")
    assert counts(base) == (4, 4)
    # The new model means by its first number what the old one meant by its last.
    provider.vector = lambda text: by_meaning(text)[::-1]
    row.update(provider_model="vectors-2")
    found = search(owner, base, "lodging")
    assert (found.results, found.warnings[0][:6], counts(base)) == ([], "4 of 4", (0, 4))
    ingest()
    assert (sources(owner, base, "lodging"), counts(base)) == (["travel.md"], (4, 4))

    provider.vector = lambda text: [1.0, 0.0]
    assert search(owner, base, "lodging").warnings[0].startswith("4 of 4")
    row.update(base_url=provider.url + "2")
    assert counts(base) == (0, 4)
    ingest()
    assert set(statuses(base).values()) == {"INCOMPLETE"}
    base.embedding_model = None
    bases.save(base)
    ingest()
    assert (set(statuses(base).values()), search(owner, base, "hotel").warnings) == ({"READY"}, [])


def test_a_batch_that_was_under_way_when_the_model_changed_is_embedded_again(
    owner, provider, embedding_model
):
    provider.embed_reply(gate := Hang())

    def change():
        gate.wait()
        LanguageModel.rows.of(owner.tenant_id).update(provider_model="vectors-2")
        gate.release()

    with meanwhile(change):
        base = knowledge_base(owner, {"a.md": "Hotels"}, embedding_model=embedding_model)
    assert [request.json["model"] for request in provider.requests] == ["vectors-1", "vectors-2"]
    assert (statuses(base), counts(base)) == ({"a.md": "READY"}, (1, 1))
