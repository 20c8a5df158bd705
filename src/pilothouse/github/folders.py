"""A git repository on this machine, named by its path."""

from pathlib import Path

from pilothouse.access.caller import Caller
from pilothouse.core.errors import Forbidden, Invalid
from pilothouse.github.git import GitFailed, git


def is_path(name: str) -> bool:
    return name.startswith(("/", "~", "."))


def read_folder(folder: Path, *arguments: str) -> bytes:
    # A partial clone would fetch what it lacks, by whatever program its configuration names.
    return git("-c", "protocol.allow=never", *arguments, cwd=folder, env={"GIT_ALLOW_PROTOCOL": "none"})


def find_folder(caller: Caller, name: str) -> tuple[Path, str | None]:
    """Its real path, and the branch that it is on."""
    if not caller.policy.is_local:
        raise Forbidden("Only a local console takes a repository by its path. Choose one on GitHub, as owner/name.")
    caller.require("run_commands")
    if name.startswith("."):
        raise Invalid(f"Give the whole path of {name}, starting with / or ~.")
    try:
        folder = Path(name).expanduser().resolve(strict=True)
    except (OSError, ValueError, RuntimeError):
        raise Invalid(f"There is no folder {name}.") from None
    if not folder.is_dir():
        raise Invalid(f"{name} is a file. Give the folder of a git repository.")
    if (root := _root_of(folder)) != folder:
        raise Invalid(f"{name} is inside the repository {root}. Give that path, or make it a repository of its own.")
    try:
        head = read_folder(folder, "rev-parse", "--symbolic-full-name", "HEAD", "--").decode(errors="replace")
    except GitFailed:
        raise Invalid(f"{name} has no commit yet. Commit your files first.") from None
    return folder, head.split()[0].removeprefix("refs/heads/") if head.startswith("refs/heads/") else None


def _root_of(folder: Path) -> Path:
    try:
        if read_folder(folder, "rev-parse", "--is-bare-repository").strip() == b"true":
            return Path(read_folder(folder, "rev-parse", "--absolute-git-dir").decode().removesuffix("\n"))
        return Path(read_folder(folder, "rev-parse", "--show-toplevel").decode().removesuffix("\n"))
    except GitFailed as failure:
        if "not a git repository" in str(failure):
            raise Invalid(f"{folder} is not a git repository. Run `git init` there, and commit your files.") from None
        raise Invalid(f"git cannot read {folder}: {str(failure).partition(chr(10))[0]}") from None
