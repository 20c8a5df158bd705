"""`pilothouse secrets`: the environment variables of a project's app."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from pilothouse.cli.client import Client, connect, segment
from pilothouse.cli.exits import BadCommand
from pilothouse.cli.inputs import ask, read_input
from pilothouse.cli.options import AsJson, Profile, Url
from pilothouse.cli.project_finding import ProjectName, find_project
from pilothouse.cli.tables import print_table
from pilothouse.cli.terminal import moment, print_json, remark

commands = Typer(help="Set the environment variables of a project's app.", no_args_is_help=True)

Name = Annotated[str, Argument(help="The variable's name.")]
IN_PLACE_OF_VALUE = {"value": "(secret)", "organization_key": "(the organization's key)"}


@commands.command("list")
def list_(project: ProjectName, as_json: AsJson = False, url: Url = None, profile: Profile = None) -> None:
    """List a project's variables. A secret's value is never shown."""
    with connect(url, None, profile) as client:
        listed = client.get(_path_of(client, project))
    if as_json:
        return print_json(listed)
    return print_table(["Name", "Value", "Set by", "When"], map(_row, listed["secrets"]))


@commands.command("set")
def set_(
    project: ProjectName,
    name: Name,
    plain: Annotated[bool, Option("--plain", help="It is not secret: list its value, and do not mask it.")] = False,
    organization_key: Annotated[
        bool, Option("--organization-key", help="Let the repository's code read the organization's provider key.")
    ] = False,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """Set a variable. Its value is asked for, or read from standard input."""
    if "=" in name:
        raise BadCommand("Give the name alone, and type or pipe the value. An argument stays in the shell's history.")
    with connect(url, None, profile) as client:
        path = _path_of(client, project)
        given: dict[str, Any] = {"source": "organization_key", "consent": True}
        if not organization_key:
            given = {"value": ask(name, hidden=not plain), "secret": not plain}
        _save(client, path, [given | {"name": name}])


@commands.command("import")
def import_(
    project: ProjectName,
    file: Annotated[Path, Argument(help="A .env file. `-` is standard input.")],
    url: Url = None,
    profile: Profile = None,
) -> None:
    """Set the variables of a .env file."""
    with connect(url, None, profile) as client:
        _save(client, _path_of(client, project), secrets_in(client, file))


@commands.command()
def remove(project: ProjectName, name: Name, url: Url = None, profile: Profile = None) -> None:
    """Remove a variable."""
    with connect(url, None, profile) as client:
        client.delete(f"{_path_of(client, project)}/{segment(name)}")
    remark(f"Removed {name}.")


def secrets_in(client: Client, file: Path) -> list[dict[str, Any]]:
    try:
        text = read_input(file).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BadCommand(f"{file} is not UTF-8 text.") from None
    parsed = client.post("/api/projects/read_dotenv", {"text": text})
    for reason in parsed["left_out"]:
        remark(f"Left out: {reason}")
    return list(parsed["secrets"])


def _save(client: Client, path: str, secrets: list[dict[str, Any]]) -> None:
    for warning in client.put(path, {"secrets": secrets})["warnings"]:
        remark(f"Warning: {warning['message']}")
    names = ", ".join(each["name"] for each in secrets)
    remark(f"Set {names}, for the next boot." if secrets else "There was no variable to set.")


def _path_of(client: Client, project: str) -> str:
    return f"/api/projects/{find_project(client, project)['id']}/secrets"


def _row(secret: Any) -> list[str]:
    value = IN_PLACE_OF_VALUE[secret["source"]] if secret["value"] is None else secret["value"]
    value += " Too short to mask" * secret["too_short_to_mask"]
    return [secret["name"], value, secret["set_by"] or "", moment(secret["updated_at"])]
