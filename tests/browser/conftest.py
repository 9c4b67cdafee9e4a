import pytest
from playwright.sync_api import expect

from tests.support.browser import launched_chromium
from tests.support.installation import PASSWORD, installation, installed

__all__ = ["installation", "installed"]

# Long enough for a busy machine. Shorter than the pages' own timeouts, which would otherwise hide a hang.
expect.set_options(timeout=12_000)


@pytest.fixture(scope="package")
def chromium():
    """One for all these tests. Each has contexts of its own."""
    with launched_chromium() as browser:
        yield browser


@pytest.fixture
def page(installation, browse):
    """A desktop browser, logged in as the tenant's administrator, far from the server's time zone."""
    desktop = {"viewport": {"width": 1440, "height": 900}, "timezone_id": "Asia/Shanghai"}
    return browse(installation.url, "acme-admin", PASSWORD, **desktop)
