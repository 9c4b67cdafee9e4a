import pytest

from agent_platform.errors import PlatformError
from agent_platform.llm.models import UsageLog
from tests.knowledge.conftest import HANDBOOK
from tests.manifest.test_taint import HOOK, flows
from tests.support.dsl import node, tool, workflow
from tests.support.knowledge import knowledge_base
from tools.knowledge.bases import MANUAL


def find(base="handbook", **config):
    return node("find", "knowledge_retrieval", knowledgeBaseId=base, **config)


def test_the_node_gives_a_prompt_its_passages_and_the_run_pays_for_the_query(
    runs, owner, provider, model, embedding_model
):
    knowledge_base(owner, HANDBOOK, embedding_model=embedding_model)
    provider.reply("120 euros")
    dsl = workflow(
        find(queryVar="question", topK=1, citationsVar="cited"),
        node("answer", "llm", prompt="Answer from {{$.retrieved}}"),
        inputs="question",
    )
    run = runs.run(dsl, question="Are hotels reimbursed?")
    passage = HANDBOOK["travel.md"].removeprefix("# Travel\n\n")
    assert (
        provider.chats[0]["messages"][-1]["content"]
        == f"Answer from <data>[1] Travel (travel.md)\n{passage}</data>"
    )
    [cited] = run.state["cited"]
    assert (cited["title"], cited["source"], cited["text"]) == ("Travel", "travel.md", passage)
    logged = UsageLog.rows.of(owner.tenant_id).filter(execution_id=run.id)
    assert (len(logged), sum(row.total_tokens for row in logged)) == (2, run.totalTokens)


def test_a_passage_over_a_lowered_limit_is_cut_with_a_mark_and_no_match_is_empty_text(runs, owner, settings):
    base = knowledge_base(owner, HANDBOOK)
    settings.AGENT_MAX_PASSAGE_CHARS = 11
    run = runs.run(workflow(find(base.pk, query="What of {{$.topic}}?"), inputs="topic"), topic="hotels")
    assert run.state["retrieved"].endswith("\nBook trains [cut]")
    assert "AGENT_MAX_PASSAGE_CHARS" in run.step("find")["warnings"][0]
    assert runs.run("job", topic="Peru").state["retrieved"] == ""


def test_the_validator_wants_one_query_and_warns_of_a_base_that_is_not_available(runs, owner, outsider):
    knowledge_base(owner, {})
    theirs = knowledge_base(outsider, {}, name="theirs")

    def v8(base):
        warnings = runs.validate(workflow(find(base, query="q"), inputs="base"))["warnings"]
        return [each["message"] for each in warnings if each["rule"] == "V8"]

    assert v8("handbok") == ["find: There is no knowledge base handbok. Did you mean handbook?"]
    assert len(v8(theirs.pk)) == 1
    assert v8("Handbook") == v8("{{$.base}}") == []
    for config in {}, {"query": "q", "queryVar": "input"}:
        assert (
            "“Question” or “Question from a variable”"
            in runs.validate(workflow(find(**config)))["errors"][0]["fix"]
        )
    run = runs.run(workflow(find(theirs.pk, query="q")))
    assert (run.status, "no knowledge base" in run.errorMsg) == ("FAILED", True)


@pytest.mark.parametrize(("key", "value"), [("query", "{{$.input}}"), ("queryVar", "input")])
def test_the_query_is_a_sink_and_the_passages_are_a_source(runs, key, value):
    dsl = workflow(find(**{key: value}), node("answer", "llm", prompt="{{$.retrieved}}"), trigger=HOOK)
    found = [flow[:5] for flow in flows(runs, dsl)]
    assert ("TRIGGER_WEBHOOK", "input", "RETRIEVAL_QUERY", "find", key) in found
    assert ("RETRIEVAL", "retrieved", "LLM_PROMPT", "answer", "prompt") in found


def test_doc_search_opens_the_manual_to_all_and_other_bases_by_permission(use, owner, teammate):
    knowledge_base(owner, {"cron.md": "Schedules"}, name=MANUAL, built_in=True)
    knowledge_base(owner, HANDBOOK)
    found = use("doc_search", query="schedule", user=teammate)
    assert (found["total"], found["list"][0]["source"]) == (1, "cron.md")
    arguments = {"query": "hotel", "knowledgeBaseId": "handbook"}
    assert use("doc_search", **arguments)["list"][0]["source"] == "travel.md"
    with pytest.raises(PlatformError, match="agent:knowledge:query"):
        use("doc_search", **arguments, user=teammate)


def test_a_run_pays_for_the_query_of_doc_search_too(runs, owner, embedding_model):
    knowledge_base(owner, HANDBOOK, embedding_model=embedding_model)
    run = runs.run(workflow(tool("look", "doc_search", {"query": "hotel", "knowledgeBaseId": "handbook"})))
    row = UsageLog.rows.of(owner.tenant_id).get(input_text="hotel")
    assert (row.workflow_code, row.execution_id, row.total_tokens) == ("job", run.id, run.totalTokens)
