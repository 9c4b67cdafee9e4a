"""Imports the product once, and forks for each command, which then starts in a tenth of the time.

tests/support/processes.py is the other end. The tests of `serve` itself start it the ordinary way.
"""

import gc
import os
import sys
from importlib import import_module
from multiprocessing.connection import Connection

import django
from django.conf import settings

from agent_platform import cli

# Libraries that the product imports at their first use.
LAZY_IMPORTS = "celery.apps.worker", "celery.beat", "uvicorn"


def answer_until_forked(requests):
    """Serve requests to start and wait for commands. Return only in a child, with its command's arguments."""
    while True:
        match requests.recv():
            case "wait", pid, flags:
                requests.send(os.waitpid(pid, flags))
            case "start", arguments, log:
                if pid := os.fork():
                    requests.send(pid)
                    continue
                with log.open("a") as output:
                    os.dup2(output.fileno(), 1)
                    os.dup2(output.fileno(), 2)
                return arguments


def main():
    gc.disable()
    django.setup()
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher", *settings.PASSWORD_HASHERS]
    for module in settings.ROOT_URLCONF, *LAZY_IMPORTS:
        import_module(module)
    # A child's collector would otherwise touch, and so copy, all the memory that they share.
    gc.freeze()
    gc.enable()
    with Connection(int(sys.argv[1])) as requests:
        sys.argv = ["agent-platform", *answer_until_forked(requests)]
    cli.main()


if __name__ == "__main__":
    main()
