from agent_platform.tenancy.secrets import store_secret
from tests.support.dsl import call, each, event, gate, pause, workflow
from tests.support.runs import Runs
from tests.triggers.support import hook, scheduled, set_active


def found(runs, dsl):
    """Each error's rule and place."""
    return [(error["rule"], error["path"]) for error in runs.validate(dsl)["errors"]]


def worded(runs, dsl):
    [error] = runs.validate(dsl)["errors"]
    return f"{error['rule']} {error['message']} {error['fix']}"


def test_a_gate_needs_assignees_only_where_nobody_starts_the_run(runs):
    assert found(runs, hook(each("loop", [gate("ask")], times=2))) == [("V13", "nodes[1].config.assignees")]
    assert found(runs, hook(gate("ask", assignees=["owner"]))) == []
    assert found(runs, hook(gate("ask", assignees="{{input.approvers}}"))) == []
    assert found(runs, workflow(gate("ask"))) == []


def test_an_assignee_must_be_an_active_member_of_the_tenant(runs, teammate, outsider):
    def asking(*names):
        return workflow(gate("ask", assignees=list(names)), inputs="boss")

    assert found(runs, asking("teammate", "{{boss}}")) == []
    assert "Did you mean teammate?" in worded(runs, asking("owner", "Teammate"))
    set_active(teammate, False)
    assert "V13 ask is assigned to outsider, teammate" in worded(runs, asking("teammate", "outsider"))


def test_a_headless_wait_for_an_event_needs_a_way_to_end(runs):
    assert found(runs, scheduled("@daily", event("paid", "key"))) == [("V14", "nodes[0].config.timeout")]
    assert found(runs, scheduled("@daily", event("paid", "key", timeout="P1D"), pause("nap", 5))) == []
    assert found(runs, scheduled("@daily", event("paid", "key", externalWakeup={"owner": "billing"}))) == []
    assert found(runs, workflow(event("paid", "key"))) == []


def test_gates_and_waits_are_found_in_sub_workflows_at_any_depth(runs):
    runs.publish(workflow(gate("ask"), event("paid", "key"), id="inner"))
    runs.publish(workflow(call("down", "inner"), id="outer"))

    errors = runs.validate(hook(call("go", "outer")))["errors"]

    assert [(error["rule"], error["nodeId"]) for error in errors] == [("V13", "go"), ("V14", "go")]
    assert "ask (in inner, which go runs)" in errors[0]["message"]
    assert found(runs, workflow(call("go", "outer"))) == []


def test_a_webhook_needs_a_known_auth_type_and_a_usable_secret(runs, tenant, outsider):
    store_secret(tenant.pk, "ours", "x")
    store_secret(outsider.tenant_id, "theirs", "x")

    assert found(runs, hook(authType=None, secret=" ")) == [
        ("V15", "trigger.config.authType"),
        ("V15", "trigger.config.secret"),
    ]
    assert "Choose from: “GitHub”, “HMAC signature”, “Standard Webhooks”" in worded(
        runs, hook(authType="none")
    )
    assert "whsec_" in worded(runs, hook(authType="standard", secret="whsec_x"))
    assert found(runs, hook(secret=None, secretName="theirs")) == [("V15", "trigger.config.secretName")]
    assert found(runs, hook(authType="HMAC", secret=None, secretName="ours")) == []
    for path in "a/b", "x" * 65, "":
        assert found(runs, hook(path=path)) == [("V0", "trigger.config.path")]


def test_a_path_is_taken_only_by_another_workflow_whose_name_stays_in_its_tenant(runs, api, outsider):
    runs.publish(hook())

    assert "V15 The webhook path orders is taken by job v1." in worded(runs, hook(id="second"))
    assert "taken by another workflow." in worded(Runs(api(outsider)), hook())
    assert found(runs, hook()) == found(runs, hook(id="second", path="ORDERS")) == []


def test_what_a_webhook_reads_must_be_there(runs):
    def testing(var):
        return hook(filter=[{"var": var, "op": "exists"}])

    assert "V24" in worded(runs, testing("action"))
    assert "write input.action" in worded(runs, testing("action"))
    assert found(runs, hook(respondVar="two")) == [("V0", "trigger.config.respondVar")]
    assert found(runs, hook(headersVar="input")) == [("V0", "trigger.config")]
    assert found(runs, testing("input.action")) == found(runs, hook(respondVar="one")) == []


def test_a_schedule_needs_a_cron_that_comes_due_and_a_real_time_zone(runs):
    for cron in "", "* * * *", "0 0 0 * * * 2027", "60 * * * *", "0 0 30 2 *", "0 0 */31 2 1#5", "@reboot":
        assert found(runs, scheduled(cron)) == [("V28", "trigger.config.cron")], cron
    for zone in "", "../UTC", "America", "+08:00":
        assert found(runs, scheduled("@daily", timezone=zone)) == [("V28", "trigger.config.timezone")]
    assert "Europe/Berlin" in worded(runs, scheduled("@daily", timezone="Europe/Berln"))
    assert found(runs, scheduled("59 0 29 2 *", timezone="Europe/Berlin")) == []
