"""The `agent-platform` command, which is also `manage.py`."""

import os
import sys
from io import TextIOWrapper

from django.core.management import execute_from_command_line

from agent_platform import escaping


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agent_platform.settings")
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors=escaping.ERRORS)
    execute_from_command_line()
