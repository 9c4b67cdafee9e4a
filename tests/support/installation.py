"""A real installation, in processes of its own, on whatever the suite is configured for.

On SQLite it is one `serve`. With TEST_DATABASE_URL and TEST_REDIS_URL it is `serve --web-only`, two
workers and beat. To share one among a folder's tests, import `installed` and `installation` in its conftest.
"""

import os
import secrets
import sqlite3
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from urllib.parse import urlsplit

import environ
import pytest
from redis import Redis

from tests.support.processes import Launcher, Process
from tests.support.runs import Runs
from tests.system.remote import Remote

LEASE_SECONDS = 2
PASSWORD = "correct horse battery"

SERVE, WEB, WORKER, BEAT = "serve --port 0", "serve --port 0 --web-only", "worker", "beat"


class Installation:
    """An installation with the tenant `acme`. `admin` is its administrator's client; `runs` starts runs."""

    def __init__(self, folder, database_url, redis_url, **settings):
        self.processes = []
        self._folder = folder
        self._launchers = {}
        self._parts = [WEB, WORKER, WORKER, BEAT] if redis_url else [SERVE]
        self._environment = os.environ | {
            "DJANGO_SETTINGS_MODULE": "agent_platform.settings",
            "AGENT_DATA_DIR": str(folder / "data"),
            "DATABASE_URL": database_url,
            "REDIS_URL": redis_url,
            "AGENT_LEASE_SECONDS": str(LEASE_SECONDS),
            "AGENT_OUTBOUND_ALLOW": "127.0.0.1",
            "AGENT_PLUGINS": "tests.plugin",
            "PASSWORD": PASSWORD,
            **settings,
        }

    def load(self, sql):
        """Fill the empty database from a dump."""
        if url := self._environment["DATABASE_URL"]:
            run_on_mysql(url, sql)
        else:
            (self._folder / "data").mkdir()
            with closing(sqlite3.connect(self._folder / "data" / "db.sqlite3")) as database:
                database.executescript(sql)

    def migrate(self):
        """Start the server alone, which migrates the database before the other parts may use it."""
        self._spawn(self._parts[0]).says("Ready at")

    def set_up(self):
        self.migrate()
        self.admin = self._account("create_tenant acme")
        self.runs = Runs(self.admin)

    # Processes

    @property
    def running(self):
        return [each for each in self.processes if each.alive and not each.frozen]

    @property
    def workers(self):
        """The processes that drive executions."""
        return [each for each in self.running if each.command in (SERVE, WORKER)]

    @property
    def url(self):
        server = next(each for each in self.running if each.command in (SERVE, WEB))
        return server.says(r"Ready at (\S+)/ ")[1]

    def start(self, **settings):
        """Start a process, with these settings, in place of each that has ended or is frozen."""
        missing = list(self._parts)
        for process in self.running:
            missing.remove(process.command)
        for process in [self._spawn(command, **settings) for command in missing]:
            process.says("Ready at|Worker started|Beat started")

    def caller_of(self, server):
        """Return the worker that has a connection open to this server, and so is driving the run."""
        [process] = [each for each in self.workers if each.is_calling(server)]
        return process

    def freeze(self, process):
        """Send SIGSTOP between two writes, as a process frozen within one would keep SQLite's only lock."""
        with ExitStack() as stack:
            if not self._environment["DATABASE_URL"]:
                database = sqlite3.connect(self._folder / "data" / "db.sqlite3", timeout=30)
                stack.enter_context(closing(database)).execute("BEGIN IMMEDIATE")
            process.freeze()

    def kill(self):
        for process in self.processes:
            process.kill()
        # So that what starts next has another hash seed, as it would after a real restart.
        while self._launchers:
            self._launchers.popitem()[1].close()

    def _spawn(self, command, **settings):
        key = frozenset(settings.items())
        if key not in self._launchers:
            self._launchers[key] = Launcher(self._environment | settings, self._folder)
        log = self._folder / f"{len(self.processes)}.log"
        self.processes.append(Process(command, self._launchers[key], log))
        return self.processes[-1]

    # Commands

    def command(self, command, **settings):
        """Run a command, assert that it succeeds, and return its output."""
        process = self._spawn(command, **settings)
        assert process.status() == 0, process.output
        return process.output

    def refusal(self, command, **settings):
        """Run a command, assert that it fails without a traceback, and return its output."""
        process = self._spawn(command, **settings)
        assert (process.status(), "Traceback" in process.output) == (1, False), process.output
        return process.output

    def sql(self, statement, *values):
        """Run a statement on the database, with `%s` for each value, and return its rows."""
        if url := self._environment["DATABASE_URL"]:
            import MySQLdb

            database = MySQLdb.connect(**mysql_address(url), charset="utf8mb4")
        else:
            database = sqlite3.connect(self._folder / "data" / "db.sqlite3", timeout=30)
            statement = statement.replace("%s", "?")
        with closing(database):
            (cursor := database.cursor()).execute(statement, values)
            rows = list(cursor.fetchall())
            database.commit()
        return rows

    def add_model(self, provider):
        self.command(f"add_model --tenant acme --base-url {provider.url} --model scripted")

    def add_interface(self, code, url):
        script = self._folder / "add_interface.py"
        script.write_text(
            "from agent_platform.tenancy.models import Tenant\n"
            "from tools.interfaces.models import DataInterface\n"
            "acme = Tenant.objects.get(code='acme')\n"
            f"DataInterface(tenant=acme, code={code!r}, method='POST', url={url!r}).save()"
        )
        self.command(f"shell --no-imports -c exec(open({script.name!r}).read())")

    def member(self, name, *permissions):
        return self._account(
            f"create_user {name} --tenant acme" + "".join(f" --permission {each}" for each in permissions)
        )

    @cached_property
    def teammate(self):
        """A member of the same tenant, with no permissions."""
        return self.member("teammate")

    @cached_property
    def outsider(self):
        """The administrator of another tenant."""
        return self._account("create_tenant other")

    def _account(self, command):
        token = self.command(f"{command} --password-env PASSWORD").splitlines()[-1]
        return Remote(lambda: self.url, token)


