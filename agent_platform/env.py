"""Reads settings from the environment or `.env`, and remembers each for the manual and the spelling check."""

import os
import secrets
from configparser import ConfigParser
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, TypeVar

import environ
from django.core.exceptions import ImproperlyConfigured

T = TypeVar("T")

env = environ.Env()


@dataclass(frozen=True)
class EnvSetting:
    name: str
    default: Any
    meaning: str


OPTIONS: dict[str, EnvSetting] = {}


def read_dotenv() -> None:
    if (path := Path(".env")).is_file():
        env.read_env(path, encoding="utf-8-sig", parse_comments=True)


def option(name: str, default: T, meaning: str) -> T:
    """Declare a setting and return its value from the environment, parsed to its default's type."""
    OPTIONS[name] = EnvSetting(name, default, meaning)
    text = os.environ.get(name, "").strip()
    if not text:
        return default
    try:
        return _parse(text, default)
    except (ValueError, KeyError):
        kind = "on or off" if isinstance(default, bool) else "a number that isn't negative"
        raise ImproperlyConfigured(f"{name} must be {kind}, not {text!r}.") from None


def _parse(text: str, default: Any) -> Any:
    if isinstance(default, bool):
        return ConfigParser.BOOLEAN_STATES[text.lower()]
    if isinstance(default, list):
        return [item.strip() for item in text.split(",") if item.strip()]
    value = type(default)(text)
    if isinstance(value, int | float) and not value >= 0:
        raise ValueError(text)
    return value


def generated_secret_key(data_dir: Path) -> str:
    """Return the installation's key, made at first use. Processes that start together get the same one."""
    path = data_dir / "secret_key"
    if not path.exists():
        with NamedTemporaryFile("w", dir=data_dir) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            path.hardlink_to(draft.name)
    return path.read_text().strip()
