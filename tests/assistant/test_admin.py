from django.contrib.admin.models import LogEntry

from planner.assistant.models import Agent, Conversation, PromptCase, PromptTemplate

ADMIN = "/admin/assistant/"


def test_the_admin_shows_who_chatted_and_nothing_of_what_was_said(chat, browser, owner, outsider):
    heard = chat.say("Xyzzy asked", "CHAT", "Xyzzy answered")
    admin, conversation, message = browser(owner), f"conversation/{chat.id}/", f"message/{heard.messageId}/"
    pages = ["conversation/", "message/", conversation + "delete/"]
    pages += [row + view for row in (conversation, message) for view in ("change/", "history/")]

    for page in pages:
        reply = admin.get(ADMIN + page)
        assert (reply.status_code, "Xyzzy" in reply.text) == (200, False), page

    def listed(page):
        return admin.get(ADMIN + page).context["cl"].result_count

    assert [listed(f"{kind}/?q=Xyzzy") for kind in ("conversation", "message")] == [0, 0]
    assert (listed("conversation/?q=buyer"), listed("message/?role__exact=USER")) == (1, 1)
    assert listed(f"conversation/?agent__id__exact={chat.agent}&update_time__gte=2020-01-01T00:00Z") == 1
    for probe in "conversation/?title__startswith=X", "message/?content__contains=X", "message/?content=X":
        assert admin.get(ADMIN + probe).status_code == 400
    assert admin.post(ADMIN + message + "delete/", {"post": "yes"}).status_code == 403
    assert browser(outsider).get(ADMIN + conversation + "change/").status_code == 404

    admin.post(ADMIN + conversation + "delete/", {"post": "yes"})
    assert not Conversation.rows.of(owner.tenant_id).exists()
    assert LogEntry.objects.get().object_repr == f"Conversation {chat.id}"


def test_agents_are_managed_in_the_admin_under_the_same_checks(browser, owner, staff, outsider):
    admin, agents = browser(owner), Agent.rows.of(owner.tenant_id)
    assert "platform_assistant" in admin.get(ADMIN + "agent/").text
    form = {"code": "Desk", "name": "Desk", "tools": ["echo"]}
    assert "Select a valid choice" in admin.post(ADMIN + "agent/add/", form | {"tools": ["note_add"]}).text
    admin.post(ADMIN + "agent/add/", form)
    assert "already an agent desk" in admin.post(ADMIN + "agent/add/", form).text
    page, confirmed = f"{ADMIN}agent/{agents.get(code='desk').pk}/", {"_form_submitted": "true"}
    editor = browser(staff("def:query", "def:update"))

    admin.get(page + "publish/")
    assert editor.post(page + "publish/", confirmed).status_code == 403
    assert browser(outsider).post(page + "publish/", confirmed).status_code == 404
    assert agents.get(code="desk").status == "DRAFT"
    admin.post(page + "publish/", confirmed)
    assert "agent:def:publish" in editor.post(page + "change/", form | {"name": "Other"}).text
    assert agents.values_list("name", "status", "tools").get(code="desk") == ("Desk", "PUBLISHED", ["echo"])

    everyone = list(agents.values_list("pk", flat=True))
    admin.post(ADMIN + "agent/", {"action": "delete_selected", "post": "yes", "_selected_action": everyone})
    assert agents.count() == 2
    admin.post(page + "delete/", {"post": "yes"})
    assert agents.get().built_in


def test_a_case_can_only_belong_to_a_template_of_the_same_tenant(browser, owner, outsider):
    template = {"name": "Form", "content": "A form for {{things}}", "sort_order": 0}
    browser(owner).post(ADMIN + "prompttemplate/add/", template)
    case = {"title": "Loans", "content": "For loans", "expected_intent": "BUILD", "sort_order": 0}
    case["template"] = PromptTemplate.rows.of(owner.tenant_id).get().pk

    for user in owner, outsider:
        browser(user).post(ADMIN + "promptcase/add/", case)

    assert [each.tenant_id for each in PromptCase.rows.across_tenants()] == [owner.tenant_id]
