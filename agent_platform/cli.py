"""The `agent-platform` command, which is also `manage.py`."""

import os

from django.core.management import execute_from_command_line


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agent_platform.settings")
    execute_from_command_line()
