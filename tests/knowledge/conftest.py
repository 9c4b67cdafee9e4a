from io import BytesIO
from time import monotonic

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from agent_platform.llm.calls import Purpose
from tools.knowledge import retrieval

HANDBOOK = {
    "leave.md": "# Leave\n\n## Holidays\n\nEmployees get 25 days of paid vacation each year.\n\n"
    "## Sickness\n\nTell your manager before ten, and bring a doctor's note after three days.",
    "travel.md": "# Travel\n\nBook trains through the portal. Hotels are reimbursed up to 120 euros a night.",
    "laptops.txt": "Laptops are replaced every four years. Report a stolen laptop to the help desk at once.",
}


def search(user, base, query, **options):
    return retrieval.search(
        user.identity(), base, query, purpose=Purpose("test"), deadline=monotonic() + 30, **options
    )


def sources(user, base, query, **options):
    return [result.source for result in search(user, base, query, **options).results]


def statuses(base):
    return dict(base.documents.values_list("source", "status"))


def pdf(*pages, password=None):
    """A page of no text is as a scanned one."""
    writer = PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    for text in pages:
        page, stream = writer.add_blank_page(300, 300), DecodedStreamObject()
        stream.set_data(f"BT /F1 12 Tf 20 200 Td ({text}) Tj ET".encode())
        page.replace_contents(stream)
        fonts = DictionaryObject({NameObject("/F1"): font})
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
    if password is not None:
        writer.encrypt(password, "the owner's", algorithm="AES-128")
    writer.write(file := BytesIO())
    return file.getvalue()
