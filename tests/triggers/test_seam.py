"""General code goes by what a trigger type declares, and names none. The exceptions are listed here."""

import re

from tests.support.docs import ROOT
from workflows.dsl.triggers import TRIGGERS

SOURCES = [
    f"{package}/**/*.py" for package in ("agent_platform", "tools", "manifest", "workflows", "planner")
]
SOURCES += ["frontend/src/**/*.ts", "frontend/src/**/*.tsx"]

ALLOWED = {
    "trigger.chat": ("planner/assistant/",),
    "trigger.form_event": ("workflows/triggers/form_event/",),
    "trigger.run_failed": ("workflows/triggers/run_failed/",),
    "trigger.schedule": (
        "workflows/triggers/schedule/",
        "workflows/api/schedules.py",
        "frontend/src/properties/SchedulePanel.tsx",
    ),
    "trigger.webhook": (
        "workflows/triggers/webhook/",
        "workflows/api/webhooks.py",
        "workflows/migrations/",
        "frontend/src/properties/Webhook.tsx",
    ),
}


def trespasses(root):
    """Each file that names a trigger's class, type or package outside that trigger's own code."""
    texts = {
        path.relative_to(root).as_posix(): path.read_text(encoding="utf-8")
        for pattern in SOURCES
        for path in root.glob(pattern)
    }
    found = set()
    for name, kind in TRIGGERS.items():
        package = rf"workflows\.triggers(\.| import .*\b){re.escape(kind.short_name())}\b"
        mention = re.compile(rf"""\b{kind.__name__}\b|["']{re.escape(name)}["']|{package}""")
        own = ALLOWED.get(name, kind.__module__.replace(".", "/"))
        found |= {
            (path, name) for path, text in texts.items() if mention.search(text) and not path.startswith(own)
        }
    return found


def test_only_a_triggers_own_code_names_it():
    assert trespasses(ROOT) == set()


def test_general_code_that_named_a_trigger_would_be_noticed(tmp_path):
    lines = {
        "workflows/engine/a.py": "isinstance(trigger, ChatTrigger)",
        "planner/b.py": "from workflows.triggers.schedule import cron",
        "frontend/src/c.tsx": 'type === "trigger.webhook"',
        "workflows/triggers/webhook/own.py": "WebhookTrigger",
    }
    for path, line in lines.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(line)

    assert trespasses(tmp_path) == {
        ("workflows/engine/a.py", "trigger.chat"),
        ("planner/b.py", "trigger.schedule"),
        ("frontend/src/c.tsx", "trigger.webhook"),
    }
