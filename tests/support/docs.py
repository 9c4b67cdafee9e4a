import os
from pathlib import Path

ROOT = Path(__file__).parents[2]


def assert_current(path, text):
    """Assert that a generated page, by its path from the root, holds this text. UPDATE_DOCS=1 rewrites it."""
    page = ROOT / path
    if os.environ.get("UPDATE_DOCS") == "1":
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text(text, encoding="utf-8")
    assert page.is_file(), f"{path} is missing. Run this test with UPDATE_DOCS=1."
    assert page.read_text(encoding="utf-8") == text, f"{path} is stale. Run this test with UPDATE_DOCS=1."
