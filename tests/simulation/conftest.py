import logging

import pytest

from tests.simulation.simulation import Simulation
from tests.simulation.simulator import Simulator


@pytest.fixture
def simulator(monkeypatch, settings, caplog, transactional_db):
    settings.REDIS_URL = ""
    caplog.set_level(logging.ERROR, "workflows")
    simulator = Simulator(monkeypatch)
    yield simulator
    simulator.close()


@pytest.fixture
def simulate(runs, owner, simulator, caplog):
    return lambda seed, **options: Simulation(seed, simulator, runs, owner, caplog, **options)
