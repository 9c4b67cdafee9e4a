"""Made-up distributions are installed as pip would, beside a small copy of the platform."""

import os
import runpy
import shutil
import subprocess
import sys
import tomllib
from base64 import urlsafe_b64encode
from hashlib import sha256

import pytest
from django.core.exceptions import ImproperlyConfigured

from agent_platform.installation import PACKAGES
from tests.support.docs import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
MODULE, FUNCTION = PROJECT["project"]["scripts"]["agent-platform"].split(":")
FORCED = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
LAUNCHER = {target: (ROOT / source).read_text() for source, target in FORCED.items()}
OURS = {
    **{f"{package}/__init__.py": "" for package in PACKAGES},
    "agent_platform/installation.py": (ROOT / "agent_platform/installation.py").read_text(),
    "agent_platform/cli.py": "def main(): print('started')",
    "workflows/apps.py": "",
}

each_package = pytest.mark.parametrize("package", PACKAGES)


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def theirs(package):
    return {f"{package}/__init__.py": "import what_they_need", f"{package}/theirs.py": ""}


class Environment:
    def __init__(self, folder):
        self.site, self.clone, self.extra, self.cwd = (
            folder / name for name in ("site", "clone", "extra", "cwd")
        )
        self.cwd.mkdir()

    def install(self, name, files, version="1.2"):
        metadata = f"{name.replace('-', '_')}-{version}.dist-info"
        digests = {path: urlsafe_b64encode(sha256(text.encode()).digest()) for path, text in files.items()}
        record = "".join(f"{path},sha256={each.decode().rstrip('=')},0\r\n" for path, each in digests.items())
        write(self.site, {**files, f"{metadata}/RECORD": record, f"{metadata}/METADATA": f"Name: {name}"})

    def uninstall(self, name, files):
        shutil.rmtree(self.site / f"{name.replace('-', '_')}-1.2.dist-info")
        for path in files:
            (self.site / path).unlink()

    def install_wheel(self):
        self.install("agent-platform", OURS | LAUNCHER)

    def install_editable(self):
        write(self.clone, OURS)
        self.install("agent-platform", LAUNCHER)

    def start(self):
        path = os.pathsep.join(map(str, [self.extra, self.site, self.clone]))
        command = [sys.executable, "-S", "-P", "-B", "-c", f"import {MODULE}; {MODULE}.{FUNCTION}()"]
        return subprocess.run(command, env={"PYTHONPATH": path}, cwd=self.cwd, capture_output=True, text=True)

    def refusal(self):
        done = self.start()
        assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (1, "", False), done.stderr
        return done.stderr

    def starts_quietly(self):
        done = self.start()
        return (done.stdout, done.stderr) == ("started\n", "")


@pytest.fixture
def environment(tmp_path):
    return Environment(tmp_path)


def test_the_check_knows_every_top_level_package():
    assert set(PACKAGES) == set(PROJECT["tool"]["importlinter"]["root_packages"])


@each_package
def test_a_distribution_that_overwrote_our_files_is_named(environment, package):
    environment.install_wheel()
    environment.install("other-flows", theirs(package))
    said = environment.refusal()
    assert "other-flows" in said and f"`{package}`" in said and "uninstall" in said.lower()


def test_so_is_one_that_overwrote_only_an_inner_module(environment):
    environment.install_wheel()
    environment.install("other-flows", {"workflows/apps.py": "theirs = 1"})
    assert "other-flows 1.2 has overwritten" in environment.refusal()


@each_package
def test_one_that_came_first_is_named_in_a_warning_as_our_files_are_whole(environment, package):
    environment.install("other-flows", theirs(package))
    environment.install_wheel()
    done = environment.start()
    assert done.stdout == "started\n"
    assert (
        done.stderr.count("Warning: other-flows 1.2") == done.stderr.count("pip uninstall other-flows") == 1
    )


@each_package
@pytest.mark.parametrize("as_module", [False, True])
def test_one_that_hides_an_editable_install_is_named(environment, package, as_module):
    environment.install_editable()
    environment.install("other-flows", {f"{package}.py": ""} if as_module else theirs(package))
    said = environment.refusal()
    assert "other-flows" in said and f"`{package}`" in said


@each_package
def test_files_that_left_with_another_distribution_are_missed(environment, package):
    environment.install_wheel()
    environment.install("other-flows", theirs(package))
    environment.uninstall("other-flows", theirs(package))
    said = environment.refusal()
    assert f"{package}/__init__.py" in said and "--force-reinstall" in said

    environment.install_wheel()
    assert environment.starts_quietly()


def test_so_is_an_inner_module(environment):
    environment.install_wheel()
    (environment.site / "workflows/apps.py").unlink()
    assert "workflows/apps.py" in environment.refusal()


@each_package
@pytest.mark.parametrize("file", ["{}.py", "{}/__init__.py"])
def test_a_module_or_package_on_the_path_is_named(environment, package, file):
    environment.install_wheel()
    write(environment.extra, {file.format(package): ""})
    said = environment.refusal()
    assert str(environment.extra / package) in said and "PYTHONPATH" in said


@pytest.mark.parametrize("install", [Environment.install_wheel, Environment.install_editable])
def test_what_does_no_harm_raises_no_alarm(environment, install):
    install(environment)
    environment.install("neighbour", {"toolshed/__init__.py": "", "neighbour/workflows/__init__.py": ""})
    write(environment.site, {"no_record-1.dist-info/METADATA": "", "odd-1.dist-info/RECORD": "tools/x\n\0"})
    write(environment.extra, {"tools/script.py": "", "workflows/order.json": "{}"})
    write(environment.cwd, {"planner.py": ""})
    assert environment.starts_quietly()


def test_nor_does_a_file_that_the_operator_edited_or_the_record_of_an_earlier_version(environment):
    environment.install("agent-platform", OURS | {"tools/old.py": ""}, "0.1")
    environment.install_wheel()
    (environment.site / "tools/old.py").unlink()
    write(environment.site, {"workflows/apps.py": "patched = True"})
    assert environment.starts_quietly()


def test_nor_does_a_link_to_our_own_package(environment):
    environment.install_editable()
    environment.extra.mkdir()
    (environment.extra / "tools").symlink_to(environment.clone / "tools")
    assert environment.starts_quietly()


@pytest.mark.parametrize(
    "program",
    [
        "from agent_platform.cli import main; main()",
        "import agent_platform.asgi",
        "from agent_platform.celery import app; app.conf.broker_url",
    ],
)
def test_every_way_of_starting_names_an_intruder_in_the_current_directory(tmp_path, program):
    write(tmp_path, theirs("workflows"))
    env = {"PYTHONPATH": str(ROOT), "DJANGO_SETTINGS_MODULE": "agent_platform.settings"}
    done = subprocess.run(
        [sys.executable, "-c", program], env=env, cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert f"{tmp_path / 'workflows'} hides" in done.stderr and "another directory" in done.stderr


def test_a_plug_in_that_is_not_installed_is_named_with_the_environment_that_lacks_it(monkeypatch):
    monkeypatch.setenv("AGENT_PLUGINS", "tests.plugin,absent_shop.apps.Config")
    with pytest.raises(ImproperlyConfigured) as caught:
        runpy.run_path(str(ROOT / "agent_platform/settings.py"))
    assert f"'absent_shop.apps.Config', which is not installed in {sys.prefix}" in str(caught.value)
