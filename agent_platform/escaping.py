"""An error handler for encoders, so that a terminal which lacks a character shows its escape."""

import codecs
import json

ERRORS = "json_escape"
"""The handler's name, for `errors=`. The escapes are JSON's, so JSON text keeps its meaning."""


def _escape(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return json.dumps(error.object[error.start : error.end])[1:-1], error.end


codecs.register_error(ERRORS, _escape)
