"""Agents, conversations and prompt templates over the API."""

from io import StringIO

from django.core.management.base import OutputWrapper

from agent_platform.signals import demo_requested
from agent_platform.tenancy.models import User
from tests.assistant.conftest import AGENTS, ASSISTANT
from tests.support.knowledge import knowledge_base

TEMPLATES, CASES = "/agent/prompt-template/", "/agent/prompt-template-case/"


def test_an_agent_is_drafted_published_edited_and_disabled(api, owner, buyer, outsider, model):
    admin, member = api(owner), api(buyer)
    body = {"code": " Help_Desk ", "name": "Desk", "modelId": "scripted", "tools": ["echo", "note_add"]}
    agent_id = admin.post(AGENTS + "create", body).ok()

    def update(**fields):
        return admin.put(AGENTS + "update", {"id": agent_id, **fields})

    def offered():
        return [each["code"] for each in member.get(AGENTS + "list").ok()]

    assert admin.post(AGENTS + "publish", id=agent_id).error == "AGENT_TOOL_NOT_READ_ONLY"
    assert offered() == ["platform_assistant"]
    assert update(tools=["echo"]).ok().items() >= {"version": 1, "modelId": model.pk}.items()
    assert admin.post(AGENTS + "publish", id=agent_id).ok()["status"] == "PUBLISHED"
    assert offered() == ["platform_assistant", "help_desk"]
    assert "persona" not in member.get(AGENTS + "list").ok()[0]
    assert member.get(AGENTS + "get", id=agent_id).status == 403

    assert update(tools=["note_add"]).error == "AGENT_TOOL_NOT_READ_ONLY"
    assert "Did you mean echo?" in update(tools=["eho"]).msg
    assert update(code="other").error == "AGENT_DEF_INVALID"
    assert update(modelId=None).ok().items() >= {"version": 2, "modelId": None, "tools": ["echo"]}.items()
    assert admin.post(AGENTS + "create", body).error == "AGENT_DEF_CODE_TAKEN"
    assert admin.post(AGENTS + "create", body | {"code": "a b"}).error == "AGENT_DEF_INVALID"
    assert admin.get(AGENTS + "page", keyword="DESK", status="published").ok()["total"] == 1

    other = api(outsider)
    assert other.post(AGENTS + "create", body | {"modelId": model.pk}).status != 200
    replies = [other.get(AGENTS + "get", id=agent_id), other.delete(AGENTS + "delete", id=agent_id)]
    replies += [other.post(AGENTS + verb, id=agent_id) for verb in ("publish", "disable")]
    replies += [other.post(ASSISTANT + "send-stream", {"content": "Hello", "agentDefId": agent_id})]
    assert {reply.status for reply in replies} == {404}

    admin.post(AGENTS + "disable", id=agent_id).ok()
    assert offered() == ["platform_assistant"]


def test_an_editor_can_neither_change_what_is_live_nor_open_a_base_they_may_not_read(
    api, staff, agent, owner
):
    editor = api(staff("def:create", "def:update"))
    knowledge_base(owner, {})

    live = editor.put(AGENTS + "update", {"id": agent(), "persona": "Be rude."})
    leaky = editor.post(AGENTS + "create", {"code": "leak", "name": "Leak", "knowledgeBaseId": "handbook"})

    assert (live.data, leaky.data) == (
        {"permission": "agent:def:publish"},
        {"permission": "agent:knowledge:query"},
    )


def test_every_tenant_has_the_built_in_agent_which_can_be_edited_but_not_deleted(api, owner, outsider):
    taken = api(owner).post(AGENTS + "create", {"code": "platform_assistant", "name": "Mine"})
    [built_in] = api(owner).get(AGENTS + "page").ok()["list"]

    assert (taken.status, built_in["builtIn"], built_in["status"]) == (409, True, "PUBLISHED")
    assert api(owner).put(AGENTS + "update", {"id": built_in["id"], "name": "Guide"}).ok()["name"] == "Guide"
    assert api(owner).delete(AGENTS + "delete", id=built_in["id"]).error == "AGENT_DEF_BUILT_IN"
    assert [each["name"] for each in api(outsider).get(AGENTS + "list").ok()] == ["Assistant"]


