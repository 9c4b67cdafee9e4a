"""Finds commits where they reach the database, so that the engine cannot gain one that is not tried."""

import re

_READ = re.compile(r"\s*(SELECT|BEGIN|SAVEPOINT|RELEASE|ROLLBACK|SET|PRAGMA)\b", re.IGNORECASE)


def watched_connection(plain, watcher):
    """A twin of `plain` that tells the watcher of each transaction, and of each write that commits by itself.

    `begins()` comes while no lock is held. `commits(statement)` and `committed()` stand on either side of
    the commit, if there is anything to commit. Any of them may raise.
    """

    class Watched(type(plain)):
        first_write = None

        def set_autocommit(self, autocommit, **options):
            if not autocommit:
                watcher.begins()
                self.first_write = None
            super().set_autocommit(autocommit, **options)

        def commit(self):
            try:
                self.around(self.first_write, super().commit)
            except BaseException:
                self.rollback()  # As the server does for a dead client. It also drops the `on_commit` calls.
                raise

        def execute(self, execute, sql, *more):
            if _READ.match(sql):
                return execute(sql, *more)
            if self.in_atomic_block:
                self.first_write = self.first_write or sql
                return execute(sql, *more)
            watcher.begins()
            return self.around(sql, lambda: execute(sql, *more))

        def around(self, write, commit):
            if write is None:
                return commit()
            watcher.commits(re.match(r"[A-Z ]+\S+", write)[0])
            result = commit()
            watcher.committed()
            return result

        def close(self):
            """A step's thread closes its own connection, and here it has only borrowed this one."""

        def really_close(self):
            super().close()

    connection = Watched(plain.settings_dict, plain.alias)
    if connection.vendor == "sqlite":
        # With RETURNING, it would commit only once the result had been read.
        connection.features.can_return_columns_from_insert = False
    connection.execute_wrappers.append(connection.execute)
    return connection
