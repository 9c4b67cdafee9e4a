"""The product's settings, on a scratch folder and a database of this process's own.

The suite runs on SQLite unless TEST_DATABASE_URL (and TEST_REDIS_URL) name servers.
"""

import atexit
import os
import shutil
import tempfile

_scratch = tempfile.mkdtemp(prefix="agent-platform-test-")
atexit.register(shutil.rmtree, _scratch, ignore_errors=True)
os.environ.update(
    AGENT_DATA_DIR=_scratch,
    DATABASE_URL=os.environ.get("TEST_DATABASE_URL", ""),
    REDIS_URL=os.environ.get("TEST_REDIS_URL", ""),
    AGENT_OUTBOUND_ALLOW="127.0.0.1",
)

from agent_platform.settings import *  # noqa: E402, F403
from agent_platform.settings import DATABASE_URL, DATABASES  # noqa: E402

DATABASES["default"]["TEST"] = {
    "NAME": f"test_agent_{os.getpid()}" if DATABASE_URL else f"{_scratch}/test.sqlite3"
}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
