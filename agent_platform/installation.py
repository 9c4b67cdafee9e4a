"""Checks at start-up that our top-level packages are ours, and names whatever has taken their place.

Their names are common words, and pip lets one distribution write over another's files without a warning.
The check runs before Django is set up, so it uses only the standard library and its messages are in English.
"""

import csv
import os
import re
import sys
from base64 import urlsafe_b64encode
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path

PACKAGES = ("agent_platform", "tools", "manifest", "workflows", "planner")

_ROOT = Path(__file__).absolute().parent.parent
_OUR_METADATA = "agent_platform-"
_OWN_ENVIRONMENT = "The platform needs a virtual environment of its own."
_REINSTALL = (
    f"run `{sys.executable} -m pip install --force-reinstall --no-deps SOURCE`, "
    "where SOURCE is the wheel or clone that the platform came from"
)

Files = dict[str, str]
"""Each installed file's path, with its digest, as a distribution's RECORD lists them."""


@cache
def check() -> None:
    """Exit if one of our packages is hidden or damaged. Warn if it only shares its folder with another."""
    recorded = dict(_recorded_files(_ROOT, PACKAGES))
    copies = [recorded.pop(folder) for folder in list(recorded) if folder.name.startswith(_OUR_METADATA)]
    # `pip install --target --upgrade` leaves the old version's RECORD. Trust only what all of them say.
    ours = dict(set.intersection(*(set(files.items()) for files in copies))) if copies else {}
    faults = [*filter(None, map(_hidden, PACKAGES))]
    for metadata, theirs in recorded.items():
        if any(_is_changed(path, ours[path]) for path in ours.keys() & theirs.keys()):
            faults.append(f"{_title(metadata)} has overwritten {_folders(theirs)}. {_mend(metadata)}")
        else:
            print(
                f"Warning: {_title(metadata)} also has files in {_folders(theirs)}, so upgrading or "
                f"removing it may break the platform. {_mend(metadata)}",
                file=sys.stderr,
            )
    if faults := faults or [*_missing(ours)]:
        sys.exit("\n".join(["agent-platform cannot start.", *faults]))


def _hidden(package: str) -> str | None:
    """Return a message if an import of the package would find something else, earlier on the path."""
    spec = find_spec(package)
    if not (spec and spec.origin):
        return None
    found = Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)
    if found == _ROOT / package or found.resolve() == (_ROOT / package).resolve():
        return None
    fault = f"{found} hides the platform's package `{package}`"
    for metadata, _files in _recorded_files(found.parent, (found.name,)):
        return f"{fault}. It belongs to {_title(metadata)}. {_OWN_ENVIRONMENT} Here, {_uninstall(metadata)}."
    if found.parent.resolve() == Path.cwd():
        return f"{fault}. Rename it, or start from another directory."
    return f"{fault}. Rename it, or take {found.parent} off PYTHONPATH or out of the environment."


def _missing(ours: Files) -> Iterator[str]:
    modules = {path for path in ours if path.endswith(".py")} | {f"{name}/__init__.py" for name in PACKAGES}
    # Not pathlib, which would take longer than the rest of the check.
    if gone := sorted(path for path in modules if not os.access(f"{_ROOT}/{path}", os.F_OK)):
        more = f" and {len(gone) - 1} more" if gone[1:] else ""
        yield (
            f"Missing from {_ROOT}: {gone[0]}{more}. That happens when another distribution with a package "
            f"named `{gone[0].partition('/')[0]}` is installed and then removed. To mend it, {_REINSTALL}."
        )


def _recorded_files(site: Path, names: tuple[str, ...]) -> Iterator[tuple[Path, Files]]:
    """Yield the metadata folder and the files of each distribution that wrote to these entries of `site`."""
    # It opens with a plain character, which makes the search of a large RECORD many times quicker.
    line = re.compile(rf'\n("?(?:{"|".join(map(re.escape, names))})[/,].*)')
    for metadata in site.glob("*.dist-info"):
        with suppress(OSError):
            lines = line.findall("\n" + (metadata / "RECORD").read_text("utf-8", errors="replace"))
            if files := {row[0]: row[1] for row in csv.reader(lines) if row[1:]}:
                yield metadata, files


def _is_changed(path: str, recorded_digest: str) -> bool:
    if not recorded_digest.startswith("sha256="):  # Compiled files have none.
        return False
    try:
        digest = urlsafe_b64encode(sha256((_ROOT / path).read_bytes()).digest()).decode().rstrip("=")
    except OSError:
        return False
    return recorded_digest != f"sha256={digest}"


def _folders(files: Files) -> str:
    packages = sorted({path.partition("/")[0] for path in files})
    return " and ".join(f"the platform's package `{name}` ({_ROOT / name})" for name in packages)


def _mend(metadata: Path) -> str:
    return f"{_OWN_ENVIRONMENT} Here, {_uninstall(metadata)}, and then {_REINSTALL}."


def _uninstall(metadata: Path) -> str:
    return f"run `{sys.executable} -m pip uninstall {_title(metadata).split()[0]}`"


def _title(metadata: Path) -> str:
    """Return a distribution's name and version, as in `some-name 1.2`."""
    name, _dash, version = metadata.stem.partition("-")
    return f"{name.replace('_', '-')} {version}"
