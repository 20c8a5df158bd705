"""`pilothouse sandboxes diff` and `patch`."""

import sys
from typing import Annotated, Any

from typer import Argument, Option

from pilothouse.cli.client import Client, connect, segment
from pilothouse.cli.exits import CommandError
from pilothouse.cli.options import AsJson, Output, Profile, SandboxId, Url
from pilothouse.cli.terminal import print_json, print_painted_diff, remark, write_pieces

Patterns = Annotated[list[str] | None, Argument(metavar="[PATH]...", help="Only these, such as 'app/**'.")]


def diff(
    sandbox_id: SandboxId, patterns: Patterns = None, as_json: AsJson = False, url: Url = None, profile: Profile = None
) -> None:
    """Show what a sandbox changed, and name each file that may not be published."""
    with connect(url, None, profile) as client:
        preview = _preview(client, sandbox_id, patterns)
    if as_json:
        return print_json(preview)
    if not (files := publishable(preview)):
        return remark("Nothing that may be published has changed.")
    text = "".join(file["diff"] for file in files)
    return print_painted_diff(text) if sys.stdout.isatty() else write_pieces([text], None)


def patch(
    sandbox_id: SandboxId,
    patterns: Patterns = None,
    title: Annotated[str, Option(help="The commit's subject.")] = "",
    code_session: Annotated[str | None, Option(metavar="ID", help="A verified one adds its evidence.")] = None,
    output: Output = None,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """Write a sandbox's changes as a patch for `git am`."""
    with connect(url, None, profile) as client:
        preview = _preview(client, sandbox_id, patterns)
        if any(file["refusal_code"] == "not_read" for file in preview["files"]):
            raise CommandError("More has changed than one read covers. Name the paths that you want.")
        chosen = publishable(preview)
        if not patterns and (installed := [file["path"] for file in chosen if file["installed"]]):
            remark(f"Left out {', '.join(installed)}: the project's boot wrote them. Name one to take it.")
            chosen = [file for file in chosen if not file["installed"]]
        if not (files := [{"path": file["path"], "digest": file["digest"]} for file in chosen]):
            raise CommandError("Nothing that may be published has changed.")
        asked = {"files": files, "title": title, "code_session_id": code_session}
        write_pieces([client.request("POST", _path(sandbox_id, "patch"), asked).text], output)


def _path(sandbox_id: str, name: str) -> str:
    return f"/api/sandboxes/{segment(sandbox_id)}/pull_request/{name}"


def _preview(client: Client, sandbox_id: str, patterns: list[str] | None) -> Any:
    """As with git, a folder's name stands for all below it."""
    allowlist = [f"{pattern.rstrip('/')}/**" for pattern in patterns or ()]
    return client.post(_path(sandbox_id, "preview"), {"allowlist": allowlist})


def publishable(preview: Any) -> list[Any]:
    for file in preview["files"]:
        if file["refusal_code"] not in (None, "not_allowed"):
            remark(f"Left out {file['path']}: {file['refusal']}")
    return [file for file in preview["files"] if file["digest"]]
