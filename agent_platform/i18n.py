"""gettext for the modules that may not import Django, such as the interpreter."""

from collections.abc import Callable, Iterable

_translate: Callable[[str], str] = str


def gettext(message: str) -> str:
    return _translate(message)


class gettext_lazy:
    """A message that is translated only if it is shown, for a busy path's check that seldom fails."""

    def __init__(self, message: str) -> None:
        self._message = message

    def __str__(self) -> str:
        return _translate(self._message)


def translate_with(translator: Callable[[str], str]) -> None:
    global _translate
    _translate = translator


def gettext_noop(message: str) -> str:
    """Mark a message for the catalog and return it unchanged, to be translated where it is used."""
    return message


def joined(items: Iterable[object]) -> str:
    """Return the items in their order, with the comma that the reader's language puts in a list."""
    return gettext(", ").join(map(str, items))
