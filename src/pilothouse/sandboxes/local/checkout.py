"""Fetches one commit into the console's own git folder, and lays it out as a repository of the sandbox's own."""

import base64
import os
import re
import shutil
from pathlib import Path

from pilothouse.github.git import GIT, GitFailed, git, git_environment
from pilothouse.github.refs import checked_ref
from pilothouse.github.repositories import Checkout
from pilothouse.sandboxes.backend import BootFailed
from pilothouse.sandboxes.local.logs import tail_of
from pilothouse.sandboxes.local.state import changing
from pilothouse.sandboxes.local.steps import RunningStep

FETCHED_BRANCH = re.compile(r"\w+\t\tbranch '(\S+)' of ")
NO_SUCH_REF = re.compile("couldn't find remote ref|not our ref")
SHALLOW = ("--quiet", "--depth=1", "--no-tags")


def check_out(step: RunningStep, checkout: Checkout) -> None:
    workspace = step.workspace
    step.log.say(f"# Fetching {checkout.ref or 'the default branch'} of {checkout.repository}")
    try:
        commit, branch = _fetch_ref(step, checkout, checkout.ref) if checkout.ref else _fetch_default(step, checkout)
        (workspace.base / "HEAD").write_text(f"{commit}\n")
        workspace.app.mkdir()
        folders = f"--git-dir={workspace.base}", f"--work-tree={workspace.app}"
        lay_out = [*GIT, "-c", "checkout.workers=0", *folders, "read-tree", "--reset", "-u", commit]
        step.run(lay_out, git_environment(), "git read-tree")
        _own_repository(workspace.app, workspace.base, commit, branch)
    except GitFailed as failure:
        raise BootFailed(str(failure)) from None
    with changing(workspace) as state:
        state.commit, state.branch = commit, branch
    step.log.say(f"# Checked out {commit}")


def _fetch_default(step: RunningStep, checkout: Checkout) -> tuple[str, str | None]:
    """Only a clone learns the default branch's name in the same exchange."""
    base = step.workspace.base
    _ask_remote(step, checkout, "clone", "--bare", "--template=", *SHALLOW, "--", checkout.clone_url, str(base))
    try:
        commit, head = git("--git-dir=.", "rev-parse", "HEAD", "--symbolic-full-name", "HEAD", cwd=base).split()
    except (GitFailed, ValueError):
        raise BootFailed(f"The default branch of {checkout.repository} has no commit yet.") from None
    return commit.decode(), None if head == b"HEAD" else head.decode(errors="replace").removeprefix("refs/heads/")


def _fetch_ref(step: RunningStep, checkout: Checkout, ref: str) -> tuple[str, str | None]:
    base = step.workspace.base
    git("init", "--bare", "--template=", base, cwd=base.parent)
    try:
        fetch = "fetch", *SHALLOW, "--keep", "--no-auto-gc", "--no-recurse-submodules"
        _ask_remote(step, checkout, f"--git-dir={base}", *fetch, "--", checkout.clone_url, checked_ref(ref))
    except ValueError as error:
        raise BootFailed(f"{ref!r} cannot be fetched: {error}.") from None
    except BootFailed:
        if not NO_SUCH_REF.search(tail_of(step.workspace.log_of(step.name), step.scrubber)):
            raise
        advice = " A commit needs its full id." if re.fullmatch("[0-9a-f]{4,39}", ref) else ""
        raise BootFailed(f"{checkout.repository} has no branch, tag or commit named {ref}.{advice}") from None
    branch = FETCHED_BRANCH.match((base / "FETCH_HEAD").read_text("utf-8", "replace"))
    commit = git("--git-dir=.", "rev-parse", "--verify", "FETCH_HEAD^{commit}", cwd=base).decode().strip()
    return commit, branch[1] if branch else None


def _ask_remote(step: RunningStep, checkout: Checkout, *arguments: str) -> None:
    """The token is in the environment of this command alone."""
    env = git_environment() | {"GIT_ALLOW_PROTOCOL": "file:http:https"}
    if checkout.token:
        basic = base64.b64encode(f"{checkout.username or 'x-access-token'}:{checkout.token}".encode()).decode()
        # After a redirect git would send the header to the new host.
        settings = {"http.extraHeader": f"Authorization: Basic {basic}", "http.followRedirects": "false"}
        env["GIT_CONFIG_COUNT"] = str(len(settings))
        for index, (key, value) in enumerate(settings.items()):
            env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    step.run([*GIT, *arguments], env, "The fetch", cwd=step.workspace.path)


def _own_repository(app: Path, base: Path, commit: str, branch: str | None) -> None:
    """It borrows the fetched objects, and has no remote to push to."""
    own = app / ".git"
    git("init", "--template=", cwd=app)
    (own / "objects/info/alternates").write_text(os.path.relpath(base / "objects", own / "objects") + "\n")
    for name in "index", "shallow":
        if (base / name).exists():
            shutil.copy2(base / name, own / name)
    for folder in base, own:
        (folder / "info").mkdir(exist_ok=True)
        (folder / "info/exclude").write_text("__pycache__/\n")
    (own / "HEAD").write_text(f"ref: refs/heads/{branch}\n" if branch else f"{commit}\n", "utf-8")
    if branch:
        git("update-ref", "HEAD", commit, cwd=app)
