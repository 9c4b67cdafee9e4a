"""The policies for a lone surrogate: half of a UTF-16 pair, which UTF-8 cannot encode.

JSON and JavaScript allow one (`"\\ud83d"`), and Python puts one in a file's name for each byte that is not
text. It must not reach a database, a socket or a terminal as it is. Choose by what the text is for:

- `refuse` or `found_in`, where whoever sent the text can send it again;
- `escape`, where it is stored or shown, and a reader should see what was there;
- `replace`, where it is only searched or checked;
- `encode_losslessly`, where it must come back unchanged.
"""

import re

from agent_platform.i18n import gettext as _

RANGE = "\ud800-\udfff"
"""All of them, for a character class in a regular expression."""

_ANY = re.compile(f"[{RANGE}]")


def found_in(text: str) -> bool:
    return not text.isascii() and _ANY.search(text) is not None


def refuse(text: str) -> None:
    """Raise ValueError, with a message for the sender, if the text has a lone surrogate."""
    if found_in(text):
        raise ValueError(_("Holds half of a surrogate pair. Send whole characters."))


def escape(text: str) -> str:
    """Spell each lone surrogate with a backslash. That is its JSON escape, so JSON keeps its meaning."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def replace(text: str, by: str = "?") -> str:
    """Put one character in the place of each lone surrogate, which keeps the text's length."""
    return text if text.isascii() else _ANY.sub(by, text)


def encode_losslessly(text: str) -> bytes:
    """Return UTF-8 in which a lone surrogate is encoded like a character, for a secret or a key."""
    return text.encode(errors="surrogatepass")


def decode_losslessly(data: bytes, encoding: str = "utf-8") -> str:
    """Reverse `encode_losslessly`. Bytes that are invalid in any other way still raise."""
    return data.decode(encoding, "surrogatepass")
