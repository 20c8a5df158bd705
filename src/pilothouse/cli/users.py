"""`pilothouse users`, which works straight on the database, whether or not a server is running."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument, Option, Typer

from pilothouse.cli.exits import BadCommand
from pilothouse.cli.inputs import ask
from pilothouse.cli.opening import platform_for
from pilothouse.cli.options import App, DatabaseUrl, DataDir, Tenant
from pilothouse.cli.terminal import remark
from pilothouse.core.errors import Invalid, describe_problem

if TYPE_CHECKING:
    from pydantic import BaseModel

    from pilothouse.access.caller import Caller
    from pilothouse.access.platform import Platform

commands = Typer(help="Add, list, change and remove the people who sign in.", no_args_is_help=True)

Model = TypeVar("Model", bound="BaseModel")
Email = Annotated[str, Argument(help="The mail address that they sign in with.")]
PasswordStdin = Annotated[bool, Option("--password-stdin", help="Read the password from standard input, or be asked.")]
ROLES = "viewer, member or admin."


@commands.command()
def create(
    email: Email,
    role: Annotated[str, Option("--role", metavar="ROLE", help=ROLES)],
    name: Annotated[str, Option(help="Shown in place of the address.")] = "",
    password_stdin: PasswordStdin = False,
    no_password: Annotated[bool, Option("--no-password", help="They sign in through OpenID Connect.")] = False,
    tenant: Tenant = "default",
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    app: App = None,
) -> None:
    """Add a member. A console that has one is shared: it asks everyone to sign in, and programs for a key."""
    from pilothouse.access.members.managing import create_member
    from pilothouse.access.members.schemas import NewMember

    if no_password and password_stdin:
        raise BadCommand("Give --password-stdin or --no-password, not both.")
    given = {"email": email, "role": role.strip().lower(), "name": name}
    new = _checked(NewMember, **given)
    if not no_password:
        new = _checked(NewMember, **given, password=_password(password_stdin))
    platform, caller = _open(tenant, app, data_dir, database_url)
    was_empty = platform.directory.is_empty()
    create_member(platform, caller, new)
    print(f"Added {new.email} with the role {new.role}.")
    if was_empty:
        remark("The console now asks people to sign in, and programs for a key: `pilothouse keys create` makes one.")


@commands.command("list")
def list_(
    tenant: Tenant = "default", data_dir: DataDir = None, database_url: DatabaseUrl = None, app: App = None
) -> None:
    """Print each member's address, role and name, with tabs between them."""
    from pilothouse.access.members.listing import list_members

    for member in list_members(*_open(tenant, app, data_dir, database_url)).members:
        print(member.email, member.role, member.name or "", sep="\t")


@commands.command()
def set_role(
    email: Email,
    role: Annotated[str, Argument(help=ROLES)],
    tenant: Tenant = "default",
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    app: App = None,
) -> None:
    """Change a member's role. Their keys follow within a second."""
    from pilothouse.access.members.managing import change_role
    from pilothouse.access.members.schemas import RoleChange

    change = _checked(RoleChange, role=role.strip().lower())
    member = change_role(*_open(tenant, app, data_dir, database_url), email, change.role)
    print(f"{member.email} has the role {member.role}.")


@commands.command()
def reset_password(
    email: Email,
    password_stdin: PasswordStdin = False,
    keep_keys: Annotated[bool, Option("--keep-keys", help="Revoke none of their keys.")] = False,
    tenant: Tenant = "default",
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    app: App = None,
) -> None:
    """Set a new password, end their sessions, and revoke their keys but for those that only send traces."""
    from pilothouse.access.members import managing
    from pilothouse.access.members.schemas import PasswordReset

    reset = _checked(PasswordReset, password=_password(password_stdin), keep_keys=keep_keys)
    managing.reset_password(*_open(tenant, app, data_dir, database_url), email, reset)
    print(f"{email} has a new password, and is signed out everywhere.")


@commands.command()
def remove(
    email: Email,
    tenant: Tenant = "default",
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    app: App = None,
) -> None:
    """Remove a member, with their sessions and all their keys. What they made stays."""
    from pilothouse.access.members.managing import remove_member

    remove_member(*_open(tenant, app, data_dir, database_url), email)
    print(f"Removed {email}.")


def _open(tenant: str, app: str | None, data_dir: Path | None, database_url: str | None) -> tuple["Platform", "Caller"]:
    platform = platform_for(app, data_dir, database_url)
    if not platform.policy.has_members:
        raise BadCommand(f"{app} has no members of its own. Give it auth=Members() for that.")
    if tenant != "default" and not platform.settings.multi_tenant:
        raise BadCommand("--tenant is for a multi-tenant console. Set PILOTHOUSE_MULTI_TENANT=true, as for the server.")
    return platform, platform.own_caller(tenant)


def _password(from_stdin: bool) -> str:
    if not sys.stdin.isatty():
        if not from_stdin:
            raise BadCommand("There is no terminal to ask for the password in. Pipe it in, with --password-stdin.")
        if "\n" in (password := ask("Password")):
            raise BadCommand("Standard input has several lines. Give only the password.")
        return password
    if (password := ask("Password", hidden=True)) != ask("Again", hidden=True):
        raise BadCommand("The two passwords differ.")
    return password


def _checked(model: type[Model], **values: Any) -> Model:
    from pydantic import ValidationError

    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise Invalid("; ".join(describe_problem(each, each["loc"], "") for each in error.errors()) + ".") from None
