import asyncio
import queue
import threading

import pytest
from pydantic import TypeAdapter

from agent_platform.tenancy.models import User
from planner.assistant import reply_threads
from planner.assistant.events import ChatEvent
from planner.permissions import USE
from tests.sandbox.conftest import as_documented, events_in, events_of
from tests.support.dsl import workflow
from tests.support.runs import work
from tests.tenancy.conftest import browser, staff

__all__ = ["browser", "staff"]

ASSISTANT, AGENTS = "/agent/assistant/", "/agent/def/"
CHAT_EVENT = TypeAdapter(ChatEvent)


def chat_workflow(*nodes, agent="helper", id="job", variables=(), **config):
    trigger = {"type": "chat", "config": {"agentId": agent, **config}}
    return workflow(*nodes, id=id, variables=variables, trigger=trigger)


class Heard:
    """A whole stream. Its attributes, such as `status` and `content`, are its last event's."""

    def __init__(self, events):
        self.events = as_documented(events, CHAT_EVENT)

    def __getattr__(self, key):
        return self.events[-1][key]

    def __repr__(self):
        return repr(self.events)

    @property
    def types(self):
        """A run of one type counts once."""
        types = [each["type"] for each in self.events]
        return " ".join(kind for kind, before in zip(types, [None, *types], strict=False) if kind != before)

    def of(self, kind):
        return [each for each in self.events if each["type"] == kind]

    def joined(self, kind="MESSAGE"):
        return "".join(each["content"] for each in self.of(kind))


class Live:
    """A stream that is read on a loop of its own, as a server would, while the test goes on."""

    def __init__(self, answer):
        assert answer.status == 200, answer
        self.chunks, self._arrivals = [], queue.Queue()
        self._thread = threading.Thread(target=asyncio.run, args=[self._read(answer.response)], daemon=True)
        self._thread.start()
        self.meta = self.until("META")

    async def _read(self, response):
        self._task = asyncio.current_task()
        try:
            async for chunk in response:
                self.chunks.append(chunk)
                for each in events_in(chunk):
                    self._arrivals.put(each)
        except asyncio.CancelledError:
            pass

    def until(self, kind):
        while (event := self._arrivals.get(timeout=30))["type"] != kind:
            assert event["type"] not in ("DONE", "ERROR"), event
        return event

    def leave(self):
        self._task.get_loop().call_soon_threadsafe(self._task.cancel)
        self.rest()

    def rest(self):
        self._thread.join(30)
        assert not self._thread.is_alive()
        return Heard(events_in(b"".join(self.chunks)))


class Chat:
    """One member in one conversation, with a model that gives the replies that each call names."""

    def __init__(self, client, provider):
        self.client, self.provider = client, provider
        self.id = self.agent = None

    def post(self, content, *replies, **more):
        self.provider.reply(*replies)
        body = {"content": content, "conversationId": self.id, "agentDefId": self.agent, **more}
        return self.client.post(ASSISTANT + "send-stream", body)

    def say(self, content, *replies):
        return self.hear(self.post(content, *replies))

    def live(self, content, *replies):
        stream = Live(self.post(content, *replies))
        self.id = stream.meta["conversationId"]
        return stream

    def hear(self, answer):
        work()
        heard = Heard(events_of(answer))
        self.id = heard.conversationId
        return heard

    def run(self, **body):
        return self.client.post(ASSISTANT + "run-workflow-stream", body)

    def resume(self, wait, approved, **more):
        body = {"executionId": wait["executionId"], "waitId": wait["id"], "approved": approved, **more}
        return self.client.post(ASSISTANT + "resume-workflow-stream", body)

    def stop(self, message_id):
        return self.client.post(ASSISTANT + "stop", {"messageId": message_id})

    @property
    def messages(self):
        return self.client.get(ASSISTANT + "message/list", conversationId=self.id).ok()["list"]

    @property
    def prompt(self):
        return self.provider.chats[-1]["messages"]


@pytest.fixture(autouse=True)
def _quick(settings, monkeypatch):
    settings.AGENT_ASSISTANT_SUGGESTIONS = False
    monkeypatch.setattr(reply_threads, "SAVE_SECONDS", 0.05)
    yield
    for thread in threading.enumerate():
        if thread.name in ("answer", "reply"):
            thread.join(30)


@pytest.fixture
def agent(api, owner):
    """`agent("helper", tools=[…])` publishes one, and gives its id."""

    def publish(code="helper", **fields):
        agent_id = api(owner).post(AGENTS + "create", {"code": code, "name": code.title(), **fields}).ok()
        return api(owner).post(AGENTS + "publish", id=agent_id).ok()["id"]

    return publish


@pytest.fixture
def buyer(tenant):
    return User.objects.create_user("buyer", tenant=tenant, permissions=[USE])


@pytest.fixture
def chat(api, buyer, provider, model, agent):
    """A member who may only use the assistant, with the agent `helper`."""
    chat = Chat(api(buyer), provider)
    chat.agent = agent(persona="You are terse.")
    return chat
