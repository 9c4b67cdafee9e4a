import threading

from agent_platform import pubsub
from agent_platform.celery import app, every, stopping


@app.task
def announce(topic):
    pubsub.announce(topic)


@app.task
def tick():
    pubsub.announce("tick")


@app.task
def hang():
    print("probe: hanging", flush=True)
    stopping.wait()
    print("probe: told to stop", flush=True)
    threading.Event().wait()


every(0.1, tick)
