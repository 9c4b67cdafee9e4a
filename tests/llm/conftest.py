from datetime import UTC, datetime
from time import monotonic

import pytest

from agent_platform import clock
from agent_platform.llm.calls import Purpose, chat, embed

PURPOSE = Purpose("node", workflow_code="triage", execution_id=7)


@pytest.fixture
def ask(owner):
    """`text` is a user's message, or a list of messages."""

    def call(text="say two words", seconds=30, user=owner, purpose=PURPOSE, **options):
        messages = [{"role": "user", "content": text}] if isinstance(text, str) else text
        return chat(user.identity(), messages, purpose=purpose, deadline=monotonic() + seconds, **options)

    return call


@pytest.fixture
def vectors(owner):
    def call(texts=("a", "b"), model=None):
        return embed(owner.identity(), texts, purpose=PURPOSE, model=model, deadline=monotonic() + 30)

    return call


@pytest.fixture
def at(monkeypatch):
    """Sets the clock, as in `at("2030-01-31 23:59")`."""

    def move(text):
        monkeypatch.setattr(clock, "now", lambda: datetime.fromisoformat(text).replace(tzinfo=UTC))

    return move


@pytest.fixture
def browser(client, owner):
    client.force_login(owner)
    return client
