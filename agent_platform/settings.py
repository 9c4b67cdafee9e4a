"""Every setting. Those declared with `option` come from the environment, and docs/settings.md lists them."""

import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import django_stubs_ext
from django.core.exceptions import ImproperlyConfigured

from agent_platform import installation, package_data, tls
from agent_platform.env import generated_secret_key, option, read_dotenv

# Here, because every way of starting reads the settings before it imports our other packages.
installation.check()
django_stubs_ext.monkeypatch()
read_dotenv()

MIB = 1024 * 1024

# Installation

AGENT_DATA_DIR = Path(
    option(
        "AGENT_DATA_DIR", "./data", "Holds the SQLite file, the generated secret key and workers' lock files."
    )
).resolve()
AGENT_DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
DATABASE_URL = option(
    "DATABASE_URL",
    "",
    "`mysql://USER:PASSWORD@HOST:PORT/NAME`, with `?ssl_mode=REQUIRED` for [TLS](deploying.md#tls). "
    "Unset: SQLite.",
)
REDIS_URL = tls.redis_url(
    option(
        "REDIS_URL",
        "",
        "`redis://HOST:PORT/DB`, or `rediss://…` for [TLS](deploying.md#tls): the broker, cache and channel "
        "layer. Unset: in the process.",
    )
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
CSRF_TRUSTED_ORIGINS: list[str] = option(
    "CSRF_TRUSTED_ORIGINS",
    [],
    "The addresses that browsers use when a proxy is in front, such as `https://agents.example.com`. "
    "If all are HTTPS, cookies travel only over HTTPS.",
)
LANGUAGE_CODE = option(
    "LANGUAGE_CODE",
    "en",
    "`en` or `zh-hans`, for text that no browser asks for: a run's errors, notices, mail and the terminal.",
)
DEBUG = option("DEBUG", False, "Django's debug pages. Never in production.")
AGENT_PLUGINS: list[str] = option(
    "AGENT_PLUGINS", [], "Further Django apps, which may register node types, rules and tools."
)
for _plugin in AGENT_PLUGINS:
    if not find_spec(_plugin.partition(".")[0]):
        raise ImproperlyConfigured(
            f"AGENT_PLUGINS names {_plugin!r}, which is not installed in {sys.prefix}. Install it there."
        )
AGENT_OUTBOUND_ALLOW: list[str] = option(
    "AGENT_OUTBOUND_ALLOW", [], "Hosts or networks that tenants' calls may reach although they aren't public."
)
AGENT_LEASE_SECONDS = option(
    "AGENT_LEASE_SECONDS", 30.0, "How long a silent worker keeps an execution before another takes it over."
)
AGENT_SHUTDOWN_SECONDS = option(
    "AGENT_SHUTDOWN_SECONDS", 5.0, "How long a process that is asked to stop lets its steps in flight finish."
)
AGENT_LOG_LEVEL = option(
    "AGENT_LOG_LEVEL",
    "WARNING",
    "`DEBUG`, `INFO` (each run that waits or ends), `WARNING` or `ERROR`.",
).upper()
if AGENT_LOG_LEVEL not in ("DEBUG", "INFO", "WARNING", "ERROR"):
    raise ImproperlyConfigured("AGENT_LOG_LEVEL must be DEBUG, INFO, WARNING or ERROR.")
AGENT_METRICS_TOKEN = option(
    "AGENT_METRICS_TOKEN",
    "",
    "The bearer token of [`/metrics`](monitoring.md#metrics). Unset: that route is off.",
)
AGENT_WORKER_THREADS = option("AGENT_WORKER_THREADS", 256, "Executions that one worker drives at once.")
AGENT_WORKER_CONNECTIONS = option(
    "AGENT_WORKER_CONNECTIONS",
    32,
    "The database connections that they share, 12 at most on SQLite. "
    "A step that waits for HTTP, a model or mail holds none.",
)
AGENT_RETENTION_DAYS = option(
    "AGENT_RETENTION_DAYS", 90, "How long an ended execution and its steps are kept. 0 keeps them for good."
)
AGENT_WEBHOOK_RATE_LIMIT = option(
    "AGENT_WEBHOOK_RATE_LIMIT", True, "Off lets webhooks through unlimited, and so through a Redis outage."
)
AGENT_TRUSTED_PROXIES: list[str] = option(
    "AGENT_TRUSTED_PROXIES", [], "Addresses or networks of the proxies whose `X-Forwarded-For` is believed."
)
AGENT_USAGE_TEXT_DAYS = option(
    "AGENT_USAGE_TEXT_DAYS", 180, "How long the usage log keeps what was sent to a model. 0 keeps none."
)
AGENT_ASSISTANT_SUGGESTIONS = option(
    "AGENT_ASSISTANT_SUGGESTIONS", True, "Follow-up questions after an answer, at one more model call each."
)

# Mail

EMAIL_URL = option(
    "EMAIL_URL", "", "`smtp+tls://USER:PASSWORD@HOST:PORT`, `smtp+ssl://…` or `smtp://…`. Unset: no mail."
)
DEFAULT_FROM_EMAIL = option("DEFAULT_FROM_EMAIL", "agent-platform@localhost", "The sender of all mail.")
AGENT_PUBLIC_URL = option(
    "AGENT_PUBLIC_URL",
    "http://127.0.0.1:8000",
    "The server's address in the links that it mails. If it and all `CSRF_TRUSTED_ORIGINS` are HTTPS, "
    "plain HTTP is redirected, and browsers are told to keep to HTTPS.",
).rstrip("/")
EMAIL_SSL_CAFILE: str | None = None
if EMAIL_URL:
    vars().update(tls.email(EMAIL_URL))

# Limits

AGENT_MAX_DEFINITION_BYTES = option("AGENT_MAX_DEFINITION_BYTES", 2 * MIB, "The size of a definition.")
AGENT_MAX_NODES = option("AGENT_MAX_NODES", 2000, "The nodes in a definition.")
AGENT_MAX_NESTING = option("AGENT_MAX_NESTING", 8, "How deep blocks and sub-workflows nest.")
AGENT_MAX_JSON_DEPTH = option("AGENT_MAX_JSON_DEPTH", 64, "How deep any JSON value nests.")
AGENT_MAX_VALUE_BYTES = option(
    "AGENT_MAX_VALUE_BYTES", 4 * MIB, "The size of a run's input, a step's output or an HTTP response."
)
AGENT_MAX_UPLOAD_BYTES = option("AGENT_MAX_UPLOAD_BYTES", 32 * MIB, "The size of a request with files.")
AGENT_MAX_STEPS = option("AGENT_MAX_STEPS", 100_000, "The steps in a run.")
AGENT_MAX_RUN_BYTES = option(
    "AGENT_MAX_RUN_BYTES",
    256 * MIB,
    "All the outputs of a run's steps, with their undos' arguments. A character counts as a byte.",
)
AGENT_MAX_TRIALS = option(
    "AGENT_MAX_TRIALS", 8, "One tenant's sandbox trials at once, in each server process."
)
AGENT_MAX_SCRIPT_SECONDS = option("AGENT_MAX_SCRIPT_SECONDS", 10.0, "The longest `timeoutMs` of a script.")
AGENT_MAX_SCRIPT_BYTES = option("AGENT_MAX_SCRIPT_BYTES", 64 * MIB, "The memory of a script.")
AGENT_MAX_WAIT_DAYS = option("AGENT_MAX_WAIT_DAYS", 366, "The longest timer or timeout.")
AGENT_MAX_MESSAGE_CHARS = option(
    "AGENT_MAX_MESSAGE_CHARS", 16_000, "The length of a message to the assistant or the planner."
)
AGENT_MAX_CATALOG_CHARS = option(
    "AGENT_MAX_CATALOG_CHARS", 16_000, "How much of the planner's prompt describes the tenant's own things."
)
AGENT_MAX_DOCUMENT_CHARS = option(
    "AGENT_MAX_DOCUMENT_CHARS", 5_000_000, "The text of one document in a knowledge base."
)
AGENT_DRY_RUN_SECONDS = option(
    "AGENT_DRY_RUN_SECONDS", 15.0, "The time for a manifest's dry run. What is left after it is NOT_PROBED."
)
AGENT_MAX_WEBHOOK_BYTES = option("AGENT_MAX_WEBHOOK_BYTES", MIB, "The size of a webhook's body.")
AGENT_MAX_TRIGGER_DEPTH = option(
    "AGENT_MAX_TRIGGER_DEPTH", 8, "The length of a chain of runs that start each other by form events."
)
AGENT_MAX_PROMPT_VALUE_CHARS = option(
    "AGENT_MAX_PROMPT_VALUE_CHARS", 200_000, "The characters of a value that a template puts in a prompt."
)
AGENT_MAX_PASSAGE_CHARS = option(
    "AGENT_MAX_PASSAGE_CHARS", 4000, "The characters of a retrieved passage that a model is shown."
)
AGENT_MAX_TOOL_RESULT_CHARS = option(
    "AGENT_MAX_TOOL_RESULT_CHARS", 16_384, "The characters of the result of a model's own tool call."
)

# Django

LIBRARY_APPS = [
    "unfold.apps.BasicAppConfig",
    "agent_platform.tenancy.admin_config.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
INSTALLED_APPS = [
    # First, so that its templates and commands take the place of the libraries'.
    "agent_platform",
    *LIBRARY_APPS,
    "agent_platform.tenancy",
    "agent_platform.llm",
    "agent_platform.monitoring",
    "tools",
    "tools.records",
    "tools.approvals",
    "tools.interfaces",
    "tools.knowledge",
    "manifest",
    "workflows",
    "workflows.inbox",
    "planner",
    "planner.assistant",
    *AGENT_PLUGINS,
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "agent_platform.api.health.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "agent_platform.api.callers.middleware",
    "agent_platform.tenancy.time_zones.middleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "agent_platform.content_policy.AdminPolicyMiddleware",
    "agent_platform.failure_pages.FailurePageMiddleware",
    "agent_platform.unsent_forms.ResendMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [package_data.TEMPLATES],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["agent_platform.templatetags.builtins"],
        },
    }
]
ROOT_URLCONF = "agent_platform.urls"
AUTH_USER_MODEL = "tenancy.User"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
TIME_ZONE = "UTC"
USE_TZ = True
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "agent_platform.logs.Formatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "ERROR" if AGENT_LOG_LEVEL == "ERROR" else "WARNING"},
    "loggers": {
        # Django's own handlers are silent unless DEBUG is on, and it would log each 4xx as a warning.
        "django": {"handlers": []},
        "django.request": {"level": "ERROR"},
        # The libraries stay at WARNING: below it they log every nudge, and URLs that may hold secrets.
        **{
            app: {"level": AGENT_LOG_LEVEL}
            for app in ("agent_platform", "tools", "manifest", "workflows", "planner", *AGENT_PLUGINS)
        },
    },
}

