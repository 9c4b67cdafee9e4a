"""The `agent-platform` command, which is also `manage.py`."""

import atexit
import gc
import os

from django.core.management import execute_from_command_line


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agent_platform.settings")
    # Spares the exit its passes of the collector over all that was imported.
    atexit.register(gc.freeze)
    execute_from_command_line()
