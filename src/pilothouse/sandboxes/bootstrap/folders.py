"""A bootstrap of a checkout on this machine, where every file can be read."""

from difflib import unified_diff
from pathlib import Path, PurePath

from packaging.requirements import Requirement

from pilothouse.sandboxes.bootstrap.change import Change, plan_change
from pilothouse.sandboxes.bootstrap.dependency import depends_on_console
from pilothouse.sandboxes.bootstrap.mounting import MAKES_CONSOLE, MODULE
from pilothouse.sandboxes.guest.layout import read_layout
from pilothouse.sandboxes.guest.sources import ROOT, FolderTree, Sources, decoded

MOST_FILES = 20_000


def plan_folder(checkout: Path, requirement: Requirement, root: PurePath = ROOT) -> Change | None:
    """None where there is nothing to do. `root` leads from the checkout up to its repository's root."""
    sources = Sources(FolderTree(checkout))
    layout = read_layout(sources)
    if layout.project and depends_on_console(sources, layout.project):
        files = sources.matching(r".+\.py", layout.project.folder, most=MOST_FILES)
        making = [file.stem for file in files if MAKES_CONSOLE.search(sources.text(file))]
        if making and MODULE not in making:
            return None
    change = plan_change(sources, layout, requirement, above=len(root.parts))
    return change if change.edits else None


def diff_of(change: Change) -> str:
    lines: list[str] = []
    for edit in change.edits:
        before, after = (decoded(content or b"").splitlines() for content in (edit.before, edit.after))
        source = "/dev/null" if edit.before is None else f"a/{edit.path}"
        lines += unified_diff(before, after, source, f"b/{edit.path}", lineterm="")
    return "".join(f"{line}\n" for line in lines)
