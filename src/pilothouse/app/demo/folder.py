"""Where the demo keeps its data: apart from any that is real."""

from pathlib import Path

from pilothouse.core.data_dir import prepare_data_dir
from pilothouse.core.errors import Misconfigured

MARKER = "DEMO.txt"


def demo_folder(data_dir: Path) -> Path:
    folder = data_dir / "demo"
    prepare_data_dir(data_dir)
    if folder.is_dir() and not (folder / MARKER).exists() and any(folder.iterdir()):
        raise Misconfigured(f"{folder} holds files that the demo did not make. Choose another --data-dir.")
    prepare_data_dir(folder)
    (folder / MARKER).write_text("`pilothouse demo` made this folder. Delete it to start the demo afresh.\n")
    return folder
