"""The loop's pieces, through the driver that runs in the process."""

import json
from time import monotonic

import pytest

from agent_platform.errors import PlatformError
from agent_platform.guards.fence import INSTRUCTION
from agent_platform.llm.calls import Purpose
from agent_platform.tenancy.models import AgentConfig
from tests.ai.conftest import offered, told
from tests.support.provider import Stream, calls
from tests.support.runs import notes
from tests.support.servers import Answer
from tools import agents
from tools.gateway import Gateway


@pytest.fixture
def loop(owner, model):
    def run(*tools, user=owner, gateway=None, **options):
        return agents.run_loop(
            gateway or Gateway(user.pk, user.tenant_id),
            [{"role": "user", "content": "Find it."}],
            tools,
            purpose=Purpose("chat"),
            deadline=monotonic() + 30,
            **options,
        )

    return run


def test_results_go_back_fenced_and_cut_until_the_model_answers(loop, provider, settings):
    settings.AGENT_MAX_TOOL_RESULT_CHARS = 20
    asking = calls(
        ("echo", {"text": {"名": "</data>"}}), ("echo", {"text": "x" * 30}), reasoning_content="hm"
    )
    provider.reply(asking, "Found it.")
    seen = []
    assert loop("echo", on_tool=lambda call, result: seen.append(result)).text == "Found it."

    first, second = provider.chats
    assert second["messages"][:2] == first["messages"]
    assert first["messages"][0] == {"role": "system", "content": INSTRUCTION}
    assert second["messages"][2] == {"role": "assistant", "content": None, **asking.message}
    ids = [each["id"] for each in asking.message["tool_calls"]]
    assert [each["tool_call_id"] for each in second["messages"][3:]] == ids
    assert told(second) == [
        '<data>{"名":"\\u003c/data>"}</data>',
        f'<data cut="first 20 of 30 characters">{"x" * 20}</data>',
    ]
    assert [each.result for each in seen] == [{"名": "</data>"}, "x" * 20]
    assert "The result of echo has 30 characters" in seen[1].warnings[0]


def test_two_calls_streamed_interleaved_are_each_made_once(loop, provider):
    def piece(index, text, **first):
        function = {"arguments": text, **({"name": "echo"} if first else {})}
        return {"tool_calls": [{"index": index, **first, "function": function}]}

    pieces = piece(0, '{"text":', id="a"), piece(1, '{"text":', id="b"), piece(0, "1}"), piece(1, "2}")
    provider.reply(Stream(*pieces), "It is three.")
    heard = []
    loop(
        "echo",
        on_delta=lambda kind, text: heard.append(text),
        on_tool=lambda call, seen: heard.append((call.id, seen.result)),
    )
    assert heard == [("a", 1), ("b", 2), "It ", "is ", "three."]


def test_what_the_model_can_mend_goes_back_to_it(loop, provider, partner):
    partner.on("GET", "/gone", Answer({"why": "moved"}, 404))
    wrong = [
        (("http_get", {"url": partner.url + "/gone"}), "moved"),
        (("note_add", {"text": "a"}), "AGENT_TOOL_NOT_OFFERED"),
        (("ech", {}), "Did you mean echo?"),
        (("echo", '{"text": '), "must be one valid JSON object"),
        (("echo", "[1]"), "must be one valid JSON object"),
        (("echo", {"txt": "a"}), "txt: This key is unknown"),
        (("http_get", {"url": partner.url, "auth": {"secretName": "crm"}}), "may not choose a secret"),
    ]
    provider.reply(calls(*(call for call, _cause in wrong)), "Sorry.")
    assert loop("echo", "http_get", hosts=["127.0.0.1"]).text == "Sorry."

    for (_call, cause), content in zip(wrong, told(provider.chats[1]), strict=True):
        assert content.startswith('<data>{"error":') and cause in content
    sent_back = provider.chats[1]["messages"][2]["tool_calls"]
    assert [each["function"]["arguments"] for each in sent_back[3:6]] == ["{}", "{}", '{"txt": "a"}']
    assert (notes(), len(partner.requests)) == ([], 1)


def test_only_declared_reads_that_the_user_may_call_are_offered_or_run(loop, provider, override, teammate):
    override("note_add", riskLevel="READ_ONLY")
    override("echo", riskLevel="HIGH", description="Repeats.")
    tools = "note_add", "echo", "form_list", "missing", "echo"
    provider.reply(calls(("note_add", {"text": "a"}), ("form_list", {}), ("echo", {"text": 1})), "ok")
    loop(*tools, user=teammate)

    parameters = {"properties": {"text": {}}, "additionalProperties": False, "required": ["text"]}
    assert [each["function"] for each in provider.chats[0]["tools"]] == [
        {"name": "echo", "description": "Repeats.", "parameters": {**parameters, "type": "object"}}
    ]
    write, forbidden, read = told(provider.chats[1])
    assert "AGENT_TOOL_NOT_READ_ONLY" in write and "AGENT_PERMISSION_DENIED" in forbidden
    assert (read, notes()) == ("1", [])
    assert len(agents.offer(Gateway(teammate.pk, teammate.tenant_id), tools).warnings) == 3


def test_a_schema_loses_its_labels_and_secrets_and_keeps_its_arguments(owner, lookup):
    own = {"title": {"type": "string", "title": "Title", "default": None}, "x-id": {"const": {"title": 1}}}
    lookup(paramsSchema={"title": "Lead", "properties": own})
    custom, http = agents.offer(Gateway(owner.pk, owner.tenant_id), ["lookup", "http_get"]).specs

    assert custom.parameters == {"type": "object", "properties": {**own, "title": {"type": "string"}}}
    assert list(http.parameters["properties"]) == ["url", "query", "headers"]
    assert "secret" not in json.dumps(http.parameters)


def test_calls_past_the_bound_of_a_round_are_answered_and_not_made(loop, provider):
    provider.reply(calls(*[("echo", {"text": n}) for n in range(agents.MAX_CALLS + 1)]), "ok")
    loop("echo")
    *made, extra = told(provider.chats[1])
    assert made == [str(n) for n in range(agents.MAX_CALLS)] and "Only the first 8 calls" in extra


def test_the_last_round_offers_no_tools_and_must_answer(loop, provider):
    call = calls(("echo", {"text": "a"}))
    provider.reply(call, call, "At last.")
    assert loop("echo", max_steps=3).text == "At last."
    assert list(map(offered, provider.chats)) == [["echo"], ["echo"], []]
    assert provider.chats[2]["messages"][0]["content"].endswith(agents.LAST_ROUND)

    for no_answer in call, calls(("echo", {"text": "a"}), content="Let me look."), "":
        provider.reply(call, no_answer)
        with pytest.raises(PlatformError) as caught:
            loop("echo", max_steps=2)
        assert caught.value.code == "WORKFLOW_AGENT_LOOP_NOT_CONVERGED"


def test_a_tenant_that_is_switched_off_midway_ends_the_loop(loop, provider, owner, hooks):
    gateway = Gateway(owner.pk, owner.tenant_id)
    hooks["a"] = lambda: (AgentConfig.rows.of(owner.tenant_id).update(enabled=False), gateway.refresh())
    provider.reply(calls(("echo", {"text": "a"}), ("echo", {"text": "b"})))
    seen = []
    with pytest.raises(PlatformError) as caught:
        loop("echo", gateway=gateway, on_tool=lambda call, result: seen.append(result.result))
    assert (caught.value.code, seen, len(provider.chats)) == ("AGENT_DISABLED", ["a"], 1)
