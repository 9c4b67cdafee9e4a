import asyncio
import threading

from django.http import JsonResponse, StreamingHttpResponse
from django.urls import path

from agent_platform import pubsub
from agent_platform.celery import nudge
from tests.serving.probe import tasks


def hear(request, topic):
    """Whether the topic is announced soon: by a worker that we nudge, unless beat is to do it."""
    heard = threading.Event()
    with pubsub.listen(topic, heard.set):
        if topic != "tick":
            nudge(tasks.announce, topic)
        return JsonResponse({"heard": heard.wait(0.5)})


def echo(request):
    """How often this process hears one announcement of its own."""
    heard = []
    with pubsub.listen("own", lambda: heard.append(1)):
        pubsub.announce("own")
        # Batches arrive in order, so by the second round trip an echo would have come.
        hear(request, "first")
        hear(request, "second")
    return JsonResponse({"heard": len(heard)})


def hang(request):
    nudge(tasks.hang)
    return JsonResponse({})


async def stream(request):
    async def endless():
        yield b"open\n"
        await asyncio.Event().wait()

    return StreamingHttpResponse(endless())


urlpatterns = [
    path("probe/hear/<topic>", hear),
    path("probe/echo", echo),
    path("probe/hang", hang),
    path("probe/stream", stream),
]
