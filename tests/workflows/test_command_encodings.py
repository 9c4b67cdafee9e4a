"""Commands on a terminal that lacks some characters."""

import json
import os
import subprocess
import sys
from io import BytesIO, TextIOWrapper

import pytest

from tests.support.docs import ROOT
from tests.support.dsl import note, script, workflow
from tests.workflows.test_command import command, file

__all__ = ["file"]

TEXT = "Zoë 张三 ✓ 🙂"


class Terminal(TextIOWrapper):
    def __init__(self, encoding):
        super().__init__(BytesIO(), encoding, write_through=True)

    def getvalue(self):
        return self.buffer.getvalue()


def test_check_draws_its_card_in_ascii(file):
    harmless = command("check", file(workflow(script("answer", "return 42"))), out=Terminal("ascii"))
    assert harmless.status == 0 and b"+ " in harmless.out and rb"\u2713" not in harmless.out
    named = command("check", file(workflow(note("write"), name="张三")), out=Terminal("ascii"))
    assert named.status == 0


@pytest.mark.parametrize("encoding", ["ascii", "latin-1", "gbk", "utf-8"])
def test_json_output_is_whole_in_any_encoding(file, encoding):
    outcome = command(
        "run", file(workflow(script("text", f"return '{TEXT}'"))), "--json", out=Terminal(encoding)
    )
    assert json.loads(outcome.out.decode())["state"]["text"] == TEXT


def test_any_command_escapes_what_its_terminal_lacks():
    program = f"import json; print(json.dumps({TEXT!a}, ensure_ascii=False))"
    done = subprocess.run(
        [sys.executable, ROOT / "manage.py", "shell", "--no-imports", "-c", program],
        env=os.environ | {"PYTHONIOENCODING": "ascii", "DJANGO_SETTINGS_MODULE": "agent_platform.settings"},
        capture_output=True,
    )
    assert json.loads(done.stdout or "null") == TEXT, done.stderr
