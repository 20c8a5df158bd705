"""The running console as a wheel for a sandbox: its requirements, and a pointer to its code.

Given as an override, it answers every requirement of our name, so that no index is asked for one.
"""

from collections.abc import Iterable
from importlib.metadata import metadata
from pathlib import Path
from zipfile import ZipFile

from packaging.requirements import Requirement

from pilothouse.core.version import __version__
from pilothouse.sandboxes.guest.environment import GUARD_IMPORT, console_code_of, modules_of
from pilothouse.sandboxes.local.workspace import Workspace


def write_console_wheel(workspace: Workspace, folder: Path, import_roots: Iterable[Path]) -> Path:
    own, info = metadata("pilothouse"), f"pilothouse-{__version__}.dist-info"
    headers = ["Metadata-Version: 2.1", "Name: pilothouse", f"Version: {__version__}"]
    headers += [f"{name}: {value}" for name in ("Requires-Python", "Provides-Extra") for value in own.get_all(name, [])]
    # A sandbox uses the console's uv.
    headers += [f"Requires-Dist: {each}" for each in own.get_all("Requires-Dist", []) if Requirement(each).name != "uv"]
    files: dict[str, Iterable[object]] = {
        # The guard is imported here too, for a command that sets a PYTHONPATH of its own.
        "pilothouse.pth": [console_code_of(workspace), modules_of(workspace), *import_roots, GUARD_IMPORT],
        f"{info}/METADATA": headers,
        f"{info}/WHEEL": ["Wheel-Version: 1.0", "Generator: pilothouse", "Root-Is-Purelib: true", "Tag: py3-none-any"],
    }
    record = [f"{name},," for name in (*files, f"{info}/RECORD")]
    path = folder / f"pilothouse-{__version__}-py3-none-any.whl"
    with ZipFile(path, "w") as wheel:
        for name, lines in [*files.items(), (f"{info}/RECORD", record)]:
            wheel.writestr(name, "".join(f"{line}\n" for line in lines))
    return path
