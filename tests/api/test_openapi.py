import json
import re

import jsonschema
import pytest
from drf_spectacular.validation import validate_schema

from agent_platform.tenancy.models import Role


@pytest.fixture
def document(api, teammate):
    return api(teammate).get("/agent/schema").envelope


def check(document, content, value):
    schema = content["content"]["application/json"]["schema"]
    jsonschema.validate(value, {**schema, "components": document["components"]})


def test_the_document_is_valid_openapi_with_both_ways_to_authenticate(document):
    validate_schema(document)
    assert set(document["components"]["securitySchemes"]) == {"token", "session"}


def test_real_replies_and_failures_match_what_the_document_says(document, api, owner):
    Role(tenant=owner.tenant, name="Clerk").save()
    responses = document["paths"]["/agent/sample/page"]["get"]["responses"]
    check(document, responses["200"], api(owner).get("/agent/sample/page").envelope)
    check(document, responses["default"], api(owner).get("/agent/sample/page", pageNo=0).envelope)
    with pytest.raises(jsonschema.ValidationError):
        check(document, responses["200"], {"code": 0, "msg": "", "data": {"list": [{"id": 1}], "total": 1}})


def test_parameters_permissions_and_streams_are_described(document):
    paths = document["paths"]
    parameters = paths["/agent/sample/delete-list"]["delete"]["parameters"]
    assert {item["name"]: item["required"] for item in parameters} == {"ids": True, "dryRun": False}
    assert "agent:role:query" in paths["/agent/sample/get"]["get"]["description"]
    assert list(paths["/agent/sample/stream"]["get"]["responses"]["200"]["content"]) == ["text/event-stream"]


def test_a_stream_is_described_by_the_envelope_of_its_events(document):
    stream = document["paths"]["/agent/workflow/run-stream"]["post"]["responses"]["200"]["content"]
    events = stream["text/event-stream"]["schema"]["properties"]["data"]["anyOf"]
    assert {"$ref": "#/components/schemas/NodeEvent"} in events


def test_what_the_designer_and_the_pages_are_given_matches_the_document(document, api, client, owner):
    for route in "node-io-contract", "name-catalog", "time-zones":
        path = f"/agent/workflow-def/{route}"
        check(document, document["paths"][path]["get"]["responses"]["200"], api(owner).get(path).envelope)
    client.force_login(owner)
    for page, name in ("/chat/", "ChatPageProps"), ("/runs/", "RunsPageProps"):
        schema = {"$ref": f"#/components/schemas/{name}", "components": document["components"]}
        jsonschema.validate(json.loads(client.get(page).context["props"]), schema)


def test_bodies_of_the_same_name_are_kept_apart(document):
    echo = document["paths"]["/agent/sample/echo"]
    check(document, echo["post"]["requestBody"], {"ownerId": 1})
    check(document, echo["put"]["requestBody"], {"other": 1})
    with pytest.raises(jsonschema.ValidationError):
        check(document, echo["put"]["requestBody"], {"ownerId": 1})


def test_the_document_and_its_page_need_credentials(api, db):
    assert api(None).get("/agent/schema").error == "NOT_AUTHENTICATED"
    assert api(None).get("/agent/docs").error == "NOT_AUTHENTICATED"
    assert api(None, {"Accept": "text/html"}).get("/agent/docs").response.url == "/login/?next=/agent/docs"


@pytest.mark.parametrize("page", ["/agent/docs", "/login/", "/admin/"])
def test_a_page_loads_only_files_that_this_server_has(client, owner, page):
    client.force_login(owner)
    files = re.findall(r'<(?:script|link)[^>]* (?:src|href)="([^"]+)"', client.get(page).text)
    assert files
    for url in files:
        assert url.startswith("/static/")
        assert client.get(url).status_code == 200
