"""Runs the files that declare a console's tools. docs/app-assistant.md explains them."""

import logging
import sys
from pathlib import Path
from types import ModuleType

logger = logging.getLogger(__name__)


def run_tool_files(folder: Path, console: object) -> None:
    """One that fails, as when a model has moved, leaves the console and the other files of use."""
    for path in sorted(folder.glob("*_tools.py")):
        module = sys.modules[f"pilothouse_{path.stem}"] = ModuleType(f"pilothouse_{path.stem}")
        module.__file__ = str(path)
        try:
            exec(compile(path.read_bytes(), path, "exec"), vars(module))  # An import would leave a __pycache__.
            module.add_tools(console)
        except Exception:
            logger.exception("The tools of %s were not added.", path)
