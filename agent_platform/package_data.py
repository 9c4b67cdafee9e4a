"""Locates the folders that lie beside the package in a checkout, and inside it in a wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

DOCS = _ROOT / "docs"
EXAMPLES = _ROOT / "examples"
TEMPLATES = _ROOT / "templates"
