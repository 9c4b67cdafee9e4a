import os
import signal
import sys
from argparse import ArgumentParser
from secrets import randbelow

import django

SHAPES = ("distributed", "embedded")


def main():
    parser = ArgumentParser("make chaos", description="Runs workflows while their workers and servers fail.")
    parser.add_argument("--seed", type=int, default=randbelow(10**6), help="Default: a new one.")
    parser.add_argument("--runs", type=int, default=1000, help="Default: %(default)s.")
    parser.add_argument("--rounds", type=int, default=4, help="Of every fault. Default: %(default)s.")
    parser.add_argument("--seconds", type=int, default=1200, help="The time limit. Default: %(default)s.")
    parser.add_argument("--only", choices=SHAPES, help="Default: both, one after the other.")
    options = vars(parser.parse_args())
    shapes = [only] if (only := options.pop("only")) else SHAPES

    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from tests.chaos import campaign, faults, verdict

    if not 0 < options["rounds"] * len(faults.KINDS) * faults.MIN_RUNS <= options["runs"]:
        parser.error(f"Give at least one round, and {len(faults.KINDS) * faults.MIN_RUNS} runs for each.")
    # An exit unwinds, and so ends the processes that were started.
    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda *_signal: sys.exit("Stopped."))
    has_failed = False
    for shape in shapes:
        print(f"Seed {options['seed']}, {shape}. This takes at most {options['seconds']} s.", flush=True)
        if embedded := shape == "embedded":
            # It has fewer kinds of fault, and as many runs for each.
            options["runs"] = options["runs"] * len(faults.EMBEDDED_KINDS) // len(faults.KINDS)
        evidence = campaign.run(**options, embedded=embedded)
        print(verdict.report(evidence))
        has_failed |= bool(verdict.problems(evidence))
    sys.exit(has_failed)


main()