# Logging in, and the admin

LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "home"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
UNFOLD = {
    "SITE_TITLE": "Agent Platform",
    "SITE_HEADER": "Agent Platform",
    "SITE_SYMBOL": "account_tree",
    "SITE_URL": None,
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": "/static/agent_platform/icon.svg"}],
    "SIDEBAR": {"navigation": "agent_platform.tenancy.admin_base.sidebar"},
    "DASHBOARD_CALLBACK": "agent_platform.dashboard.context",
    "SHOW_LANGUAGES": True,
    "STYLES": ["/static/agent_platform/admin.css"],
    "SCRIPTS": ["/static/agent_platform/time-zone.js", "/static/agent_platform/failed-dialogs.js"],
    "LEADING_APPS": ["workflows"],
}

# HTTPS, which ends at a proxy

SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = bool(CSRF_TRUSTED_ORIGINS) and all(
    origin.startswith("https://") for origin in CSRF_TRUSTED_ORIGINS
)
if SESSION_COOKIE_SECURE and AGENT_PUBLIC_URL.startswith("https://"):
    SECURE_SSL_REDIRECT = True
    SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|metrics)$"]
    # Believed from anyone, or a proxy that AGENT_TRUSTED_PROXIES misses would be redirected for ever.
    # Whoever claims it falsely only forgoes their own redirect.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    # The browsers' preload list takes whole domains and is hard to leave, so that is for a domain's owner.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]

