"""The Celery tasks that drive runs, start schedules and delete old runs."""

from agent_platform.celery import app, every
from workflows.engine import dispatcher, transitions
from workflows.engine.sweep import sweep as sweep_now
from workflows.executions import retention
from workflows.triggers import due


@app.task(name=transitions.DRIVE_TASK)
def drive(execution_id: int) -> None:
    dispatcher.announce(execution_id)


@app.task(name="workflows.sweep")
def sweep() -> None:
    sweep_now()


@app.task(name="workflows.start_schedules")
def start_schedules() -> None:
    due.start_due()


@app.task(name="workflows.clear_old")
def clear_old() -> None:
    retention.clear()


app.steps["worker"].add(dispatcher.WorkerStep)
every(3600, clear_old)
every(1, sweep)
every(1, start_schedules)
