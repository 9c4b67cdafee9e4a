import logging
import re
import threading

import pytest
from django.conf import settings
from django.utils.module_loading import import_string

from tests.support.dsl import boom, echo, parallel, workflow
from workflows.engine.driver import Driver

logger = logging.getLogger("tests.plugin")


@pytest.fixture
def lines(caplog):
    """What has been logged, as the product's settings would print it, without the time."""
    caplog.handler.setFormatter(import_string(settings.LOGGING["formatters"]["plain"]["()"])())
    return lambda: re.findall(r"^[\d-]+ [\d:,]+ (.*)", caplog.text, re.MULTILINE)


def test_every_thread_that_works_on_a_run_names_it_in_the_log(runs, hooks, lines, monkeypatch, settings):
    def watch(_driver):
        if not watched.is_set():
            logger.warning("heartbeat")
            watched.set()

    watched = threading.Event()
    settings.AGENT_LEASE_SECONDS = 0.1
    monkeypatch.setattr(Driver, "_watch", watch)
    hooks["alone"] = lambda: logger.warning("driver")
    hooks["left"] = lambda: (watched.wait(30), logger.warning("branch"))
    run = runs.run(workflow(echo("alone"), parallel("fan", [echo("left")], [echo("right")])))
    logger.warning("afterwards")

    named = [f"WARNING tests.plugin execution={run.id}: {each}" for each in ("driver", "heartbeat", "branch")]
    assert sorted(lines()) == sorted([*named, "WARNING tests.plugin: afterwards"])


def test_a_run_that_fails_is_one_line_without_its_data(runs, lines):
    run = runs.run(workflow(boom("bad")))

    cause = f"job is FAILED after '{run.errorCode}' at bad."
    assert lines() == [f"WARNING workflows.engine.transitions execution={run.id}: {cause}"]
