from agent_platform.llm.models import UsageLog
from tests.support.dsl import echo, node, tool, workflow
from tests.support.provider import calls
from tests.support.servers import Answer

TICKET = {
    "type": "object",
    "properties": {"urgent": {"type": "boolean"}, "tags": {"type": "array", "items": {"type": "string"}}},
    "required": ["urgent"],
    "additionalProperties": False,
}


def ask(schema=TICKET, **keys):
    return node("ask", "llm", prompt="Rate this ticket.", outputSchema=schema, outputVar="ticket", **keys)


def test_nothing_then_broken_json_then_an_object_is_three_attempts_all_charged(runs, provider, model):
    provider.reply("", '{"urgent": tr', '```json\n{"urgent": true}\n```')
    run = runs.run(workflow(ask(retry={"maxAttempts": 3, "backoffMs": 0}), echo("next", "{{ticket.urgent}}")))

    assert (run.state["ticket"], run.state["next"]) == ({"urgent": True}, True)
    attempts = run.steps[:3]
    assert [(each["attempt"], each["errorCode"]) for each in attempts] == [
        (1, "MODEL_REPLY_EMPTY"),
        (2, "MODEL_OUTPUT_INVALID"),
        (3, None),
    ]
    charged = list(UsageLog.rows.of(model.tenant_id).order_by("pk").values_list("total_tokens", flat=True))
    assert [each["totalTokens"] for each in attempts] == charged and all(charged)
    assert run.totalTokens == sum(charged) == provider.total_tokens


def test_a_reply_that_is_not_what_was_asked_for_fails_with_its_cause(runs, provider, model):
    provider.reply({"urgent": "yes"}, calls(("echo", {})), "null")
    run = runs.run(workflow(ask()))
    assert "urgent: \"yes\" is not of type 'boolean'" in run.errorMsg and "ticket" not in run.state
    assert "offered none" in run.retry().errorMsg
    assert runs.run(workflow(ask({}), id="anything")).state == {"ticket": None}


def test_a_schema_that_cannot_be_used_is_found_before_publishing(runs):
    for schema, cause in [
        ({"type": "text"}, "type: "),
        ({"$ref": "#/$defs/gone"}, "is no schema within this one"),
        ({"type": "string", "pattern": "(?=a)"}, "without look-around"),
        ("object", "Must be an object"),
    ]:
        [finding] = runs.validate(workflow(ask(schema)))["errors"]
        assert (finding["rule"], finding["path"]) == ("V0", "nodes[0].config.outputSchema")
        assert cause in finding["fix"]


def test_a_retry_after_a_later_tool_failed_does_not_ask_the_model_again(runs, provider, model, partner):
    provider.reply({"urgent": False})
    partner.on("GET", "/queue", Answer(status=500), {"free": 3})
    run = runs.run(workflow(ask(), tool("queue", "http_get", {"url": partner.url + "/queue"})))
    assert run.status == "FAILED"
    assert (run.retry().status, run.state["ticket"], len(provider.chats)) == (
        "SUCCEEDED",
        {"urgent": False},
        1,
    )
