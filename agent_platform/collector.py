"""Tunes Python's garbage collector, whose full passes stop every thread to walk the whole heap."""

import atexit
import gc


def tune() -> None:
    """Make passes rarer, and spare the exit its own. Every process calls this as Django starts."""
    # At the default threshold, passes take up to a fifth of a large validation.
    gc.set_threshold(20_000)
    atexit.register(freeze)


def freeze() -> None:
    """Leave all that exists now, such as the imported modules, out of later passes."""
    gc.freeze()
