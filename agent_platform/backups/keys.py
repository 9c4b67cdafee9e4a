"""Sees that a backup's stored secrets can be read after it is restored.

A generated key lies beside the database, and so goes into the backup with it. A key that the operator keeps
in SECRET_KEY stays out, and the backup has only its fingerprint.
"""

import os
from pathlib import Path
from shutil import copy2

from cryptography.fernet import InvalidToken
from django.conf import settings
from django.core.management import CommandError
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from agent_platform.backups.archive import KEY, Backup, flush, install
from agent_platform.tenancy.encryption import cipher
from agent_platform.tenancy.models import Secret


def generated() -> str | None:
    """Return the secret key if the platform made it, and None if it is set in the environment."""
    return None if os.environ.get("SECRET_KEY", "").strip() else settings.SECRET_KEY


def fingerprints() -> list[str]:
    return [
        salted_hmac("agent-platform", "backup", secret=key, algorithm="sha256").hexdigest()[:32]
        for key in (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)
    ]


def must_adopt(backup: Backup) -> bool:
    """Return whether the backup's generated key is to take the place of this installation's."""
    return bool(backup.key and generated() and backup.key != generated())


def check(backup: Backup, *, without_key: bool) -> list[str]:
    """Return what must be said about the keys before a restore, or raise if the backup's key is missing."""
    known, needed = set(fingerprints()), backup.description.key_fingerprints
    notes = []
    if must_adopt(backup):
        notes.append(_("The backup's secret key takes the place of the one that was generated here."))
    elif needed and needed[0] not in known:
        if not without_key:
            raise _other_key(backup)
        notes.append(_("The backup was made under another SECRET_KEY, so its secrets must be entered again."))
    if not known.issuperset(needed[1:]):
        notes.append(_("SECRET_KEY_FALLBACKS lacks a key that it had when the backup was made."))
    return notes


def _other_key(backup: Backup) -> CommandError:
    message = _(
        "The backup was made under another SECRET_KEY. Nothing was changed. Set SECRET_KEY to that key, or "
        "add it to SECRET_KEY_FALLBACKS. If it is lost, pass --without-key and enter the secrets again."
    )
    place = _("`unzip -p FILE %(member)s` prints the key.") % {"member": KEY}
    return CommandError(f"{message} {place}" if backup.key else message)


def adopt(key: str, suffix: str) -> Path:
    """Make this the generated key. Keep the present one under this suffix, and return its path."""
    path = settings.AGENT_DATA_DIR / "secret_key"
    kept, draft = Path(f"{path}{suffix}"), path.with_suffix(".draft")
    copy2(path, kept)
    draft.touch(0o600)
    draft.write_text(key)
    flush(kept)
    install(draft, path)
    settings.SECRET_KEY = key
    return kept


def unreadable_secrets() -> list[str]:
    """Return a warning if any stored secret was encrypted under a key that this process lacks."""
    count, known = 0, cipher()
    for value in Secret.rows.across_tenants().values_list("encrypted_value", flat=True).iterator():
        try:
            known.decrypt(value)
        except InvalidToken:
            count += 1
    message = _(
        "Warning: stored secrets that neither SECRET_KEY nor SECRET_KEY_FALLBACKS opens: %(count)d. "
        "Find their key, or enter them again."
    )
    return [message % {"count": count}] if count else []
