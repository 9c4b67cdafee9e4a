import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from tests.support.worker import eventually

ROOT = Path(__file__).parents[2]


class Command:
    """`agent-platform` in a process of its own, with its output in a file."""

    def __init__(self, arguments, environment, log):
        self._log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [sys.executable, ROOT / "manage.py", *arguments],
                cwd=log.parent,
                env=environment,
                stdout=output,
                stderr=output,
            )

    @property
    def output(self):
        return self._log.read_text()

    def says(self, pattern):
        eventually(lambda: re.search(pattern, self.output) or self.process.poll() is not None, 60)
        found = re.search(pattern, self.output)
        assert found, self.output
        return found

    @property
    def url(self):
        return self.says(r"Ready at (\S+)/ ")[1]

    def get(self, path, **options):
        return requests.get(self.url + path, timeout=30, **options)

    def hears(self, topic):
        return self.get(f"/probe/hear/{topic}").json()["heard"]

    def status(self):
        return self.process.wait(timeout=30)


@pytest.fixture(scope="session")
def data_dir(tmp_path_factory):
    """Shared, so that the database is migrated once."""
    return tmp_path_factory.mktemp("data")


@pytest.fixture
def start(data_dir, tmp_path):
    commands = []

    def start(*arguments, **settings):
        environment = os.environ | {
            "DJANGO_SETTINGS_MODULE": "agent_platform.settings",
            "AGENT_DATA_DIR": str(data_dir),
            "AGENT_PLUGINS": "tests.serving.probe",
            "DATABASE_URL": "",
            "REDIS_URL": "",
            "PYTHONUNBUFFERED": "",
        }
        commands.append(Command(arguments, environment | settings, tmp_path / f"{len(commands)}.log"))
        return commands[-1]

    yield start
    for command in commands:
        command.process.kill()
        command.process.wait()
