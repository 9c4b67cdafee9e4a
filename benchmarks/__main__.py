import os
import pkgutil
import platform
from argparse import ArgumentParser
from importlib import import_module

from benchmarks import rounds, scratch, workloads


def main() -> None:
    known = [module.name for module in pkgutil.iter_modules(workloads.__path__)]
    parser = ArgumentParser("python -m benchmarks", description="Runs workloads on a scratch database.")
    parser.add_argument("--workload", action="append", choices=known, help="Default: all of them.")
    parser.add_argument("--rounds", type=int, help="Default: the workload's own, or else 40.")
    parser.add_argument("--database-url", default="", help="A MySQL or MariaDB server. Default: SQLite.")
    parser.add_argument("--redis-url", default="", help="With --database-url: send nudges through Redis.")
    parser.add_argument("--profile", action="store_true", help="Also profile our side.")
    options = parser.parse_args()
    if options.rounds is not None and options.rounds < 2:
        parser.error("--rounds must be at least 2.")
    if options.redis_url and not options.database_url:
        parser.error("--redis-url needs --database-url.")

    with scratch.installation(options.database_url, options.redis_url) as database:
        print(f"{database}, Python {platform.python_version()}, {os.cpu_count()} cores")
        for name in options.workload or known:
            workload = import_module(f"{workloads.__name__}.{name}")
            print(f"\n{name}: {workload.__doc__}")
            times = options.rounds or getattr(workload, "ROUNDS", 40)
            if hasattr(workload, "measure"):
                workload.measure(times)
                continue
            with workload.contenders() as contenders:
                results = rounds.compare(contenders, times, getattr(workload, "WARM_UP_ROUNDS", 3))
                if hasattr(workload, "judge"):
                    workload.judge(*results)
                if options.profile:
                    rounds.profile(contenders[0], times)


if __name__ == "__main__":
    main()
