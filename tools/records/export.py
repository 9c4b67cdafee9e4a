"""Exports a form's rows as CSV for a spreadsheet."""

import csv
import re
from collections.abc import AsyncIterator, Iterator
from datetime import UTC, datetime, tzinfo
from io import StringIO
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from agent_platform import times
from agent_platform.api import turns
from agent_platform.guards import jsontext
from agent_platform.tenancy.identity import Identity
from tools.records import rows
from tools.records.forms.published import PublishedForm
from tools.records.rows.fields import readable_columns
from tools.records.tables import values

_CHUNK = 64 * 1024
# The full-width signs start a formula too, where the spreadsheet's language is Chinese or Japanese.
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")


class Export(StreamingHttpResponse):
    """A streamed CSV file of the rows that match a search, with their times in a given zone."""

    def __init__(
        self, identity: Identity, form: PublishedForm, search: rows.Search, zone: tzinfo = UTC
    ) -> None:
        super().__init__(
            _chunks(form, rows.stream(identity, form, search), zone),
            content_type="text/csv; charset=utf-8",
            headers={"Content-Disposition": content_disposition_header(True, f"{form.code}.csv")},
        )

    async def __aiter__(self) -> AsyncIterator[bytes]:
        """Yield chunk by chunk. Under ASGI, Django would read a plain iterator to its end first."""
        chunks = iter(self)
        while chunk := await turns.run(lambda: next(chunks, b"")):
            yield chunk


def _chunks(form: PublishedForm, found: Iterator[dict[str, Any]], zone: tzinfo) -> Iterator[str]:
    columns, titles = (
        readable_columns(form, form.table.spec),
        {each.field: each.title for each in form.fields},
    )
    buffer = StringIO()
    buffer.write("\ufeff")  # Without it, Excel doesn't take the file for UTF-8.
    writer = csv.writer(buffer, quoting=csv.QUOTE_ALL)
    writer.writerow(_without_formula(titles.get(name, name)) for name in columns)
    for row in found:
        writer.writerow(_cell(column.column_type, row[name], zone) for name, column in columns.items())
        if buffer.tell() >= _CHUNK:
            yield buffer.getvalue()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue()


def _cell(column_type: str, value: Any, zone: tzinfo) -> str:
    if value is None:
        return ""
    if column_type in ("JSON", "BOOLEAN"):
        return jsontext.dumps(value)
    if column_type == "DATETIME":
        moment = times.in_zone(datetime.fromisoformat(value), zone)
        return moment.isoformat() if moment.utcoffset() else value
    return _without_formula(value) if column_type in values.TEXTS else str(value)


def _without_formula(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text
