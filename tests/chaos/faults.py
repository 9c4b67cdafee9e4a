"""Each fault waits for a worker to be in the middle of a call, strikes, and puts back what it broke."""

import time
from contextlib import suppress

import psutil

from tests.chaos.workload import NOTICE, PAYMENT, TRANSACTION
from tests.support.installation import BEAT, WEB

LEASE_SECONDS = 3
# Enough for each fault to find a call to strike at.
MIN_RUNS = 4
# Well over a lease, and under the 50 s after which MariaDB gives up a wait for a lock by itself.
LOCK_SECONDS = 40
SHARED_COMMIT = ("before", "after")


class Stuck(Exception):
    pass


class Faults:
    def __init__(self, installation, database, redis, partner, random, deadline):
        self._installation, self._database, self._redis = installation, database, redis
        self._partner, self._random, self._deadline = partner, random, deadline

    def wait_for(self, what, condition, seconds=float("inf")):
        deadline = min(self._deadline, time.monotonic() + seconds)
        while time.monotonic() < deadline:
            if condition():
                return
            time.sleep(0.05)
        if deadline == self._deadline:
            raise Stuck(f"The time limit came while waiting for {what}. A slow machine needs more --seconds.")
        raise Stuck(f"Waited in vain for {what}.")

    def strike(self, kind, set_off):
        """`set_off` starts the runs that it is to hit."""
        action, path = (KINDS | EMBEDDED_KINDS)[kind]
        if path in SHARED_COMMIT:
            self._kill_at_a_shared_commit(path, set_off)
            return
        self._call = self._partner.trap(path or self._random.choice([PAYMENT, NOTICE, TRANSACTION]))
        set_off()
        while True:
            self.wait_for(f"a call at which to {kind}", self._call.arrived.is_set)
            if worker := self._caller():
                break
            # The last words of a worker that an earlier fault ended.
            self._call.release()
            self._call = self._partner.trap(self._call.request.path)
        if path is None:
            self._call.release()
            time.sleep(self._random.uniform(0, 0.1))
        action(self, worker)
        self._call.release()
        self._installation.start()

    def _kill_at_a_shared_commit(self, moment, set_off):
        """See `tripwire`, which does the killing."""
        [server] = self._installation.workers
        (self._database.folder / moment).touch()
        set_off()
        self.wait_for(f"a shared commit to die {moment}", lambda: not server.alive)
        assert not (self._database.folder / moment).exists(), server.output
        self._installation.start()

    def _caller(self):
        for worker in self._installation.workers:
            with suppress(psutil.Error):
                sockets = psutil.Process(worker.pid).net_connections("tcp")
                if any(each.laddr.port == self._call.request.port for each in sockets):
                    return worker
        return None

    def _outlast_a_lease(self):
        time.sleep(LEASE_SECONDS + self._random.uniform(0, 1.5))

    def kill(self, worker):
        worker.kill()

    def terminate(self, worker):
        worker.terminate()
        self.wait_for("a worker to stop", lambda: not worker.alive)

    def freeze(self, worker):
        worker.freeze()
        self._call.release()
        time.sleep(1)
        self._outlast_a_lease()
        worker.thaw()

    def freeze_with_locks(self, worker):
        """It holds the row that every run updates, and stays frozen until another has got past that."""
        worker.freeze()
        before = self._partner.transactions
        self._call.release()
        self.wait_for("a frozen worker's row lock", lambda: self._partner.transactions > before, LOCK_SECONDS)
        worker.thaw()

    def kill_web(self, _worker):
        for process in self._installation.running:
            if process.command in (WEB, BEAT):
                process.kill()

    def kill_database(self, _worker):
        self._database.kill()
        self._call.release()
        self._outlast_a_lease()
        self._database.start()

    def restart_database(self, _worker):
        self._database.stop()
        self._database.start()

    def kill_redis(self, _worker):
        self._redis.kill()
        self._call.release()
        time.sleep(self._random.uniform(0.5, 1.5))
        self._redis.start()

    def restart_redis(self, _worker):
        self._redis.stop()
        self._redis.start()


# Each with the call that it strikes at. None is a random moment shortly after any call.
KINDS = {
    "kill -9 a worker in a payment": (Faults.kill, PAYMENT),
    "kill -9 a worker in a transaction": (Faults.kill, TRANSACTION),
    "kill -9 a worker anywhere": (Faults.kill, None),
    "stop a worker in an idempotent call": (Faults.terminate, NOTICE),
    "freeze a worker anywhere": (Faults.freeze, None),
    "freeze a worker that holds a row lock": (Faults.freeze_with_locks, TRANSACTION),
    "kill -9 the web server and beat": (Faults.kill_web, None),
    "kill -9 MariaDB in a payment": (Faults.kill_database, PAYMENT),
    "restart MariaDB": (Faults.restart_database, None),
    "kill -9 Redis": (Faults.kill_redis, None),
    "restart Redis": (Faults.restart_redis, None),
}
EMBEDDED_KINDS = {
    "kill -9 the server just before a shared commit": (None, "before"),
    "kill -9 the server just after a shared commit": (None, "after"),
    "kill -9 the server in a payment": (Faults.kill, PAYMENT),
    "kill -9 the server in a transaction": (Faults.kill, TRANSACTION),
}