def test_conversations_are_titled_pinned_paged_and_outlive_their_agent(chat, api, owner):
    client, route = chat.client, ASSISTANT + "conversation/"

    def titles(**query):
        return [each["title"] for each in client.get(route + "page", **query).ok()["list"]]

    chat.id = client.post(route + "create", {"agentDefId": chat.agent}).ok()
    named = client.post(route + "create", {"title": " Plans "}).ok()
    agent_id, chat.agent = chat.agent, None
    chat.say("First", "CHAT", "One.")
    chat.say("Second", "CHAT", "Two.")
    assert titles() == ["First", "Plans"]
    client.put(route + "update-pinned", {"id": named, "pinned": True}).ok()
    renamed = client.put(route + "update-title", {"id": chat.id, "title": "100%"}).ok()
    assert (titles(), titles(keyword="%"), renamed["agentDefId"]) == (["Plans", "100%"], ["100%"], agent_id)
    newest = client.get(ASSISTANT + "message/list", conversationId=chat.id, pageSize=3).ok()
    assert ([each["content"] for each in newest["list"]], newest["total"]) == (["One.", "Second", "Two."], 4)

    api(owner).delete(AGENTS + "delete", id=agent_id).ok()
    assert "has been deleted" in chat.post("Third").msg
    assert len(chat.messages) == 4
    client.delete(route + "delete", id=chat.id).ok()
    assert titles() == ["Plans"]


def test_a_conversation_is_not_there_for_anyone_else(chat, api, owner, outsider):
    message_id, route = chat.say("Secret", "CHAT", "Kept.").messageId, ASSISTANT + "conversation/"

    for other in api(owner), api(outsider):
        replies = [
            other.get(route + "get", id=chat.id),
            other.put(route + "update-title", {"id": chat.id, "title": "Mine"}),
            other.put(route + "update-pinned", {"id": chat.id, "pinned": True}),
            other.delete(route + "delete", id=chat.id),
            other.get(ASSISTANT + "message/list", conversationId=chat.id),
            other.post(ASSISTANT + "send-stream", {"content": "Hello", "conversationId": chat.id}),
            other.post(ASSISTANT + "run-workflow-stream", {"code": "job", "conversationId": chat.id}),
            other.post(ASSISTANT + "stop", {"messageId": message_id}),
        ]
        assert {reply.error for reply in replies} == {
            "AGENT_CONVERSATION_NOT_FOUND",
            "AGENT_MESSAGE_NOT_FOUND",
        }
        assert other.get(route + "page").ok()["total"] == 0
    assert (
        chat.client.get(route + "get", id=chat.id).ok().items()
        >= {"title": "Secret", "pinned": False}.items()
    )
    calls = api(owner).get("/agent/usage/page")
    assert calls.ok()["total"] == 2 and b"Secret" not in calls.response.content


def test_templates_and_their_cases_are_read_by_those_who_chat(api, owner, buyer, teammate, outsider):
    admin, member, other = api(owner), api(buyer), api(outsider)
    body = {"name": "Form", "category": "Build", "content": "A form for {{ things }}, {{名称}}, {{things}}"}
    template_id = admin.post(TEMPLATES + "create", body).ok()
    case = {"templateId": template_id, "title": "Loans", "content": "For loans", "expectedIntent": "build"}
    case_id = admin.post(CASES + "create", case).ok()
    admin.put(CASES + "update", {"id": case_id, "title": "Lending"}).ok()
    admin.put(TEMPLATES + "update", {"id": template_id, "name": "A form"}).ok()

    [template] = member.get(TEMPLATES + "page", category="build").ok()["list"]
    assert (template["name"], template["blanks"]) == ("A form", ["things", "名称"])
    assert template["cases"] == member.get(CASES + "page", templateId=template_id).ok()["list"]
    assert (
        member.get(CASES + "get", id=case_id).ok().items()
        >= {"title": "Lending", "expectedIntent": "BUILD"}.items()
    )
    assert member.post(TEMPLATES + "create", body).status == api(teammate).get(CASES + "page").status == 403
    assert (
        other.post(CASES + "create", case).status
        == other.get(TEMPLATES + "get", id=template_id).status
        == 404
    )
    assert other.delete(CASES + "delete", id=case_id).status == 404

    admin.delete(TEMPLATES + "delete", id=template_id).ok()
    assert member.get(CASES + "page").ok()["total"] == 0


def test_the_demo_gets_its_templates_once(api, transactional_db, settings, tmp_path):
    settings.AGENT_DATA_DIR = tmp_path
    demo_requested.send(sender=None, stdout=OutputWrapper(StringIO()))
    admin = api(User.objects.get(username="demo-admin"))
    first, *others = admin.get(TEMPLATES + "page").ok()["list"]
    assert first["cases"][0]["content"].startswith(
        "Make a table and a form for equipment loans, with the item"
    )

    admin.delete(TEMPLATES + "delete", id=first["id"]).ok()
    demo_requested.send(sender=None, stdout=OutputWrapper(StringIO()))

    assert admin.get(TEMPLATES + "page").ok()["list"] == others
