"""Brings the catalogs in agent_platform/locale/ up to date with the source. `make messages` runs it.

Unlike `makemessages` it needs no gettext program, so the tests can read the source in the same way anywhere.
"""

import ast
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import django
import polib
from django.utils.translation import templatize

ROOT = Path(__file__).parents[1]
PACKAGES = ["agent_platform", "manifest", "planner", "tools", "workflows"]
CATALOGS = sorted(ROOT.glob("agent_platform/locale/*/LC_MESSAGES/django.po"))

_MARKER = r"_|n?p?gettext(?:_lazy|_noop)?"
_LITERAL = r"""u?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_TEMPLATE_CALL = re.compile(rf"\b(?:{_MARKER})\({_LITERAL}(?:, {_LITERAL})*")


class Message(NamedTuple):
    text: str
    plural: str = ""
    context: str | None = None


def marked_in(folder: Path) -> Iterator[Message]:
    for path in sorted(folder.rglob("*.py")):
        yield from _marked(path.read_text(encoding="utf-8"))
    for path in sorted(folder.rglob("*.html")):
        for call in _TEMPLATE_CALL.findall(templatize(path.read_text(encoding="utf-8"))):
            yield from _marked(f"{call})")


def _marked(code: str) -> Iterator[Message]:
    for call in ast.walk(ast.parse(code)):
        if isinstance(call, ast.Call) and re.fullmatch(_MARKER, name := getattr(call.func, "id", "")):
            texts = [each.value for each in call.args if isinstance(each, ast.Constant)]
            context = texts.pop(0) if "pgettext" in name else None
            if texts:
                yield Message(texts[0], texts[1] if name.startswith("n") else "", context)


def messages() -> Iterator[Message]:
    """Those that are marked, and the designer's, which come from hints and docstrings."""
    from workflows.management.commands.makemessages import words

    yield from marked_in(ROOT / "templates")
    for package in PACKAGES:
        yield from marked_in(ROOT / package)
        yield from (Message(text) for text in words(ROOT / package) if text)


def updated(path: Path, wanted: Iterable[Message]) -> polib.POFile:
    """The catalog with just these messages, in alphabetical order. A new one has an empty translation."""
    catalog = polib.pofile(str(path), wrapwidth=0)
    forms = int(re.findall(r"nplurals=(\d)", catalog.metadata["Plural-Forms"])[0])
    known = {Message(each.msgid, each.msgid_plural, each.msgctxt): each for each in catalog}
    catalog[:] = [
        known.get(message)
        or polib.POEntry(
            msgctxt=message.context,
            msgid=message.text,
            msgid_plural=message.plural,
            msgstr_plural=dict.fromkeys(range(forms), "") if message.plural else {},
        )
        for message in sorted(set(wanted), key=lambda each: (each.text.lower(), each.text, repr(each)))
    ]
    return catalog


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agent_platform.settings")
    django.setup()
    wanted = set(messages())
    for path in CATALOGS:
        catalog = updated(path, wanted)
        catalog.save(newline="\n")
        print(f"{path.relative_to(ROOT)}: {len(catalog.untranslated_entries())} to translate")


if __name__ == "__main__":
    main()
