from tests.support.dsl import node, workflow
from tests.support.servers import Hang
from tests.system.remote import settled


def test_a_model_call_that_kill_9_cuts_off_is_counted_by_estimate(installation, provider):
    installation.add_model(provider)
    provider.reply(hang := Hang(), "two words")
    run = installation.runs.start(
        workflow(node("ask", "llm", prompt="say two words", outputVar="a"), id="cut")
    )
    hang.wait()
    installation.kill()
    installation.start()

    execution = settled(run)
    usage = installation.admin.get("/agent/usage/summary", executionId=run.id).ok()
    assert (usage["calls"], usage["estimatedTokens"], usage["totalTokens"]) == (2, 4, 9)
    assert (execution["status"], execution["totalTokens"]) == ("SUCCEEDED", 9)
