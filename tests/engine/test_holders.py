"""Leases are taken back from a process that is known to have died, and from no other."""

import fcntl
import os
import shutil

import pytest

from tests.support.dsl import note, workflow
from workflows.engine import holders, leases


@pytest.fixture
def held(runs, settings, tmp_path, monkeypatch):
    """A run that a new holder has claimed, and a function that frees its lock as its death would."""
    settings.AGENT_DATA_DIR = tmp_path
    descriptors, flock = [], fcntl.flock
    monkeypatch.setattr(holders, "_own_name", "")
    monkeypatch.setattr(
        fcntl, "flock", lambda descriptor, how: (descriptors.append(descriptor), flock(descriptor, how))
    )
    run = runs.start(workflow(note("row")))
    assert leases.claim(run.id)
    yield run, lambda: flock(descriptors[0], fcntl.LOCK_UN)
    os.close(descriptors[0])


def test_a_dead_holders_lease_is_taken_back_as_a_recovery_and_its_file_is_deleted(held, tmp_path):
    run, die = held
    die()

    leases.take_back()

    assert leases.claim(run.id).recoveries == 1
    assert list((tmp_path / "workers").iterdir()) == []


def test_a_living_holder_keeps_its_lease_when_another_has_died(held, tmp_path):
    run, _die = held
    (tmp_path / "workers" / "another.lock").touch()

    leases.take_back()

    assert leases.claim(run.id) is None


def test_a_copy_of_the_data_folder_does_not_make_a_living_holder_look_dead(held, settings, tmp_path):
    run, _die = held
    shutil.copytree(tmp_path / "workers", tmp_path / "copy" / "workers")
    settings.AGENT_DATA_DIR = tmp_path / "copy"

    leases.take_back()

    assert leases.claim(run.id) is None
