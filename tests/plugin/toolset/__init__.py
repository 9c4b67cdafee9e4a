from typing import Any

from agent_platform.effects import Effect
from agent_platform.errors import PlatformError
from agent_platform.validation import StrictModel
from tests.plugin.models import Note
from tools.registry import Call, Risk, tool

HOOKS = {}
"""What a test wants done in the middle of a tool call, by the call's `text`."""


class Text(StrictModel):
    text: Any


def _hook(text):
    return HOOKS.get(str(text), lambda: None)()


def _remove_note(call: Call, memento: dict[str, Any]) -> None:
    Note.rows.of(call.identity.tenant_id).filter(pk=memento["id"]).delete()
    _hook(f"undo {memento['text']}")


@tool(risk=Risk.LOW, effect=Effect.DATABASE, undo=_remove_note)
def note_add(call: Call, args: Text) -> dict[str, int]:
    """Adds a note."""
    note = Note(tenant_id=call.identity.tenant_id, text=str(args.text))
    note.save()
    _hook(args.text)
    if args.text == "refused":
        raise PlatformError("NOTE_REFUSED", "That note is not wanted.")
    call.memento = {"id": note.pk, "text": note.text}
    return {"id": note.pk}


@tool(risk=Risk.READ_ONLY)
def echo(call: Call, args: Text) -> Any:
    """Gives back its text."""
    _hook(args.text)
    return args.text


@tool(risk=Risk.IRREVERSIBLE)
def ring_bell(call: Call, args: Text) -> Any:
    """Rings a bell outside, which cannot be unrung."""
    _hook(args.text)
    return args.text
