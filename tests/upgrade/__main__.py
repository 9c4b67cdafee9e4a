import os
from argparse import ArgumentParser
from pathlib import Path

import django

parser = ArgumentParser("python -m tests.upgrade", description="Records the databases of a release.")
parser.add_argument("name", help="The folder that receives them, such as version_2.")
parser.add_argument("checkout", type=Path, help="A checkout of that release, after `make mysql`.")
parser.add_argument("--database-url", default="mysql://root@127.0.0.1:3306/", help="Default: %(default)s")
options = parser.parse_args()

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()
from tests.upgrade.record import record_release  # noqa: E402

record_release(options.checkout.resolve(), options.database_url, Path(__file__).parent / options.name)
