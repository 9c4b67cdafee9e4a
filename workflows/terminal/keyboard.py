"""Reads lines from standard input, and stops waiting when the question is withdrawn."""

import sys
import termios
from collections.abc import Callable
from io import FileIO
from select import select

POLL_SECONDS = 0.2


class Withdrawn(Exception):
    """The question no longer stands."""


def is_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def discard_typed() -> None:
    """Discard pending input, so that what was typed before a question cannot answer it."""
    if is_terminal():
        termios.tcflush(sys.stdin, termios.TCIFLUSH)


def read_line(wanted: Callable[[], bool]) -> str:
    if sys.stdin is None:
        raise EOFError
    # Unbuffered, or `select` would miss the lines that a buffer had taken already.
    with FileIO(sys.stdin.fileno(), closefd=False) as source:
        while not select([source], [], [], POLL_SECONDS)[0]:
            if not wanted():
                discard_typed()
                raise Withdrawn
        if not (line := source.readline()):
            raise EOFError
    return line.decode("utf-8-sig").strip()
