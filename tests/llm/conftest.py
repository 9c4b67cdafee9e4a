from time import monotonic

import pytest

from agent_platform.llm import provider as sdk  # noqa: F401  Loaded now, so that no test's deadline pays for it.
from agent_platform.llm.calls import Purpose, chat


@pytest.fixture
def ask(owner):
    def call(text="say two words", seconds=30, **options):
        purpose = Purpose("node", workflow_code="triage", execution_id=7)
        messages = [{"role": "user", "content": text}]
        return chat(owner.identity(), messages, purpose=purpose, deadline=monotonic() + seconds, **options)

    return call
