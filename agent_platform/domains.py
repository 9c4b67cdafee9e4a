"""Reads international domain names as browsers do (IDNA 2008 with the mapping of UTS 46).

Python's own codec, which `socket` and Django's mail use, follows IDNA 2003. It turns `straße.example` into
`strasse.example`, which may have another owner.
"""

import idna


def ascii_domain(name: str) -> str:
    """Return the spelling that DNS has for the name. Raise ValueError if it has none."""
    return name if name.isascii() else idna.encode(name, uts46=True).decode()


def readable_domain(name: str) -> str:
    """Return the name without what `ascii_domain` would change or drop, such as full-width letters."""
    return name if name.isascii() else idna.decode(ascii_domain(name))
