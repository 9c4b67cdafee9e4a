"""Read a Word file as its reader sees it, in three steps.

1. `prepare` writes into the XML what Word works out when it draws a page and mammoth doesn't: the numbers
   of clauses, formatting that comes from styles, equations. It takes out what is hidden or is no text.
2. mammoth makes HTML of that.
3. `markup` makes headings and text of the HTML.
"""

from io import BytesIO
from zipfile import ZipFile

import mammoth

from agent_platform.i18n import gettext as _
from tools.knowledge.formats import Text, Unreadable, left_out, outlined
from tools.knowledge.word import markup
from tools.knowledge.word.prepare import STYLE_MAP, prepare

UNPACKED_BYTES = 128 * 1024 * 1024

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def read(content: bytes) -> Text:
    if content.startswith(_COMPOUND_FILE):
        raise Unreadable(
            _("It is protected by a password, or in the old .doc format. Save it as a plain .docx.")
        )
    # zipfile reads no more of a member than is declared here.
    if sum(member.file_size for member in ZipFile(BytesIO(content)).infolist()) > UNPACKED_BYTES:
        message = _("It unpacks to more than %(limit)d MiB. Split it, or remove its pictures.")
        raise Unreadable(message % {"limit": UNPACKED_BYTES >> 20})
    prepared, omitted = prepare(content)
    html = mammoth.convert_to_html(
        prepared, style_map=STYLE_MAP, include_default_style_map=False, include_embedded_style_map=False
    )
    # Its remarks on styles are about those that `prepare` made up, and lose no text.
    omitted |= {each.message.rpartition(": ")[2] for each in html.messages if " style" not in each.message}
    return outlined(markup.parts(html.value))._replace(warning=left_out(omitted))
