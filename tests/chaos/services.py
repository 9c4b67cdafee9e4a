"""A MariaDB and a Redis to break, each on a free port of loopback, and an embedded server's SQLite."""

import getpass
import os
import shutil
import socket
import sqlite3
import subprocess
from contextlib import closing, suppress

import redis

from tests.support.worker import eventually

_PATH = os.environ["PATH"] + os.pathsep + "/usr/sbin"


def missing():
    return [each for each in ("mariadbd", "mariadb-install-db", "redis-server") if not _find(each)]


def _find(program):
    return shutil.which(program, path=_PATH)


class Service:
    def __init__(self, folder):
        self.folder = folder
        self._log = folder / "server.log"
        self._process = None
        folder.mkdir()
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def start(self):
        with self._log.open("a") as log:
            self._process = subprocess.Popen(self.command(), cwd=self.folder, stdout=log, stderr=log)
        eventually(lambda: self._process.poll() is not None or self.answers(), 90)
        assert self._process.poll() is None, self._log.read_text()

    def stop(self):
        self._process.terminate()
        self._process.wait(90)

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()


class MariaDB(Service):
    def __init__(self, folder):
        super().__init__(folder)
        self.url = f"mysql://root@127.0.0.1:{self.port}/chaos"
        # No file of this machine's own MariaDB is read, and none of its temporary files is cleared.
        self._options = [
            "--no-defaults",
            f"--user={getpass.getuser()}",
            f"--datadir={folder}/data",
            f"--tmpdir={folder}",
            "--innodb-log-file-size=16M",
            # A killed process loses nothing that it has written, so waiting for the disk would show nothing.
            "--innodb-flush-method=nosync",
            "--debug-no-sync",
        ]

    def set_up(self):
        install = [_find("mariadb-install-db"), *self._options, "--auth-root-authentication-method=normal"]
        done = subprocess.run([*install, "--skip-test-db"], capture_output=True, text=True, timeout=90)
        assert done.returncode == 0, done.stdout + done.stderr
        self.start()
        self.query("CREATE DATABASE chaos CHARACTER SET utf8mb4")

    def command(self):
        address = ["--bind-address=127.0.0.1", f"--port={self.port}", "--socket=socket"]
        return [_find("mariadbd"), *self._options, *address, "--max-connections=500"]

    def query(self, statement):
        import MySQLdb  # An extra, which the suite does without on SQLite.

        with MySQLdb.connect(host="127.0.0.1", port=self.port, user="root") as connection:
            cursor = connection.cursor()
            cursor.execute(statement)
            return cursor.fetchall()

    def answers(self):
        import MySQLdb

        with suppress(MySQLdb.OperationalError):
            return self.query("SELECT 1")


class Redis(Service):
    """It saves nothing, so each restart loses every message."""

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        return [_find("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    def answers(self):
        with suppress(redis.ConnectionError), redis.Redis.from_url(self.url) as client:
            return client.ping()


class SQLite:
    """It answers to the same queries as the MariaDB."""

    def __init__(self, folder):
        self.folder = folder

    def query(self, statement):
        with closing(sqlite3.connect(":memory:", timeout=30)) as database:
            database.execute("ATTACH ? AS chaos", [str(self.folder / "db.sqlite3")])
            return database.execute(statement).fetchall()
