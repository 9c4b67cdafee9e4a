import pytest

from agent_platform.db import outages
from agent_platform.monitoring import probes, pulse, readiness


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    """Has every check ask afresh and wait for its answer, and a process write its signs of life often."""
    answer = probes.Probe.answer
    monkeypatch.setattr(probes.Probe, "answer", lambda self, max_age: answer(self, 0))
    monkeypatch.setattr(probes, "WAIT_SECONDS", probes.TIMEOUT_SECONDS)
    monkeypatch.setattr(pulse, "TICK_SECONDS", 0.01)
    monkeypatch.setattr(pulse, "WRITE_SECONDS", 0.05)
    monkeypatch.setattr(outages, "_full_at", float("-inf"))
    monkeypatch.setattr(readiness, "_changes", readiness._Changes())
    for name in "_database", "_redis":  # Or a test's failure would be the last answer in the next.
        monkeypatch.setattr(readiness, name, probes.Probe(name, getattr(readiness, name)._question))
