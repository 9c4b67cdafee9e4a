"""Words a card's notes: its gates, waits, data from outside, and what could not be analysed."""

from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple

import isodate
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agent_platform.i18n import joined
from tools.details.values import from_stored, value_of, with_quotes

Json = dict[str, Any]


class Note(NamedTuple):
    title: str
    sentences: list[str]


def of(manifest: Json) -> list[Note]:
    here = manifest["scope"] and manifest["scope"]["path"]
    gates = [_gate(gate) for gate in from_stored(manifest["approvals"]) if gate["path"] != here]
    found = {
        _("Who is asked later") if here else _("Who is asked"): gates,
        _("What it waits for"): [_wait(wait) for wait in from_stored(manifest["waits"])],
        _("Data from outside, which nobody here vouches for"): [
            _untrusted(each) for each in manifest["untrustedInputs"]
        ],
    }
    # A loop that is shown item by item says the same for each.
    return [Note(title, list(dict.fromkeys(sentences))) for title, sentences in found.items() if sentences]


def unresolved(manifest: Json) -> Note | None:
    places = ([each["path"], with_quotes(each["reason"])] for each in manifest["unresolved"])
    reasons = [": ".join(filter(None, parts)) for parts in places]
    return Note(_("What could not be analysed"), reasons) if reasons else None


def _gate(gate: Json) -> str:
    if gate["kind"] == "approval":
        asks = _("starts the approval process %(key)s.") % {"key": gate["processKey"]}
    elif gate["assignees"]:
        asks = _("asks %(who)s to confirm.") % {"who": _names(gate["assignees"])}
    else:
        asks = _("asks whoever started the run to confirm.")
    sentences = [f"{gate['nodeName']}: {asks}"]
    if gate["timeout"] is not None:
        sentences.append(_("No answer in %(time)s is a rejection.") % {"time": _duration(gate["timeout"])})
    if gate["onReject"] != "stop":
        sentences.append(_("The run goes on after a rejection."))
    return " ".join(sentences)


def _names(names: Any) -> str:
    return _(" or ").join(value_of(name).text for name in (names if isinstance(names, list) else [names]))


def _wait(wait: Json) -> str:
    if wait["eventKey"] is None:
        return f"{wait['nodeName']}: " + _("pauses for %(time)s.") % {"time": _duration(wait["duration"])}
    if wait["timeout"] is None:
        words = _("waits for the event %(key)s, with no time limit.")
    else:
        words = _("waits for the event %(key)s, for up to %(time)s.")
    names = {"key": value_of(wait["eventKey"]).text, "time": _duration(wait["timeout"])}
    return f"{wait['nodeName']}: {words % names}"


def _duration(given: Any) -> str:
    """Return a duration, given in seconds or ISO 8601, in words. A template stays as it is."""
    with suppress(TypeError, ValueError, OverflowError):
        iso = isinstance(given, str) and given.strip().upper().startswith("P")
        length = isodate.parse_duration(given.strip().upper()) if iso else timedelta(seconds=float(given))
        minutes, seconds = divmod(length.seconds, 60)
        hours, minutes = divmod(minutes, 60)
        parts = [
            (length.days, ngettext("%(count)g day", "%(count)g days", length.days)),
            (hours, ngettext("%(count)g hour", "%(count)g hours", hours)),
            (minutes, ngettext("%(count)g minute", "%(count)g minutes", minutes)),
            (seconds + length.microseconds / 1e6, ngettext("%(count)g second", "%(count)g seconds", seconds)),
        ]
        if isinstance(length, timedelta):
            said = [part for part in parts if part[0]] or parts[-1:]
            return " ".join(words % {"count": count} for count, words in said)
    return value_of(given).text


def _untrusted(flow: Json) -> str:
    via = " " + _("It passes through %(steps)s.") % {"steps": joined(flow["via"])}
    return flow["summary"] + (via if flow["via"] else "")
