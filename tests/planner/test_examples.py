"""The prompt's examples, and in `replies/` what a reader who follows the prompt writes for other requests."""

import hmac
import json
from pathlib import Path

import pytest

from agent_platform.tenancy.models import Role, User
from agent_platform.tenancy.secrets import store_secret
from planner import drafts
from planner.assistant.models import Agent
from planner.prompt import static
from tests.support.runs import Run, work
from tests.support.servers import Answer
from tests.triggers.support import deliver
from tools.knowledge.models import KnowledgeBase
from workflows.triggers.due import start_due


def written(name):
    return json.loads((Path(__file__).parent / "replies" / f"{name}.json").read_bytes())


def planned(planner, example, **more):
    draft = planner.plan(example["reply"], question=example["request"], **more)
    assert {each["rule"] for each in draft["warnings"]} <= {"V11", "V15", "V16", "V17"}
    return draft


def listening(planner, tenant, draft):
    planner.publish(draft).ok()
    store_secret(tenant.pk, draft["dsl"]["trigger"]["config"]["secretName"], "shared")


def delivered(planner, body, headers, path):
    run = Run(planner.client, deliver(body, headers, path=path).data["executionId"])
    work()
    return run


@pytest.fixture
def staff_role(tenant, teammate):
    role = Role.rows.of(tenant.pk).create(pk=7, tenant=tenant, name="Staff")
    teammate.roles.add(role)
    return role


def test_every_example_in_the_prompt_does_what_it_says(planner, tenant, partner, api, use):
    text = json.dumps(static.examples()).replace("https://ledger.example", partner.url)
    set_up, webhook, loop, refusal = json.loads(text)
    controller = api(User.objects.create_user("controller", tenant=tenant))

    assert planner.run(planned(planner, set_up)).status == "SUCCEEDED"

    listening(planner, tenant, planned(planner, webhook))
    partner.on("POST", "/entries", {}, {}, {}, Answer(status=400))
    for amount, status in (10, "SUCCEEDED"), (200, "SUCCEEDED"), (300, "SUCCEEDED"), (4, "COMPENSATED"):
        body = json.dumps({"merchant": "Shop", "amount": amount}).encode()
        signature = {"X-Webhook-Signature": hmac.new(b"shared", body, "sha256").hexdigest()}
        assert (
            delivered(planner, body, signature, "card-payments").approve(client=controller).status == status
        )

    run = planner.run(planned(planner, loop), limit=100).reject().approve()
    assert (run.status, run.state["total"]) == ("SUCCEEDED", "310.00")
    assert [row["status"] for row in use("form_data_page", code="expenses")["list"]] == [
        "paid",
        "open",
        "paid",
    ]

    assert planner.ask(refusal["reply"]).msg == refusal["reply"]["refusal"]


def test_a_set_up_that_has_run_is_revised_into_an_extension(planner, staff_role, teammate, use):
    first = planned(planner, written("loans"))
    assert "has never run" in planner.prompt_for(base=first["defId"])[1]
    planner.run(first)

    second = planned(planner, written("loans_revised"), base=first["defId"])

    assert "This workflow has run." in planner.prompts[-1][1]["content"]
    assert (second["code"], second["version"]) == (first["code"], 2)
    assert planner.run(second).workflowVersion == 2
    pk = use("form_data_create", user=teammate, code="loans", data={"equipment": "Drill", "deposit": 5})["id"]
    assert use("form_data_get", code="loans", pk=pk)["deposit"] == "5.00"


def test_a_webhook_with_an_approval_and_an_undo(planner, tenant, teammate, api, make_form, register, partner):
    make_form()
    for code in "reserve", "release":
        register(code, f"POST /{code}")
        partner.on("POST", f"/{code}", lambda request: {})
    listening(planner, tenant, planned(planner, written("webhook")))

    for status in "SUCCEEDED", "COMPENSATED":
        run = delivered(planner, {"sku": "A", "quantity": 10}, {"X-Webhook-Token": "shared"}, "shop-orders")
        assert run.answer({"hitl_approved": True, "order.quantity": 7}, client=api(teammate)).status == status

    sent = [(request.path, request.json["quantity"]) for request in partner.requests]
    assert sent == [("/reserve", 7), ("/reserve", 7), ("/release", 7)]


def test_a_digest_by_mail_and_a_loop_with_a_gate_for_each_item(planner, make_form, use, mailbox, later):
    make_form()
    for sku in "AB":
        use("form_data_create", code="orders", data={"sku": sku, "quantity": 0})
    planner.publish(planned(planner, written("digest"))).ok()

    assert planner.run(planned(planner, written("loop"))).approve().reject().status == "SUCCEEDED"
    later(days=1, and_work=False)
    start_due()
    work()

    [mail] = [each for each in mailbox.messages if each["To"] == "buyer@example.com"]
    assert (mail["Subject"], mail.get_content().strip()) == ("1 new orders", "B: 1")


def test_a_request_in_chinese(planner, staff_role, teammate, api, use):
    draft = planned(planner, written("leave"))
    planner.run(draft)
    use("form_data_create", code="leave", data={"kind": "sick", "days": 1.5})

    assert draft["name"] == "建立请假申请"
    assert api(teammate).get("/agent/approval/todo").ok()["total"] == 1


def test_a_chat_workflow_with_a_choice_a_gate_and_a_knowledge_base(planner, tenant, owner, provider):
    Agent(tenant=tenant, code="help_desk", name="Help desk", status="PUBLISHED").save()
    KnowledgeBase(tenant=tenant, name="Handbook").save()
    example = {"request": "Have help_desk answer from the Handbook", "reply": written("help_desk")}
    draft = planned(planner, example)

    provider.reply("question", "Ten days.", "complaint")
    assert planner.run(draft, message="How much leave?").state["reply"] == "Ten days."
    run = Run(planner.client, drafts.run(owner.identity(), draft["code"], {"message": "Too cold"}).pk)
    work()
    run.resume({"hitl_approved": False}, "ask").ok()
    work()
    assert (run.status, run.errorMsg) == ("FAILED", "Taken back: Too cold")
