import pytest

from agent_platform.llm.models import Quota
from agent_platform.llm.quotas import use_of
from tests.support.dsl import call, each, node, parallel, tool, workflow
from tests.support.knowledge import knowledge_base

pytestmark = pytest.mark.usefixtures("model")


def ask(node_id):
    return node(node_id, "llm", prompt="say two words", outputVar=node_id)


@pytest.fixture
def limit(tenant, provider):
    provider.reply(lambda request: "two words")

    def add(code="", tokens=1000):
        dimension = "WORKFLOW" if code else "TENANT"
        return Quota.rows.of(tenant.pk).create(
            tenant=tenant, dimension=dimension, target=code, token_limit=tokens
        )

    return add


def test_a_call_counts_once_towards_each_workflow_around_it(runs, limit):
    quotas = [limit(code) for code in ("inner", "middle", "job", "")]
    inner = workflow(ask("c"), id="inner")
    runs.publish(inner)
    runs.publish(workflow(each("twice", [call("in", "inner", version=1)], times=2), ask("b"), id="middle"))
    run = runs.run(workflow(parallel("both", [call("mid", "middle")], [ask("a")]), ask("after")))
    assert [use_of(quota).tokens for quota in quotas] == [10, 15, 25, 25]
    assert run.totalTokens == runs.client.get("/agent/usage/summary").ok()["totalTokens"] == 25


@pytest.mark.parametrize("spent", ["inner", "middle"])
def test_a_sub_workflows_spent_quota_stops_its_calls_and_no_others(runs, trial, provider, limit, spent):
    limit(spent, 5)
    runs.publish(workflow(ask("c"), id="inner"))
    runs.publish(workflow(call("in", "inner"), id="middle"))
    dsl = workflow(ask("a"), call("mid", "middle"))
    assert trial(dsl).status == "SUCCEEDED"
    run = runs.run(dsl)
    assert run.errorCode == trial(dsl).errorCode == "AGENT_QUOTA_EXCEEDED"
    assert (f"workflow {spent}" in run.errorMsg, len(provider.chats)) == (True, 4)


def test_a_tools_own_call_counts_towards_its_sub_workflow(runs, owner, embedding_model, limit):
    knowledge_base(owner, {"a.md": "Hotels are paid."}, embedding_model=embedding_model)
    quota = limit("inner")
    runs.publish(
        workflow(
            tool("find", "doc_search", {"query": "hotels paid", "knowledgeBaseId": "handbook"}), id="inner"
        )
    )
    runs.run(workflow(call("in", "inner")))
    assert use_of(quota).tokens == 2
