"""Builds the web app into the package, so that whoever installs a wheel or an sdist needs no Node."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class WebAppHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        web = Path(self.root, "web")
        # The Makefile builds it for an editable install, and an sdist has the result in place of `web/`.
        if version == "editable" or not web.is_dir():
            return
        npm = shutil.which("npm")
        if npm is None:
            raise RuntimeError("Building Pilothouse from a checkout needs Node 20 or later, with npm on the PATH.")
        # In a copy, because `npm ci` would delete the node_modules of a running dev server.
        with tempfile.TemporaryDirectory() as scratch:
            copy = shutil.copytree(web, Path(scratch, "web"), ignore=shutil.ignore_patterns("node_modules"))
            static = Path(self.root, "src/pilothouse/app/static").resolve()
            subprocess.run([npm, "ci", "--include=dev", "--no-audit", "--no-fund"], cwd=copy, check=True)
            subprocess.run([npm, "run", "build", "--", "--outDir", static], cwd=copy, check=True)
