"""URLs, parsed as the WHATWG standard says."""

from contextlib import suppress
from urllib.parse import parse_qsl

from ada_url import URL

_PARTS = "href origin protocol username password host hostname port pathname search hash"


def parse(address: str, base: str | None) -> dict[str, str]:
    try:
        return _parts(URL(address, base))
    except ValueError:
        raise TypeError(f"Invalid URL: {address[:200]!r}") from None


def set_part(address: str, name: str, value: str) -> dict[str, str]:
    url = URL(address)
    with suppress(ValueError):  # The standard has a setter ignore a value that it cannot take.
        setattr(url, name, value)
    return _parts(url)


def parse_query(query: str) -> list[tuple[str, str]]:
    return parse_qsl(query, keep_blank_values=True)


def _parts(url: URL) -> dict[str, str]:
    return {name: getattr(url, name) for name in _PARTS.split()}
