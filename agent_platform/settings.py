"""Every setting. Those declared with `option` come from the environment, and docs/settings.md lists them."""

from pathlib import Path
from typing import Any

import django_stubs_ext

from agent_platform.options import env, generated_secret_key, option, read_dotenv

django_stubs_ext.monkeypatch()
read_dotenv()

MIB = 1024 * 1024

# Installation

AGENT_DATA_DIR = Path(
    option("AGENT_DATA_DIR", "./data", "Holds the SQLite file, uploads and the generated secret key.")
).resolve()
AGENT_DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
DATABASE_URL = option("DATABASE_URL", "", "`mysql://USER:PASSWORD@HOST:PORT/NAME`. Unset: SQLite.")
REDIS_URL = option(
    "REDIS_URL", "", "`redis://HOST:PORT/DB`, for the broker, cache and channel layer. Unset: in the process."
)
SECRET_KEY = option(
    "SECRET_KEY",
    "",
    "Signs sessions and encrypts secrets, so every process needs the same. Unset: generated.",
) or generated_secret_key(AGENT_DATA_DIR)
SECRET_KEY_FALLBACKS: list[str] = option(
    "SECRET_KEY_FALLBACKS", [], "Earlier keys. Sessions and secrets that were made under them stay readable."
)
ALLOWED_HOSTS = option(
    "ALLOWED_HOSTS", ["localhost", "127.0.0.1", "[::1]"], "The names that the server answers to."
)
DEBUG = option("DEBUG", False, "Django's debug pages. Never in production.")
AGENT_PLUGINS: list[str] = option(
    "AGENT_PLUGINS", [], "Further Django apps, which may register node types, rules and tools."
)
AGENT_OUTBOUND_ALLOW: list[str] = option(
    "AGENT_OUTBOUND_ALLOW", [], "Hosts or networks that tenants' calls may reach although they aren't public."
)
AGENT_LEASE_SECONDS = option(
    "AGENT_LEASE_SECONDS", 30.0, "How long a silent worker keeps an execution before another takes it over."
)
AGENT_WORKER_THREADS = option(
    "AGENT_WORKER_THREADS", 32, "Executions that one worker drives at once. Each uses a database connection."
)

# Limits

AGENT_MAX_DEFINITION_BYTES = option("AGENT_MAX_DEFINITION_BYTES", 2 * MIB, "The size of a definition.")
AGENT_MAX_NODES = option("AGENT_MAX_NODES", 2000, "The nodes in a definition.")
AGENT_MAX_NESTING = option("AGENT_MAX_NESTING", 8, "How deep blocks and sub-workflows nest.")
AGENT_MAX_JSON_DEPTH = option("AGENT_MAX_JSON_DEPTH", 64, "How deep any JSON value nests.")
AGENT_MAX_VALUE_BYTES = option(
    "AGENT_MAX_VALUE_BYTES", 4 * MIB, "The size of a run's input, a step's output or an HTTP response."
)
AGENT_MAX_STEPS = option("AGENT_MAX_STEPS", 100_000, "The steps in a run.")
AGENT_MAX_SCRIPT_SECONDS = option("AGENT_MAX_SCRIPT_SECONDS", 10.0, "The longest `timeoutMs` of a script.")
AGENT_MAX_SCRIPT_BYTES = option("AGENT_MAX_SCRIPT_BYTES", 64 * MIB, "The memory of a script.")
AGENT_MAX_WAIT_DAYS = option("AGENT_MAX_WAIT_DAYS", 366, "The longest timer or timeout.")

# Django

INSTALLED_APPS = [
    "agent_platform",
    "unfold",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "rest_framework",
    "agent_platform.tenancy",
    "agent_platform.llm",
    "tools",
    "workflows",
    *AGENT_PLUGINS,
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
ROOT_URLCONF = "agent_platform.urls"
AUTH_USER_MODEL = "tenancy.User"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
STATIC_URL = "/static/"
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
TIME_ZONE = "UTC"
USE_TZ = True

# The database

_database: dict[str, Any] = (
    env.db_url_config(DATABASE_URL)
    if DATABASE_URL
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": AGENT_DATA_DIR / "db.sqlite3"}
)
if _database["ENGINE"].endswith("sqlite3"):
    _database["ENGINE"] = "agent_platform.db.sqlite"
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
else:
    _database["OPTIONS"] = {"charset": "utf8mb4", **_database.get("OPTIONS", {})}
DATABASES = {"default": _database}

# The cache and the channel layer; celery.py has the broker

# Installations that share one Redis keep apart by the name of their database.
REDIS_PREFIX = f"agent.{Path(_database['NAME']).name}"
CACHES: dict[str, Any] = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}}
CHANNEL_LAYERS: dict[str, Any] = {"default": {"BACKEND": "channels.layers.InMemoryChannelLayer"}}
if REDIS_URL:
    CACHES["default"] = {
        "BACKEND": "django_redis.cache.RedisCache",
        "LOCATION": REDIS_URL,
        "KEY_PREFIX": REDIS_PREFIX,
        "OPTIONS": {"SOCKET_CONNECT_TIMEOUT": 2, "SOCKET_TIMEOUT": 2},
    }
    CHANNEL_LAYERS["default"] = {
        "BACKEND": "channels_redis.core.RedisChannelLayer",
        # The socket must outlast the layer's own five-second blocking read.
        "CONFIG": {"hosts": [{"address": REDIS_URL, "socket_timeout": 15}], "prefix": REDIS_PREFIX},
    }
