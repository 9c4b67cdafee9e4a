"""Real Chromium, for the pages of a real server."""

import os
import shutil
from contextlib import ExitStack, closing, contextmanager

import pytest
from playwright.sync_api import sync_playwright

# The first has no toolbars to draw, which in the others cost more than our pages do.
PROGRAMS = "chromium-headless-shell", "chromium", "google-chrome"


@contextmanager
def launched_chromium():
    """Yield a browser. Until it closes, Playwright's event loop keeps this thread from the database."""
    program = os.environ.get("TEST_CHROMIUM") or next(filter(None, map(shutil.which, PROGRAMS)), None)
    if not program:
        pytest.skip("Needs Chromium on PATH, or TEST_CHROMIUM.")
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=program)) as browser,
    ):
        yield browser


@pytest.fixture
def chromium():
    with launched_chromium() as browser:
        yield browser


@pytest.fixture
def browse(chromium):
    """`browse(url, name, password)` gives a page that is logged in. A console error fails the test."""
    errors, expected = [], []
    with ExitStack() as contexts:

        def log_in(url, name, password, **options):
            page = contexts.enter_context(chromium.new_context(base_url=url, **options)).new_page()
            page.on("pageerror", lambda error: errors.append(str(error)))
            page.on("console", lambda line: errors.append(line.text) if line.type == "error" else None)
            page.goto("/login/")
            page.fill("[name=username]", name)
            page.fill("[name=password]", password)
            with page.expect_navigation():
                page.keyboard.press("Enter")
            return page

        # Chromium and the admin's htmx report each 4xx reply, and each lost connection, as an error.
        log_in.expect_refusals = lambda: expected.extend(
            ["Failed to load resource", "WebSocket connection to", "Response Status Error Code"]
        )
        yield log_in
    assert [error for error in errors if not error.startswith(tuple(expected))] == []
