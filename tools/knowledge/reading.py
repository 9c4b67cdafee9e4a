"""Read a file and split it into passages, within the limits on size."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePosixPath

from django.conf import settings
from django.utils.translation import gettext as _
from semantic_text_splitter import TextSplitter

from agent_platform import surrogates
from agent_platform.errors import listing
from agent_platform.text import shorten
from tools.knowledge import extractor, formats
from tools.knowledge.formats import HEADING_CHARACTERS, Text, Unreadable

PASSAGE_BYTES = 1200
"""A passage's size: 400 characters of Chinese. Bytes follow a model's tokens more closely than characters."""
MAX_PASSAGES = 50_000


def _in_child(kind: str, content: bytes) -> Text:
    command = [sys.executable, "-P", "-m", extractor.__name__, kind, str(settings.AGENT_MAX_DOCUMENT_CHARS)]
    try:
        child = subprocess.run(
            command,
            input=content,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={"PYTHONPATH": ":".join(sys.path)},
            timeout=extractor.SECONDS,
            check=True,
            # Ctrl-C at the terminal is for the parent, and must not make a document unreadable.
            start_new_session=True,
        )
    except subprocess.SubprocessError:
        raise Unreadable(
            _("Reading it takes too much time or memory. Split it into smaller files.")
        ) from None
    answer = json.loads(child.stdout)
    if "refusal" in answer:
        raise Unreadable(answer["refusal"])
    if "damage" in answer:
        message = _("It is damaged, or not what its name says (%(cause)s). Open it, and save it again.")
        raise Unreadable(message % {"cause": _whole(answer["damage"])})
    _check_length(answer["length"])
    return Text(*answer["text"])


READERS: dict[str, Callable[[bytes], Text]] = {
    ".md": formats.markdown,
    ".markdown": formats.markdown,
    ".txt": formats.plain,
    ".pdf": partial(_in_child, "pdf"),
    ".docx": partial(_in_child, "word"),
}


def reader_for(source: str) -> Callable[[bytes], Text] | None:
    return READERS.get(PurePosixPath(source).suffix.lower())


def read(source: str, content: bytes) -> Text:
    """Read a file by its suffix, and return a `Text` whose sections are its passages."""
    if (reader := reader_for(source)) is None:
        message = _("This kind of file is not read. Save it as one of: %(kinds)s.")
        raise Unreadable(message % {"kinds": listing(READERS)})
    if len(content) > 4 * settings.AGENT_MAX_DOCUMENT_CHARS and reader in (formats.markdown, formats.plain):
        _check_length(len(content) // 4 + 1)
    text = reader(content) if content else Text("", [])
    _check_length(text.length)
    if len(text.sections) > MAX_PASSAGES:
        raise Unreadable(_("It has more than %(most)d headings. Split it.") % {"most": MAX_PASSAGES})
    passages = [
        (path, passage)
        for headings, body in text.sections
        for path in [[_line(heading) for heading in headings]]
        for passage in _split(_whole(body))
    ]
    if not passages:
        raise Unreadable(_("It holds no text. Upload a version that does."))
    return Text(_line(text.title) or _line(PurePosixPath(source).stem), passages, text.warning)


def _check_length(characters: int) -> None:
    if characters > settings.AGENT_MAX_DOCUMENT_CHARS:
        message = _("It has more than %(most)s characters (AGENT_MAX_DOCUMENT_CHARS). Split it.")
        raise Unreadable(message % {"most": f"{settings.AGENT_MAX_DOCUMENT_CHARS:,}"})


def _split(body: str) -> Iterator[str]:
    """Split text into passages at the largest break that fits: paragraph, line, sentence or word."""
    if body.strip():
        size = min(PASSAGE_BYTES * len(body) // len(body.encode()), settings.AGENT_MAX_PASSAGE_CHARS)
        yield from TextSplitter(size, overlap=size // 10).chunks(body)


def _whole(text: str) -> str:
    """Return the text without NUL or lone surrogates, which a PDF's fonts can yield and no database takes."""
    return surrogates.replace(text).replace("\0", "")


def _line(text: str) -> str:
    return shorten(" ".join(_whole(text[: 2 * HEADING_CHARACTERS]).split()), HEADING_CHARACTERS)
