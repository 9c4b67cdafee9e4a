"""The tests have the development tools at hand, and would not miss a package that only those bring."""

import ast
import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

from tests.support.docs import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PACKAGES = PROJECT["tool"]["importlinter"]["root_packages"]
# Each is a part of what a declared package offers.
BROUGHT = {"kombu", "pydantic-core"}


def canonical(requirement):
    return re.sub(r"[_.]", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]


def undeclared(files):
    declared = {*map(canonical, PROJECT["project"]["dependencies"]), *BROUGHT}
    providers = packages_distributions()
    modules = {module for path in files for module in imported(path)} & providers.keys() - {*PACKAGES}
    return {module for module in modules if declared.isdisjoint(map(canonical, providers[module]))}


def test_whatever_the_source_imports_is_a_dependency():
    assert undeclared(path for package in PACKAGES for path in (ROOT / package).rglob("*.py")) == set()


def test_an_import_of_a_development_tool_would_be_noticed(tmp_path):
    (tmp_path / "module.py").write_text("import os, pytest\nfrom django.db import models")
    assert undeclared([tmp_path / "module.py"]) == {"pytest"}


def test_a_server_starts_without_the_heavy_libraries(tmp_path):
    heavy = {"ada_url", "bs4", "docx", "icu", "jsonschema_rs", "lxml", "mammoth", "openai", "pypdf"}
    heavy |= {"tree_sitter", "tree_sitter_javascript"}
    program = """
import sys, agent_platform.asgi, agent_platform.urls, agent_platform.celery
agent_platform.celery.app.loader.import_default_modules()
print(*sys.modules)
"""
    settings = {"DJANGO_SETTINGS_MODULE": "agent_platform.settings", "AGENT_DATA_DIR": str(tmp_path)}
    loaded = subprocess.check_output([sys.executable, "-c", program], env=os.environ | settings, text=True)
    assert "tools.knowledge.tasks" in loaded.split() and heavy.isdisjoint(loaded.split())
