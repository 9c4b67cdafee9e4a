"""The product's settings, on a scratch folder and a database of this process's own.

The suite runs on SQLite unless TEST_DATABASE_URL (and TEST_REDIS_URL) name servers.
"""

import atexit
import os
import shutil
import tempfile
from urllib.parse import urlsplit

_scratch = tempfile.mkdtemp(prefix="agent-platform-test-")
atexit.register(shutil.rmtree, _scratch, ignore_errors=True)
_server = os.environ.get("TEST_DATABASE_URL")
os.environ.update(
    AGENT_DATA_DIR=_scratch,
    DATABASE_URL=urlsplit(_server)._replace(path=f"/test_agent_{os.getpid()}").geturl() if _server else "",
    REDIS_URL=os.environ.get("TEST_REDIS_URL", ""),
    AGENT_OUTBOUND_ALLOW="127.0.0.1",
    AGENT_PLUGINS="tests.plugin",
)

from agent_platform.settings import *  # noqa: E402, F403
from agent_platform.settings import DATABASES  # noqa: E402

DATABASES["default"]["TEST"] = {"NAME": str(DATABASES["default"]["NAME"]), "CHARSET": "utf8mb4"}
if not _server:
    # These commits need not outlast a power cut. The tests that kill a process use the product's settings.
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
