"""`pilothouse sandbox mount`: the step of a bootstrap that changes the checkout."""

from pathlib import Path

from pilothouse.sandboxes.bootstrap.change import apply_change
from pilothouse.sandboxes.bootstrap.folders import diff_of, plan_folder
from pilothouse.sandboxes.bootstrap.origin import published_requirement
from pilothouse.sandboxes.guest.install import install_console
from pilothouse.sandboxes.local.workspace import Workspace


def mount(workspace: Workspace, checkout: Path, requirement: str) -> None:
    change = plan_folder(checkout, published_requirement(requirement))
    install_console(workspace, checkout)
    if change is None:
        print("The app has its console already, so nothing was changed.")
        return
    apply_change(change, checkout)
    print(diff_of(change), end="")
    if change.lock_advice:
        print(f"# {change.lock_advice}")