def mysql_address(url):
    """Return the parts of a database's URL as the driver's keywords."""
    parts = environ.Env.db_url_config(url)
    keywords = {"HOST": "host", "PORT": "port", "USER": "user", "PASSWORD": "password", "NAME": "database"}
    return {keyword: parts[key] for key, keyword in keywords.items() if parts[key]}


def run_on_mysql(url, script):
    import MySQLdb  # An extra, which the suite does without on SQLite.

    with MySQLdb.connect(**mysql_address(url), charset="utf8mb4", autocommit=True) as connection:
        cursor = connection.cursor()
        cursor.execute(script)
        while cursor.nextset():
            pass


@contextmanager
def scratch_database(server_url, name):
    run_on_mysql(server_url, f"CREATE DATABASE {name} CHARACTER SET utf8mb4")
    try:
        yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
    finally:
        run_on_mysql(server_url, f"DROP DATABASE {name}")


def _forget_keys(redis_url, database_name):
    with Redis.from_url(redis_url) as redis:
        for key in redis.scan_iter(f"agent.{database_name}*", count=1000):
            redis.delete(key)


@contextmanager
def empty_installation(folder, **settings):
    """Yield an installation with an empty database of its own, and no process yet."""
    name = f"test_installation_{secrets.token_hex(6)}"
    server_url = os.environ.get("TEST_DATABASE_URL", "")
    # The name of its database is what keeps an installation's keys apart in Redis.
    redis_url = server_url and os.environ.get("TEST_REDIS_URL", "")
    with ExitStack() as stack:
        database_url = server_url and stack.enter_context(scratch_database(server_url, name))
        if redis_url:
            stack.callback(_forget_keys, redis_url, name)
        installation = Installation(folder, database_url, redis_url, **settings)
        stack.callback(installation.kill)
        yield installation


@pytest.fixture(scope="package")
def installed(tmp_path_factory):
    """Yield the package's installation. Fixtures that add to it need this scope: modules interleave."""
    with empty_installation(tmp_path_factory.mktemp("installation")) as installation:
        installation.set_up()
        yield installation


@pytest.fixture
def installation(installed, request):
    """Yield the installation with all processes up. A failure shows their output; a traceback is an error."""
    failures = request.session.testsfailed
    installed.start()
    yield installed
    output = "".join(
        f"{each}\n{new_output}\n" for each in installed.processes if (new_output := each.new_output())
    )
    print(output)
    if request.session.testsfailed > failures:
        installed.kill()  # Some may be frozen, or have that test's own settings.
    assert "Traceback" not in output
