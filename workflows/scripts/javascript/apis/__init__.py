"""The APIs of browsers and Node.js that QuickJS lacks. Only a script's child process imports this.

Each `.js` file here gives a script some globals, and calls the functions of `FUNCTIONS` to do the work.
The child cannot open a file once it runs scripts, so whatever they need is loaded on import. It loads
this folder as a package of its own, which is why the imports are relative.
"""

import json
from collections.abc import Callable
from typing import Any

import icu

from . import binary, dates, numbers, text, urls

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "changeCase": text.change_case,
    "collatorOptions": text.resolved_options,
    "dateOptions": dates.resolved_options,
    "dateParts": dates.format_to_parts,
    "decode": binary.decode,
    "digest": binary.digest,
    "encode": binary.encode_utf8,
    "formatDate": dates.format_date,
    "formatNumber": numbers.format_number,
    "numberOptions": numbers.resolved_options,
    "numberParts": numbers.format_to_parts,
    "parseQuery": urls.parse_query,
    "parseUrl": urls.parse,
    "random": binary.random_bytes,
    "setUrlPart": urls.set_part,
    "sortKey": text.sort_key,
}


def call(request: str | None) -> str:
    """Answer the JSON `[name, ...arguments]` with `[value]`, or with `[message, the error's class]`.

    It is all JSON because the engine cuts other text at a NUL, and a script cannot catch our exceptions.
    """
    try:
        if request is None:  # The engine had no room to copy it.
            raise MemoryError
        name, *arguments = json.loads(request)
        return json.dumps([FUNCTIONS[name](*arguments)])
    except MemoryError:
        return '["out of memory", "InternalError"]'
    except TypeError as error:
        return json.dumps([str(error), "TypeError"])
    except (ValueError, OverflowError, icu.ICUError, icu.InvalidArgsError) as error:
        return json.dumps([str(error), "RangeError"])
