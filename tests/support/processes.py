"""`agent-platform` commands as processes of their own, which a test can watch and signal."""

import os
import re
import signal
import subprocess
import sys
import threading
from multiprocessing import Pipe

import psutil

from tests.support.docs import ROOT
from tests.support.worker import eventually


class Launcher:
    """The parent of the processes that have this environment: see launcher.py."""

    def __init__(self, environment, folder):
        self._lock = threading.Lock()
        self._requests, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-m", "tests.support.launcher", str(theirs.fileno())],
                cwd=folder,
                env=environment | {"PYTHONPATH": str(ROOT)},
                pass_fds=[theirs.fileno()],
            )

    def ask(self, *request):
        with self._lock:
            self._requests.send(request)
            return self._requests.recv()

    def close(self):
        self._process.kill()
        self._process.wait()
        self._requests.close()


class Process:
    """A running `agent-platform` command, with its output in a file."""

    def __init__(self, command, launcher, log):
        self.command = command
        self.frozen = False
        self._launcher = launcher
        self._log = log
        self._shown = 0
        self._status = None
        self._reaping = threading.Lock()
        log.touch()
        self.pid = launcher.ask("start", command.split(), log)

    def __repr__(self):
        return f"<{self.command}, pid {self.pid}>"

    @property
    def alive(self):
        return self._wait(os.WNOHANG) is None

    @property
    def output(self):
        return self._log.read_text()

    def new_output(self):
        """Return the output since the last call."""
        new_output = self.output[self._shown :]
        self._shown += len(new_output)
        return new_output

    def says(self, pattern):
        eventually(lambda: re.search(pattern, self.output) or not self.alive, 90)
        found = re.search(pattern, self.output)
        assert found, f"{self} ended:\n{self.output}"
        return found

    def is_calling(self, server):
        return any(
            each.status == psutil.CONN_ESTABLISHED and each.raddr.port == server.port
            for each in psutil.Process(self.pid).net_connections("tcp")
        )

    def kill(self):
        self._signal(signal.SIGKILL)
        self._wait(0)

    def terminate(self):
        self._signal(signal.SIGTERM)

    def status(self):
        eventually(lambda: not self.alive, 60)
        return self._status

    def freeze(self):
        self._signal(signal.SIGSTOP)
        self._wait(os.WUNTRACED)
        self.frozen = True

    def thaw(self):
        self._signal(signal.SIGCONT)
        self.frozen = False

    def _signal(self, number):
        if self.alive:
            os.kill(self.pid, number)

    def _wait(self, flags):
        with self._reaping:
            if self._status is None:
                pid, status = self._launcher.ask("wait", self.pid, flags)
                if pid and not os.WIFSTOPPED(status):
                    self._status = os.waitstatus_to_exitcode(status)
            return self._status
