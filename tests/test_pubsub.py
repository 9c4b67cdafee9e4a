import queue
import threading
from contextlib import closing

import pytest

from agent_platform import pubsub

pytestmark = pytest.mark.backend


def test_listeners_hear_their_own_topic_at_once_and_until_they_leave():
    heard = []
    with pubsub.listen("a", lambda: heard.append(1)), pubsub.listen("b", lambda: heard.append("b")):
        with pubsub.listen("a", lambda: heard.append(2)):
            pubsub.announce("a")
        pubsub.announce("a")
    pubsub.announce("a")
    assert heard == [1, 2, 1]


def test_a_failing_listener_troubles_neither_the_announcer_nor_the_others(caplog):
    heard = threading.Event()
    with pubsub.listen("a", lambda: 1 / 0), pubsub.listen("a", heard.set):
        pubsub.announce("a")
    assert heard.is_set()
    assert "ZeroDivisionError" in caplog.text


def test_progress_reaches_the_other_processes_though_nothing_else_is_announced(settings, monkeypatch):
    pubsub.disconnect()  # Or this process's own relay, if it is just starting, would take the layer below.
    sent = queue.SimpleQueue()

    async def group_send(layer, group, batch):
        sent.put(batch["topics"])

    settings.CHANNEL_LAYERS = {"default": {"BACKEND": "channels.layers.InMemoryChannelLayer"}}
    monkeypatch.setattr("channels.layers.InMemoryChannelLayer.group_send", group_send)
    with closing(pubsub.Relay()) as relay:
        for topic in "first", "second":
            relay.send_later(topic)
            assert sent.get(timeout=10) == [topic]
