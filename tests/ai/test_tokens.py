from agent_platform.llm.models import LanguageModel, Quota, UsageLog
from tests.ai.conftest import TWICE, agent
from tests.support.dsl import call, each, node, workflow
from tests.support.provider import calls, outage


def test_the_run_its_steps_the_usage_log_and_the_server_count_the_same_tokens(runs, provider, model, tenant):
    spare = LanguageModel(tenant=tenant, name="spare", base_url=provider.url, provider_model="spare-1")
    spare.save()
    sort = node("sort", "condition.llm", prompt="Is it done?", choices=["yes"], cases={"yes": "END"})
    runs.publish(workflow(agent(), sort, id="child"))
    draft = node("draft", "llm", prompt="Write part {{n}}", retry=TWICE)
    child = calls(("echo", {"text": "a b"})), "Found a b.", "yes"
    provider.reply("", "Part one", *child, "Part two", child[0], *outage(), *child[1:])
    run = runs.run(workflow(each("parts", [draft, call("check", "child")], times=2, indexVar="n")))

    logged = UsageLog.rows.of(tenant.pk).filter(execution_id=run.id)
    assert (run.status, run.step("parts[1]/check/look[1]/model")["modelId"]) == ("SUCCEEDED", spare.pk)
    assert logged.count() == len(provider.chats) == 9 + len(outage())
    assert run.totalTokens == provider.total_tokens > 0
    assert sum(step["totalTokens"] for step in run.steps) == provider.total_tokens
    assert sum(row.total_tokens for row in logged) == provider.total_tokens


def test_with_the_quota_spent_no_kind_of_node_sends_a_request(runs, provider, model, tenant, trial):
    quota = Quota(tenant=tenant, dimension="TENANT", period="MONTH", token_limit=1)
    quota.save()
    provider.reply(calls(("echo", {"text": "a"})), "Found a.")
    midway = runs.run(workflow(agent(retry=TWICE)))
    assert (midway.errorCode, midway.trace[2:]) == (
        "AGENT_QUOTA_EXCEEDED",
        [("look[1]/model", "FAILURE"), ("look", "FAILURE")],
    )

    sort = node("sort", "condition.llm", prompt="Done?", choices=["a"], default="a", cases={"a": "END"})
    for asking in node("draft", "llm", prompt="Write."), sort, agent():
        dsl = workflow(asking, id=asking["id"])
        assert runs.run(dsl).errorCode == trial(dsl).errorCode == "AGENT_QUOTA_EXCEEDED"
    assert len(provider.chats) == 1

    quota.delete()
    assert (midway.retry().state, len(provider.chats)) == ({"answer": "Found a."}, 2)