# The API

# A request carries a value or a definition of the largest size, and a little more around it.
DATA_UPLOAD_MAX_MEMORY_SIZE = max(AGENT_MAX_VALUE_BYTES, AGENT_MAX_DEFINITION_BYTES) + MIB
CSRF_FAILURE_VIEW = "agent_platform.failure_pages.csrf_failure"
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "agent_platform.api.authentication.BearerAuthentication",
        "agent_platform.api.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["agent_platform.api.parsing.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["agent_platform.api.envelope.EnvelopeRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "agent_platform.api.parsing.AnyAccept",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "agent_platform.api.errors.exception_handler",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Agent Platform",
    "VERSION": version("agent-platform"),
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/agent/",
    "POSTPROCESSING_HOOKS": ["agent_platform.api.openapi.describe_endpoints"],
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "/static/agent_platform/icon.svg",
}

# The database

_database: dict[str, Any] = (
    tls.database(DATABASE_URL)
    if DATABASE_URL
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": AGENT_DATA_DIR / "db.sqlite3"}
)
if _database["ENGINE"].endswith("sqlite3"):
    _database["ENGINE"] = "agent_platform.db.sqlite"
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        # On macOS a plain fsync leaves a commit in the drive's cache.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON",
    }
else:
    _database["ENGINE"] = _database["ENGINE"].replace("django.db.backends.mysql", "agent_platform.db.mysql")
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
