"""Asks at the terminal for the answer to a gate, or to a step in doubt."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from django.conf import settings
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from agent_platform.guards.moderation import moderate, moderate_json
from manifest.card import build
from workflows.dsl import paths
from workflows.dsl.document import Variable
from workflows.engine import answer_checks
from workflows.interpreter.entries import WaitKind
from workflows.models import Wait
from workflows.nodes.gate import DECISION, invalid_feedback, read_feedback
from workflows.terminal import cards, keyboard
from workflows.terminal.screen import Screen

T = TypeVar("T")

_DECISIONS = {"y": True, "yes": True, "n": False, "no": False}


def ask(screen: Screen, wait: Wait) -> dict[str, Any]:
    """Ask a wait's question and return the feedback.

    Raise EOFError if no more answers will come, and Withdrawn if the wait has closed.
    """
    screen.say()
    screen.say(f"? {moderate(title(wait))}")
    screen.quote(wait.message, "  | ")
    if wait.manifest:
        cards.show(screen, build.card(wait.manifest))
    return _outcome(screen, wait) if wait.kind == WaitKind.IN_DOUBT else _decision(screen, wait)


def confirm(screen: Screen, question: str) -> bool:
    """Ask a yes-or-no question at a terminal. End of input and Ctrl-C count as no."""
    while True:
        screen.say(f"{question} ", ending="")
        try:
            with suppress(KeyError, PlatformError):
                return _DECISIONS[_line(screen, lambda: True).lower()]
        except EOFError:
            return False
        except KeyboardInterrupt:
            screen.say()
            return False
        screen.say(_("Answer y or n."))


def value_for(screen: Screen, variable: Variable) -> Any:
    """Ask at a terminal for an input variable's value. Text needs no quotes. End of input raises EOFError."""
    kind = variable.expected_type
    label = ", ".join(filter(None, [kind, moderate(variable.description or "")]))
    while True:
        screen.say(f"{variable.key} ({label}): " if label else f"{variable.key}: ", ending="")
        with suppress(PlatformError):
            if (value := _typed(_line(screen, lambda: True), kind)) is not None:
                return value
        if kind in (None, "string"):
            screen.say(_("A value is required."))
        else:
            screen.say(_("Give a value of type %(type)s, as JSON.") % {"type": kind})


def _typed(line: str, kind: str | None) -> Any:
    if kind != "string":
        with suppress(PlatformError):
            value = _json(line)
            return value if kind in (None, paths.json_type(value)) else None
    return line if line and kind in (None, "string") else None


def title(wait: Wait) -> str:
    return f"{wait.node_name} ({wait.path})" if wait.node_name not in ("", wait.node_id) else wait.path


def _decision(screen: Screen, wait: Wait) -> dict[str, Any]:
    editable = wait.terms["editable"]
    for path, value in moderate_json(editable).items():
        screen.say(f"  {path} = {jsontext.dumps(value)}")
    question = _("Approve? [y/n, or NAME=VALUE to change one]") if editable else _("Approve? [y/n]")
    feedback: dict[str, Any] = {}
    while DECISION not in feedback:
        feedback |= _read(screen, wait, question, lambda line: _decision_or_edit(wait, line))
    return feedback


def _decision_or_edit(wait: Wait, line: str) -> dict[str, Any]:
    if line.lower() in _DECISIONS:
        return {DECISION: _DECISIONS[line.lower()]}
    name, equals, text = (part.strip() for part in line.partition("="))
    if not equals or name in (DECISION, wait.terms["approveVar"]):
        raise invalid_feedback(_("Answer y or n."))

    def checked(value: Any) -> dict[str, Any]:
        read_feedback(wait.terms, {DECISION: True, name: value})
        return {name: value}

    # The type that the value has now decides whether `42` is a number or text.
    with suppress(PlatformError):
        return checked(_json(text))
    return checked(text)


def _outcome(screen: Screen, wait: Wait) -> dict[str, Any]:
    screen.say(
        "  " + (answer_checks.obstacle_to_repeat(wait.execution, wait) or _("repeat           send it again"))
    )
    screen.say("  " + _("happened [JSON]  it took effect; go on, with this as its result"))
    screen.say("  " + _("failed           it took no effect; fail the step"))
    return _read(screen, wait, _("Outcome?"), _read_outcome)


def _read_outcome(line: str) -> dict[str, Any]:
    word, _space, rest = line.partition(" ")
    match word.lower(), rest:
        case ("repeat" | "happened" | "failed" as outcome, ""):
            return {"outcome": outcome}
        case ("happened", result):
            return {"outcome": "happened", "result": _json(result)}
    raise invalid_feedback(_("Answer repeat, happened or failed."))


def _read(screen: Screen, wait: Wait, question: str, parse: Callable[[str], T]) -> T:
    still_open = Wait.rows.of(wait.tenant_id).filter(pk=wait.pk, closed_seq=None).exists
    while True:
        screen.say(f"  {question} ", ending="")
        try:
            return parse(_line(screen, still_open))
        except PlatformError as error:
            screen.say(f"  {error.message}")
        if not keyboard.is_terminal():
            # The lines that follow were written for other questions.
            screen.say("  " + _("The rest of the input is not read."))
            raise EOFError


def _line(screen: Screen, wanted: Callable[[], bool]) -> str:
    try:
        line = keyboard.read_line(wanted)
    except UnicodeDecodeError:
        raise invalid_feedback(_("The answer is not UTF-8 text.")) from None
    except (EOFError, keyboard.Withdrawn):
        screen.say()
        raise
    if not keyboard.is_terminal():
        screen.say(line)
    return line


def _json(text: str) -> Any:
    return jsontext.loads(text, _("The value"), max_depth=settings.AGENT_MAX_JSON_DEPTH)
