"""Builds what a wheel carries and the repository doesn't: the front end, and the compiled translations."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

import polib
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Build(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        for catalog in root.glob("agent_platform/locale/*/LC_MESSAGES/*.po"):
            polib.pofile(str(catalog)).save_as_mofile(str(catalog.with_suffix(".mo")))
        # In a checkout, make builds the front end whenever it has changed.
        if version != "editable":
            if not (npm := shutil.which("npm")):
                raise RuntimeError(
                    "Building from source needs Node.js 20.19 or later. A built wheel doesn't."
                )
            for arguments in ["ci"], ["run", "build"]:
                subprocess.run([npm, *arguments], cwd=root / "frontend", check=True)
