"""The program of a child process, which checks one value at a time against a schema.

A request is a line with its seconds of CPU time and its JSON, and a reply is a line of JSON. The child is
started without the project on its path, and ends when its input does.
"""

import json
import resource
import signal
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import reduce
from itertools import islice
from operator import getitem
from typing import Any

MAX_ERRORS = 1000
MAX_REPLY_CHARACTERS = 1 << 20
MAX_MEMORY_BYTES = 1 << 30
# The library finds all errors or only the first, and all those of a large value take too long.
LARGE_REQUEST_BYTES = 100_000
SHOWN_CHARACTERS = 60
UNKNOWN = "\ufdd0unknown"
"""Stands for a part of the value that isn't known yet. Unicode keeps its first character for such uses."""
_MASK = "\ufdd0value"


def main() -> None:
    sys.path.append(sys.argv[1])
    import jsonschema_rs

    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError, OSError):  # Not every system allows it.
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    for line in sys.stdin.buffer:
        seconds, text = line.split(b" ", 1)
        request = json.loads(text)
        # The signal ends the process. It counts CPU time, so that a busy machine fails no check.
        signal.setitimer(signal.ITIMER_PROF, float(seconds))
        reply = json.dumps(_reply(jsonschema_rs, len(text) > LARGE_REQUEST_BYTES, **request), default=float)
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(reply, flush=True)


def _reply(
    library: Any, is_large: bool, schema: dict[str, Any], draft2019: bool, values: list[Any]
) -> dict[str, Any]:
    dialect = library.Draft201909Validator if draft2019 else library.Draft202012Validator
    try:
        validator = dialect(
            schema, validate_formats=True, pattern_options=library.RegexOptions(), offline=True, mask=_MASK
        )
    except library.ValidationError as error:
        return {"unusable": _describe(error, {})}
    errors: Iterable[Any] = []
    try:
        for value in values:
            errors = (validator.validate(value) or []) if is_large else validator.iter_errors(value)
    except library.ValidationError as error:
        errors = [error]
    described, size = [], 0
    for each in islice(errors, MAX_ERRORS):
        described.append(_describe(each, schema))
        if (size := size + len(str(described[-1]))) > MAX_REPLY_CHARACTERS:
            break
    return {"errors": described}


def _describe(error: Any, schema: dict[str, Any]) -> dict[str, Any]:
    """Describe an error by what the parent needs to word it."""
    path = error.instance_path
    if error.kind.name == "propertyNames":
        error = error.kind.error
    kind = error.kind
    text = json.dumps(error.instance, ensure_ascii=False, separators=(",", ":"), default=float)
    shown = text if len(text) <= SHOWN_CHARACTERS else text[: SHOWN_CHARACTERS - 1] + "…"
    description = {
        "keyword": kind.name,
        "path": path,
        "value": shown,
        "known": UNKNOWN not in text,
        "message": error.message.replace(_MASK, shown)[:1000],
    }
    match kind.name:
        case "required":
            description["missing"] = kind.property
        case "type":
            description["types"] = kind.types
        case "format":
            description["format"] = kind.format
        case "enum":
            description["options"] = kind.options[:100]
        case "additionalProperties":
            # The path leads elsewhere from within a part that has an `$id`. The message then has to do.
            with suppress(LookupError, TypeError):
                holder = reduce(getitem, error.schema_path[:-1], schema)
                description["allowed"] = [*holder.get("properties", ()), *holder.get("patternProperties", ())]
                description["unexpected"] = kind.unexpected[:MAX_ERRORS]
    return description


if __name__ == "__main__":
    main()
