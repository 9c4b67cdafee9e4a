"""Sorts and searches text without regard to case and accents, alike on SQLite and MySQL.

    rows.filter(contains("emile", "name", "comment")).order_by(Alphabetical("name"), "pk")

No index serves either, so they are for lists that people read. Keys and names are still compared exactly.
"""

import re
from functools import cache
from sqlite3 import Connection
from typing import Any

from django.db.models import Field, Func, Lookup, Q, TextField

from agent_platform.text import normalize

_SORTED_CHARACTERS = 200
# The newest Unicode collation that both MySQL and MariaDB have.
_ON_MYSQL = "CONVERT({} USING utf8mb4) COLLATE utf8mb4_unicode_520_ci"
_ACCENTS = "[\u0300-\u036f]"
_LIGATURES = {"ß": "ss", "æ": "ae", "œ": "oe"}
# Unicode doesn't split these into a letter and an accent.
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", **_LIGATURES})


def sort_key(text: str) -> bytes:
    """Return a key for `sorted` that gives the order of `Alphabetical`."""
    return _collator().getSortKey(text[:_SORTED_CHARACTERS].rstrip(" "))


def folded(text: str) -> str:
    """Return the text without case and accents. `folded(phrase) in folded(text)` is `contains` in Python."""
    if text.isascii():
        return text.lower()
    letters = re.sub(_ACCENTS, "", normalize("NFKD", text))
    return normalize("NFC", letters.casefold().translate(_PLAIN_LETTERS))


def contains(phrase: str, *fields: str) -> Q:
    """Match the rows in which any of these fields contains the phrase. It has no wildcards."""
    return Q(*((f"{field}__{LooselyContains.lookup_name}", phrase) for field in fields), _connector=Q.OR)


class Alphabetical(Func):
    """An expression for `order_by`: apple, Banana, Émile, Zürich. Texts that read alike tie."""

    function = "sort_key"
    arity = 1
    output_field = TextField()

    def as_mysql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = _ON_MYSQL.format(f"LEFT(%(expressions)s, {_SORTED_CHARACTERS})")
        return self.as_sql(compiler, connection, template=template, **context)


@Field.register_lookup
class LooselyContains(Lookup):
    """The lookup behind `contains`. An admin's `search_fields` can name it."""

    lookup_name = "loosely_contains"
    prepare_rhs = False

    def as_sqlite(self, compiler: Any, connection: Any) -> Any:
        text, params = self.process_lhs(compiler, connection)
        return f"instr(folded(CAST({text} AS text)), %s) > 0", (*params, folded(self.rhs))

    def as_mysql(self, compiler: Any, connection: Any) -> Any:
        # LIKE compares one character with one, so separate accents and ligatures are dealt with first.
        text, params = self.process_lhs(compiler, connection)
        text = f"REGEXP_REPLACE(LOWER({_ON_MYSQL.format(text)}), '{_ACCENTS}', '')"
        phrase = re.sub(_ACCENTS, "", normalize("NFC", self.rhs).lower())
        for ligature, letters in _LIGATURES.items():
            text, phrase = f"REPLACE({text}, '{ligature}', '{letters}')", phrase.replace(ligature, letters)
        return f"{text} LIKE %s", (*params, f"%{connection.ops.prep_for_like_query(phrase)}%")


def define_sqlite_functions(connection: Connection) -> None:
    """Define the SQL functions. Only queries name them, so any SQLite client can still work with the file."""
    connection.create_function(
        "sort_key", 1, lambda text: None if text is None else sort_key(str(text)), deterministic=True
    )
    connection.create_function("folded", 1, lambda text: text and folded(text), deterministic=True)


@cache
def _collator() -> Any:
    import icu

    collator = icu.Collator.createInstance(icu.Locale.getRoot())
    collator.setStrength(icu.Collator.PRIMARY)
    return collator
