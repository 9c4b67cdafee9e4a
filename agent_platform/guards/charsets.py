"""Decodes bytes from outside without loss."""


def decode(content: bytes, charset: str) -> str:
    """Decode as browsers do. Raise ValueError for bytes that they would show as a replacement character."""
    from w3lib.encoding import html_to_unicode

    codec, text = html_to_unicode(f"charset={charset}", content)
    if "\ufffd" in text:
        content.decode(codec)  # Raises unless that character was sent as such.
    return text
