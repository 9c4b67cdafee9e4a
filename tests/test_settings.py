import runpy
import sqlite3
import stat
from contextlib import closing

import pytest
from django.core import checks
from django.core.exceptions import ImproperlyConfigured

from agent_platform import env
from tests.support.docs import ROOT, assert_current

INTRODUCTION = """\
# Settings

<!-- Generated from agent_platform/settings.py by: UPDATE_DOCS=1 pytest tests/test_settings.py -->

Settings come from the environment, or from a `.env` file in the working directory; the environment wins.
Lists are separated by commas, and switches are `on` or `off`. An `AGENT_*` name that is not in this table
is a warning at start-up.

| name | default | meaning |
|---|---|---|
"""


def shown(default):
    if isinstance(default, bool):
        return "on" if default else "off"
    if isinstance(default, list):
        default = ",".join(default)
    return "" if default == "" else f"`{str(default).removesuffix('.0')}`"


def test_the_manual_lists_every_setting():
    rows = [f"| `{o.name}` | {shown(o.default)} | {o.meaning} |\n" for o in env.OPTIONS.values()]
    assert_current("docs/settings.md", INTRODUCTION + "".join(rows))


def test_a_stale_page_fails_until_it_is_rewritten(tmp_path, monkeypatch):
    page = tmp_path / "page.md"
    page.write_text("old")
    monkeypatch.delenv("UPDATE_DOCS", raising=False)
    with pytest.raises(AssertionError, match="stale"):
        assert_current(page, "new")
    monkeypatch.setenv("UPDATE_DOCS", "1")
    assert_current(page, "new")
    assert page.read_text() == "new"


def test_a_misspelt_name_is_a_warning_that_offers_the_nearest(monkeypatch):
    monkeypatch.setenv("AGENT_LEASE_SECS", "5")
    monkeypatch.setenv("AGENT_MAX_NODES", "5")
    hints = {warning.msg.split()[0]: warning.hint for warning in checks.run_checks()}
    assert "AGENT_LEASE_SECONDS" in hints["AGENT_LEASE_SECS"]
    assert "AGENT_MAX_NODES" not in hints


@pytest.fixture
def read(monkeypatch):
    monkeypatch.setattr(env, "OPTIONS", {})

    def read(text, default):
        monkeypatch.setenv("SAMPLE", text)
        return env.option("SAMPLE", default, "")

    return read


@pytest.mark.parametrize(
    ("text", "default", "value"),
    [("Off", True, False), (" a, b,", [], ["a", "b"]), ("0.5", 30.0, 0.5), ("", 7, 7)],
)
def test_a_setting_takes_the_type_of_its_default(read, text, default, value):
    assert read(text, default) == value


@pytest.mark.parametrize(("text", "default"), [("maybe", True), ("ten", 1), ("-1", 1), ("nan", 1.0)])
def test_a_bad_value_stops_the_start_and_names_the_setting(read, text, default):
    with pytest.raises(ImproperlyConfigured, match="SAMPLE must be"):
        read(text, default)


def test_a_dotenv_file_from_windows_is_read_and_the_environment_wins(tmp_path, monkeypatch):
    (tmp_path / ".env").write_bytes(b"\xef\xbb\xbfFIRST=1\r\nSECOND=2\r\n")
    monkeypatch.chdir(tmp_path)
    environment = {"SECOND": "mine"}
    monkeypatch.setattr(type(env.env), "ENVIRON", environment)
    env.read_dotenv()
    assert environment == {"FIRST": "1", "SECOND": "mine"}


def test_the_generated_key_is_kept_and_private(tmp_path):
    assert env.generated_secret_key(tmp_path) == env.generated_secret_key(tmp_path)
    assert stat.S_IMODE((tmp_path / "secret_key").stat().st_mode) == 0o600


def test_sqlite_has_the_drive_write_each_commit_out(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "")
    database = runpy.run_path(ROOT / "agent_platform/settings.py")["DATABASES"]["default"]
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(database["OPTIONS"]["init_command"])
        assert connection.execute("PRAGMA fullfsync").fetchone() == (1,)
