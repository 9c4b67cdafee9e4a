from django.core.files.uploadedfile import SimpleUploadedFile

from tests.knowledge.conftest import HANDBOOK, sources, statuses
from tests.support.knowledge import ingest, knowledge_base
from tools.knowledge import bases

BASES, DOCUMENTS = "/admin/knowledge/knowledgebase/", "/admin/knowledge/document/"


def test_a_base_is_added_filled_watched_and_tried(client, owner, embedding_model):
    client.force_login(owner)
    added = client.post(BASES + "add/", {"name": "handbook", "embedding_model": embedding_model.pk})
    base = bases.find(owner.tenant_id, "handbook")
    assert added.url == f"{BASES}{base.pk}/upload/"
    assert "already a knowledge base" in client.post(BASES + "add/", {"name": "Handbook"}).text
    assert "Choose at least one file" in client.post(added.url).text

    files = [
        SimpleUploadedFile("a.md", b"# <b>Hotels</b>\n<script>x</script>"),
        SimpleUploadedFile("b.md", b""),
    ]
    listed = client.post(added.url, {"documents": files}).url
    assert client.get(listed).text.count("data-in-progress") == 2
    ingest()
    page = client.get(listed).text
    assert "data-in-progress" not in page
    assert "1 of 1 embedded" in page
    assert "It holds no text" in page
    assert "2 documents, 1 passage, 1 embedded, 1 unreadable" in client.get(BASES).text

    page = client.post(f"{BASES}{base.pk}/try_query/", {"query": "hotel", "threshold": 0.2}).text
    assert "&lt;b&gt;Hotels&lt;/b&gt;" in page
    assert "&lt;script&gt;x" in page
    model_page = f"/admin/llm/languagemodel/{embedding_model.pk}/delete/"
    assert "cannot be deleted while in use" in client.post(model_page, {"post": "yes"}).text


def test_documents_and_bases_are_tried_again_and_deleted_by_their_own_tenant_alone(client, owner, outsider):
    base = knowledge_base(owner, HANDBOOK)
    ids = dict(base.documents.values_list("source", "pk"))
    client.force_login(outsider)
    pages = [f"{BASES}{base.pk}/{page}/" for page in ("change", "upload", "try_query", "delete")]
    pages.append(f"{DOCUMENTS}{ids['leave.md']}/change/")
    assert {client.get(page).status_code for page in pages} == {404}
    assert "handbook" not in client.get(DOCUMENTS).text

    client.force_login(owner)
    assert {client.get(page).status_code for page in pages} == {200}
    client.post(DOCUMENTS, {"action": "retry", "_selected_action": ids["leave.md"]})
    client.post(DOCUMENTS, {"action": "delete_selected", "_selected_action": ids["travel.md"], "post": "yes"})
    client.post(f"{DOCUMENTS}{ids['laptops.txt']}/delete/", {"post": "yes"})
    assert (statuses(base), sources(owner, base, "hotel laptop")) == ({"leave.md": "QUEUED"}, [])
    client.post(f"{BASES}{base.pk}/delete/", {"post": "yes"})
    assert not bases.of(owner.tenant_id).exists()
