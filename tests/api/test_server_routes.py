from asgiref.sync import async_to_sync

ICON = "/static/agent_platform/icon.svg"


def test_healthz_answers_without_credentials(client, db):
    assert client.get("/healthz").json() == {"code": 0, "data": "ok", "msg": ""}


def test_a_static_file_is_served_under_asgi_and_revalidated(async_client, db):
    get = async_to_sync(async_client.get)
    response = get(ICON)
    assert (response["Content-Type"], response.content[:4]) == ("image/svg+xml", b"<svg")
    assert get(ICON, headers={"If-None-Match": response["ETag"]}).status_code == 304


def test_only_static_files_are_served(client, db):
    assert client.get("/static/missing.css").status_code == 404
    assert client.get("/static/../settings.py").status_code == 404
