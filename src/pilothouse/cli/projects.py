"""`pilothouse projects`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from pilothouse.cli import exploring, project_install, project_runs
from pilothouse.cli.client import Client, connect
from pilothouse.cli.exits import CommandError
from pilothouse.cli.inputs import require_agreement
from pilothouse.cli.options import AsJson, Profile, Url, Yes
from pilothouse.cli.project_finding import ProjectName, confirming_boot, find_project
from pilothouse.cli.sandboxes import COLOURS, follow_boot, repository_name
from pilothouse.cli.secrets import secrets_in
from pilothouse.cli.tables import Cell, print_table
from pilothouse.cli.terminal import moment, print_json, remark, visible

commands = Typer(help="Boot a repository, and evaluate an agent against it.", no_args_is_help=True)
commands.command()(project_runs.run)
commands.command()(project_runs.target)


@commands.command("list")
def list_(as_json: AsJson = False, url: Url = None, profile: Profile = None) -> None:
    """List the projects, newest first."""
    with connect(url, None, profile) as client:
        listed = client.get("/api/projects")
    if as_json:
        return print_json(listed)
    return print_table(["Id", "Name", "Status", "Repository", "Ref", "Evaluates"], map(_row, listed["projects"]))


@commands.command()
def create(
    repository: Annotated[str, Argument(help="owner/name on GitHub, or a folder: one that starts with . or /.")],
    name: Annotated[str | None, Option(help="Default: the repository's.")] = None,
    ref: Annotated[str | None, Option(help="A branch, a tag or a commit. Default: the default branch.")] = None,
    start_url: Annotated[str, Option(metavar="PATH", help="Where a browser opens the app.")] = "/",
    env_file: Annotated[
        Path | None, Option(metavar="FILE", help="Give the app the variables of this .env file. `-` is standard input.")
    ] = None,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """Check a repository, make it a project, and print the project's id. None of its code runs."""
    repository = repository_name(repository)
    with connect(url, None, profile) as client:
        _preflight(client, repository, ref)
        secrets = secrets_in(client, env_file) if env_file else []
        expected = client.get("/api/projects/discover_secrets", repository=repository, ref=ref)["variables"]
        new = {"repository": repository, "name": name, "default_ref": ref, "start_url": start_url, "secrets": secrets}
        reply = client.post("/api/projects", new)
    for warning in reply["warnings"]:
        remark(f"Warning: {warning['message']}")
    given, project = {each["name"] for each in secrets}, reply["project"]
    if unset := [each["name"] for each in expected if each["required"] and each["name"] not in given]:
        remark(f"The app needs {', '.join(unset)}. See {client.url}/projects/{project['id']}?tab=environment")
    remark(f"Next: pilothouse projects boot {project['id']}")
    return print_json(reply) if as_json else print(project["id"])


@commands.command()
def boot(
    project: ProjectName,
    anew: Annotated[bool, Option("--anew", help="Replace its sandbox with one of the newest commit.")] = False,
    yes: Yes = False,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """Boot a project, or resume a boot that failed. Wait until it is ready, and print the app's address."""
    with connect(url, None, profile) as client:
        project_id = find_project(client, project)["id"]
        path = f"/api/projects/{project_id}"
        sandbox = confirming_boot(client, f"{path}/boot", {"anew": anew}, yes=yes)["sandbox"]
        sandbox = follow_boot(client, sandbox, again=f"pilothouse projects boot {project_id}")
        remark(f"It serves until {moment(sandbox['expires_at'])}.")
        if step := client.get(f"{path}/guide")["next"]:
            remark(f"Next: {step['text']} See {client.url}/projects/{project_id}")
        return print_json(client.get(path)) if as_json else print(sandbox["url"])


commands.command()(project_install.patch)


@commands.command()
def delete(project: ProjectName, yes: Yes = False, url: Url = None, profile: Profile = None) -> None:
    """Delete a project, with its sandbox, secrets and explorations. Its agent and its evaluation stay."""
    with connect(url, None, profile) as client:
        found = find_project(client, project)
        if sys.stdin.isatty():
            require_agreement(f"This deletes {found['name']}, with its sandbox, secrets and explorations.", yes=yes)
        client.delete(f"/api/projects/{found['id']}")
    remark("Deleted.")


commands.command()(exploring.explore)
commands.command("sign-in")(exploring.sign_in)


def _preflight(client: Client, repository: str, ref: str | None) -> None:
    report = client.get("/api/projects/preflight", repository=repository, ref=ref)["preflight"]
    if report["verdict"] == "unsupported":
        if report["sandbox_yml"]:
            remark("To say how it boots, commit a .pilothouse/sandbox.yml. Start from this one:")
            print(visible(report["sandbox_yml"], keep="\n"), file=sys.stderr)
        raise CommandError(report["reason"])
    remark(report["reason"])
    for warning in report["warnings"]:
        remark(f"Warning: {warning}")


def _row(project: Any) -> list[Cell]:
    word = project["sandbox"]["status"] if project["sandbox"] else "not booted"
    status = (word, COLOURS.get(word, "yellow" if project["sandbox"] else "dim"))
    ref = project["install_branch"] or project["default_ref"] or ""
    return [
        project["id"],
        project["name"],
        status,
        project["repository"],
        ref,
        project["synced_agent"] or "App assistant",
    ]
