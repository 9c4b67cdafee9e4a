from django.core.files.uploadedfile import SimpleUploadedFile

from tests.knowledge.conftest import HANDBOOK
from tests.support.clients import Answer
from tests.support.knowledge import knowledge_base
from tests.support.worker import eventually
from tools.knowledge.bases import MANUAL

API = "/agent/knowledge/"


def upload(client, base_id, *files):
    sent = [SimpleUploadedFile(name, content) for name, content in files]
    return Answer(client.client.post(f"{API}upload?id={base_id}", {"file": sent}))


def test_a_base_is_made_filled_on_a_worker_searched_and_deleted(api, owner, embedding_model, worker):
    client = api(owner)
    base_id = client.post(API + "create", {"name": " Handbook ", "embeddingModelId": "vectors"}).ok()
    queued = upload(
        client, base_id, ("../../travel.md", HANDBOOK["travel.md"].encode()), ("x.doc", b"x")
    ).ok()
    assert [each["source"] for each in queued] == ["travel.md", "x.doc"]
    eventually(lambda: not client.get(API + "status", id=base_id).ok()["inProgress"])
    assert client.get(API + "status", id=base_id).ok() == {
        "documents": 2,
        "inProgress": 0,
        "incomplete": 0,
        "unreadable": 1,
        "passages": 1,
        "embedded": 1,
    }
    [travel] = client.get(API + "document/page", baseId=base_id, status="READY").ok()["list"]
    assert (travel["title"], travel["passageCount"], travel["embeddedCount"]) == ("Travel", 1, 1)

    edited = client.put(API + "update", {"id": base_id, "baseUrl": "https://example.com/"}).ok()
    assert (edited["name"], edited["embeddingModelId"]) == ("Handbook", embedding_model.pk)
    found = client.post(API + "search", {"id": "handbook", "query": "hotels"}).ok()
    assert (found["total"], found["list"][0]["url"]) == (1, "https://example.com/travel.md")
    client.put(API + "update", {"id": base_id, "embeddingModelId": None}).ok()
    assert client.get(API + "get", id=base_id).ok()["embeddingModelId"] is None

    client.delete(API + "document/delete", id=travel["id"]).ok()
    assert client.post(API + "search", {"id": base_id, "query": "hotels"}).ok()["list"] == []
    client.delete(API + "delete", id=base_id).ok()
    assert client.get(API + "page").ok() == {"list": [], "total": 0}


def test_bad_requests_are_refused_with_their_cause_and_store_nothing(api, owner, model, settings):
    client, base = api(owner), knowledge_base(owner, {})
    settings.AGENT_MAX_UPLOAD_BYTES = 10
    answers = [
        client.post(API + "create", {"name": "HANDBOOK"}),
        client.post(API + "create", {"name": " "}),
        client.post(API + "create", {"name": "n" * 201}),
        client.post(API + "create", {"name": "n", "baseUrl": "https://example.com/?page="}),
        client.post(API + "create", {"name": "n", "embeddingModelId": model.pk}),
        client.post(API + "search", {"id": 10**30, "query": "q"}),
        client.post(API + "search", {"id": base.pk, "query": ""}),
        client.post(API + "upload", {"file": "a.md"}, id=base.pk),
        upload(client, base.pk, ("a.md", b"one"), ("a.md", b"two")),
        upload(client, base.pk, ("a.md", b"one"), ("b.md", b"x" * 11)),
    ]
    assert [(answer.status, answer.error) for answer in answers] == [
        (409, "KNOWLEDGE_BASE_NAME_TAKEN"),
        *[(400, "KNOWLEDGE_BASE_INVALID")] * 3,
        (409, "MODEL_NOT_CONFIGURED"),
        (404, "KNOWLEDGE_BASE_NOT_FOUND"),
        (400, "KNOWLEDGE_QUERY_EMPTY"),
        (400, "KNOWLEDGE_FILE_MISSING"),
        (400, "KNOWLEDGE_SOURCE_INVALID"),
        (413, "LIMIT_EXCEEDED"),
    ]
    assert (client.get(API + "page").ok()["total"], base.documents.count()) == (1, 0)
    broken = client.client.generic("POST", f"{API}upload?id={base.pk}", b"x", "multipart/form-data")
    assert broken.status_code == 400


def test_every_route_needs_its_permission_and_hides_other_tenants_rows(api, owner, teammate, outsider):
    base = knowledge_base(owner, HANDBOOK)
    document = base.documents.first()
    for user, status in (teammate, 403), (outsider, 404):
        client = api(user)
        answers = [
            client.get(API + "get", id=base.pk),
            client.get(API + "status", id=base.pk),
            client.get(API + "document/page", baseId=base.pk),
            client.put(API + "update", {"id": base.pk, "name": "mine"}),
            client.post(API + "search", {"id": base.pk, "query": "hotel"}),
            upload(client, base.pk, ("a.md", b"one")),
            client.post(API + "document/retry", id=document.pk),
            client.delete(API + "document/delete", id=document.pk),
            client.delete(API + "delete", id=base.pk),
        ]
        assert {answer.status for answer in answers} == {status}
    assert api(outsider).get(API + "page").ok()["total"] == 0

    schema = api(owner).get("/agent/schema").envelope
    assert "multipart/form-data" in schema["paths"][API + "upload"]["post"]["requestBody"]["content"]


def test_the_base_that_is_open_to_all_keeps_its_name(api, owner):
    base = knowledge_base(owner, {}, name=MANUAL, built_in=True)
    assert (
        api(owner).put(API + "update", {"id": base.pk, "name": "Salaries"}).error == "KNOWLEDGE_BASE_INVALID"
    )
    assert api(owner).put(API + "update", {"id": base.pk, "description": "Help"}).ok()["name"] == MANUAL
