"""Puts the templates and the browser's bundle inside the package when a wheel is built."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class AssetsHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        if not (npm := shutil.which("npm")):
            raise RuntimeError("Building navstudy from source needs Node.js 26 or later. A built wheel does not.")
        if not Path(self.root, "node_modules").is_dir():
            subprocess.run([npm, "ci", "--no-audit", "--no-fund"], cwd=self.root, check=True)
        subprocess.run([npm, "run", "build"], cwd=self.root, check=True)
        build_data["force_include"] |= {"templates": "navstudy/templates", "static/dist": "navstudy/static/dist"}
