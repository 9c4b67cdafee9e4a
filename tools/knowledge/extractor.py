"""The child process that reads a PDF or Word file, so that a bad one cannot take its worker down.

Its arguments are a reader's module and a number of characters. It takes the file as input, and prints JSON.
"""

import json
import resource
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

from tools.knowledge import formats

MEMORY_BYTES = 2 * 1024**3
SECONDS = 300


def main(kind: str, max_characters: str) -> dict[str, Any]:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError, OSError):  # Not every system allows these.
        resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    try:
        text = import_module(f"tools.knowledge.{kind}").read(sys.stdin.buffer.read())
    except formats.Unreadable as error:
        return {"refusal": str(error)}
    except MemoryError:
        raise
    except Exception as error:
        return {"damage": str(error)[:200] or type(error).__name__}
    length = text.length
    return {"length": length, "text": text if length <= int(max_characters) else None}


if __name__ == "__main__":
    json.dump(main(*sys.argv[1:]), sys.stdout)
