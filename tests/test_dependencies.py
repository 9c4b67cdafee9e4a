"""The tests have the development tools at hand, and would not miss a package that only those bring."""

import ast
import dis
import inspect
import os
import pkgutil
import re
import subprocess
import sys
import tomllib
from collections import defaultdict
from importlib.metadata import packages_distributions
from importlib.util import find_spec

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from tests.support.docs import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PACKAGES = PROJECT["tool"]["importlinter"]["root_packages"]
REQUIREMENTS = [Requirement(each) for each in PROJECT["project"]["dependencies"]]
SOURCE = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py")]
HOOKS = re.findall(r"^\| ([\w-]+) \| (.+?) \| (`.+?) \|", (ROOT / "docs/library-hooks.md").read_text(), re.M)
"""The library, the names and the files of each row."""
# We subclass these only as their manuals say to.
EXTENDED_AS_DOCUMENTED = {"markdownify", "opentelemetry", "pydantic", "typing-extensions"}


def canonical(requirement):
    return re.sub(r"[_.]", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]


def undeclared(files):
    declared = {canonical(each.name) for each in REQUIREMENTS}
    declared |= set(map(canonical, PROJECT["project"]["optional-dependencies"]["otel"]))
    providers = packages_distributions()
    modules = {module for path in files for module in imported(path)} & providers.keys() - {*PACKAGES}
    return {module for module in modules if declared.isdisjoint(map(canonical, providers[module]))}


def test_whatever_the_source_imports_is_a_dependency():
    assert undeclared(SOURCE) == set()


def test_an_import_of_a_development_tool_would_be_noticed(tmp_path):
    (tmp_path / "module.py").write_text("import os, pytest\nfrom django.db import models")
    assert undeclared([tmp_path / "module.py"]) == {"pytest"}


def pins():
    """Each package's versions in constraints.txt, which may have one for each version of Python."""
    found = defaultdict(list)
    for name, pin in re.findall(r"^([\w.-]+)==(\S+)", (ROOT / "constraints.txt").read_text(), re.M):
        found[canonical(name)].append(Version(pin))
    return found


def test_every_dependency_is_pinned_within_its_bounds():
    pinned = pins()
    for each in REQUIREMENTS:
        versions = pinned[canonical(each.name)]
        assert versions and all(version in each.specifier for version in versions), each


def test_the_libraries_that_we_hook_into_and_no_others_are_capped_at_the_tested_minor_version():
    pinned = pins()
    caps = {
        canonical(each.name): bound.version
        for each in REQUIREMENTS
        for bound in each.specifier
        if bound.operator == "<"
    }
    assert caps == {name: f"{pinned[name][0].major}.{pinned[name][0].minor + 1}" for name, *_rest in HOOKS}


def gone(cell):
    """The names that no longer exist, of a cell such as "`module.Class`: `method`, `attribute`; ..."."""
    for owner, *names in filter(None, (re.findall(r"`(.+?)`", group) for group in cell.split(";"))):
        target = pkgutil.resolve_name(owner)
        yield from (
            f"{owner}.{name}" for name in names if not (hasattr(target, name) or name in assigned(target))
        )


def assigned(cls):
    """The attributes that a class's methods set on its instances."""
    members = [each for base in getattr(cls, "__mro__", ()) for each in vars(base).values()]
    code = [each for method in filter(inspect.isfunction, members) for each in dis.get_instructions(method)]
    return {each.argval for each in code if each.opname == "STORE_ATTR"}


# Django's MySQL backend can be imported only with its driver, which CI has.
@pytest.mark.parametrize(
    ("names", "files"),
    [pytest.param(*row[1:], id=row[0]) for row in HOOKS if "mysql" not in row[1] or find_spec("MySQLdb")],
)
def test_every_hook_still_has_its_target_and_its_place(names, files):
    assert list(gone(names)) == []
    assert all((ROOT / path).exists() for path in re.findall(r"`(.+?)`", files))


def test_a_target_that_has_vanished_would_be_noticed():
    assert list(gone("`uvicorn.Server`: `on_tick`, `server_state`, `on_tock`")) == ["uvicorn.Server.on_tock"]


def subclassed(files):
    """The libraries whose classes are bases of a class in these files."""
    providers, modules = packages_distributions(), set()
    for path in files:
        origins, bases = {}, []
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = getattr(node, "module", None)
                origins |= {alias.asname or alias.name: module or alias.name for alias in node.names}
            elif isinstance(node, ast.ClassDef):
                bases += [re.match(r"\w*", ast.unparse(base))[0] for base in node.bases]
        modules |= {origins[base].partition(".")[0] for base in bases if base in origins}
    providers["opentelemetry"] = ["opentelemetry"]  # Many distributions share this namespace.
    return {canonical(name) for module in modules - {*PACKAGES} for name in providers.get(module, ())}


def test_a_library_that_we_subclass_has_its_hooks_listed():
    assert subclassed(SOURCE) - {name for name, *_rest in HOOKS} == EXTENDED_AS_DOCUMENTED


def test_a_server_starts_without_the_heavy_libraries(tmp_path):
    heavy = {"ada_url", "bs4", "docx", "icu", "jsonschema_rs", "lxml", "mammoth", "pypdf"}
    heavy |= {"opentelemetry", "prometheus_client", "tree_sitter", "tree_sitter_javascript"}
    program = """
import sys, agent_platform.asgi, agent_platform.urls, agent_platform.celery
agent_platform.celery.app.loader.import_default_modules()
print(*sys.modules)
"""
    settings = {"DJANGO_SETTINGS_MODULE": "agent_platform.settings", "AGENT_DATA_DIR": str(tmp_path)}
    loaded = subprocess.check_output([sys.executable, "-c", program], env=os.environ | settings, text=True)
    assert "tools.knowledge.tasks" in loaded.split() and heavy.isdisjoint(loaded.split())
