"""`pilothouse sandboxes`."""

import sys
import time
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from pilothouse.cli import changes
from pilothouse.cli.client import Client, connect, segment
from pilothouse.cli.exits import CommandError
from pilothouse.cli.options import AsJson, Limit, Profile, SandboxId, Url
from pilothouse.cli.tables import Cell, print_table
from pilothouse.cli.terminal import moment, print_json, remark, visible, write_pieces

commands = Typer(help="Boot a repository's branch, and stop it again.", no_args_is_help=True)

POLL_SECONDS = 0.2
COLOURS = {"ready": "green", "failed": "red", "expired": "dim"}


class Bootstrap(StrEnum):
    AUTO, ALWAYS, NEVER = "auto", "always", "never"


@commands.command("list")
def list_(limit: Limit = 50, as_json: AsJson = False, url: Url = None, profile: Profile = None) -> None:
    """List the sandboxes, newest first."""
    with connect(url, None, profile) as client:
        listed = client.pages("/api/sandboxes", "sandboxes", "per_page", limit)
    if as_json:
        return print_json(listed)
    return print_table(["Id", "Status", "Repository", "Ref", "Address", "Started"], map(_row, listed["sandboxes"]))


@commands.command()
def start(
    repository: Annotated[str, Argument(help="owner/name on GitHub, or a folder: one that starts with . or /.")],
    ref: Annotated[str | None, Option(help="A branch, a tag or a commit. Default: the default branch.")] = None,
    lend: Annotated[
        list[str] | None, Option(metavar="PROVIDER", help="Let the checkout's code read this provider's key.")
    ] = None,
    bootstrap: Annotated[
        Bootstrap, Option(case_sensitive=False, help="Add Pilothouse to the checkout: if it has none, always or never.")
    ] = Bootstrap.AUTO,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """Boot a sandbox, wait until it is ready, and print its id. The local backend does not isolate its code."""
    new = {"repository": repository_name(repository), "ref": ref, "lend_providers": lend or [], "keep_on_failure": True}
    new["bootstrap"] = bootstrap.value
    with connect(url, None, profile) as client:
        _print_ready(follow_boot(client, client.post("/api/sandboxes", new)["sandbox"]), as_json)


@commands.command()
def resume(
    sandbox_id: SandboxId,
    step: Annotated[str | None, Option("--from", metavar="STEP", help="Default: the step that failed.")] = None,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """Go on with a boot that failed, on the same checkout and databases."""
    with connect(url, None, profile) as client:
        resumed = client.post(f"/api/sandboxes/{segment(sandbox_id)}/resume_boot", {"from": step})
        _print_ready(follow_boot(client, resumed["sandbox"]), as_json)


@commands.command()
def restart(sandbox_id: SandboxId, as_json: AsJson = False, url: Url = None, profile: Profile = None) -> None:
    """Start a ready sandbox's app again, on its checkout as it is now."""
    with connect(url, None, profile) as client:
        _print_ready(client.post(f"/api/sandboxes/{segment(sandbox_id)}/restart", {})["sandbox"], as_json)


@commands.command()
def logs(
    sandbox_id: SandboxId,
    step: Annotated[str | None, Option(help="Default: the last step that began.")] = None,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """Print the log of one step of a sandbox's boot."""
    path = f"/api/sandboxes/{segment(sandbox_id)}"
    with connect(url, None, profile) as client:
        if not (step := step or next(reversed(_begun_steps(client, path)), None)):
            raise CommandError("The sandbox has no log. Logs go with their sandbox.")
        page = {"eof": False, "next_offset": 0}
        while not page["eof"]:
            page = client.get(f"{path}/boot_log", step=step, offset=page["next_offset"], limit=2**20)
            write_pieces([str(page["text"])], None)


@commands.command()
def stop(sandbox_id: SandboxId, url: Url = None, profile: Profile = None) -> None:
    """Stop a sandbox. Its checkout and databases go, with any change that was not published."""
    with connect(url, None, profile) as client:
        client.delete(f"/api/sandboxes/{segment(sandbox_id)}")
    remark("Stopped.")


commands.command()(changes.diff)
commands.command()(changes.patch)


@commands.command()
def browser(
    sandbox_id: SandboxId,
    headed: Annotated[bool, Option("--headed", help="Open a window where the console runs.")] = False,
    tools: Annotated[
        list[str] | None, Option(metavar="GROUP", help="Offer these tools too: testing, vision or pdf.")
    ] = None,
    stop: Annotated[bool, Option("--stop", help="Stop it instead.")] = False,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """Start a sandbox's browser, and print the address of its live view."""
    path = f"/api/sandboxes/{segment(sandbox_id)}/browser"
    with connect(url, None, profile) as client:
        if stop:
            client.delete(path)
            return remark("Stopped.")
        reply = client.post(path, {"mode": "headed" if headed else "headless", "capabilities": tools or []})
    return print_json(reply) if as_json else print(reply["browser"]["live_url"])


def repository_name(given: str) -> str:
    return str(Path(given).expanduser().resolve()) if given.startswith((".", "/", "~")) else given


def follow_boot(client: Client, sandbox: Any, again: str | None = None) -> Any:
    """Names each step as it begins, and gives the sandbox once it is ready. `again` is the command that resumes it."""
    path, named = f"/api/sandboxes/{sandbox['id']}", 0
    while sandbox["status"] in ("pending", "provisioning"):
        time.sleep(POLL_SECONDS)
        sandbox, steps = client.get(path)["sandbox"], _begun_steps(client, path)
        for step in steps[named:]:
            remark(f"{step}…")
        named = len(steps)
    if sandbox["status"] != "ready":
        print(visible(sandbox["error_message"] or "It was stopped.", keep="\n\t"), file=sys.stderr)
        is_kept = client.get(f"{path}/boot")["resumable"]
        again = again or f"pilothouse sandboxes resume {sandbox['id']}"
        advice = f" To try that step again: {again}" if is_kept else ""
        raise CommandError(f"The sandbox {sandbox['id']} did not boot.{advice}")
    return sandbox


def _print_ready(sandbox: Any, as_json: bool) -> None:
    remark(f"It serves at {sandbox['url']} until {moment(sandbox['expires_at'])}.")
    return print_json({"sandbox": sandbox}) if as_json else print(sandbox["id"])


def _begun_steps(client: Client, path: str) -> list[str]:
    boot = client.get(f"{path}/boot")["boot"]
    return [step["name"] for step in boot["steps"] if step["started_at"]] if boot else []


def _row(sandbox: Any) -> list[Cell]:
    word = "app stopped" if sandbox["app_has_stopped"] else sandbox["status"]
    status = (word, COLOURS.get(word, "yellow"))
    ref = sandbox["repository_ref"] or sandbox["branch"] or ""
    return [sandbox["id"], status, sandbox["repository"], ref, sandbox["url"] or "", moment(sandbox["created_at"])]
