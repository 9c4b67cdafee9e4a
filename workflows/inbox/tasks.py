from agent_platform.celery import app, every
from workflows.inbox import notices, outbox, stranded_gates


@app.task(name=outbox.SEND_TASK)
def send() -> None:
    outbox.send_due()


@app.task(name="inbox.clear")
def clear() -> None:
    outbox.clear_old()
    notices.clear_dismissed()


@app.task(name="inbox.review_stranded")
def review_stranded() -> None:
    stranded_gates.review()


every(5, send)
every(60, review_stranded)
every(3600, clear)
