"""`pilothouse keys`, which works straight on the database, whether or not a server is running."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from pilothouse.access.grants import SCOPES
from pilothouse.cli.opening import platform_for
from pilothouse.cli.options import App, DatabaseUrl, DataDir, Tenant
from pilothouse.core.errors import Invalid

if TYPE_CHECKING:
    from pilothouse.access.schemas import NewApiKey

commands = Typer(help="Create, list and revoke API keys.", no_args_is_help=True)


@commands.command()
def create(
    name: Annotated[str, Option(help="What the key is for.")],
    scopes: Annotated[
        str | None, Option(metavar="A,B", help=f"Of {', '.join(SCOPES)}. Default: all but the last.")
    ] = None,
    tenant: Tenant = "default",
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    app: App = None,
) -> None:
    """Print a new key. It is never shown again."""
    from pilothouse.access.keys import create_key

    new = _new_key(name, scopes)
    platform = platform_for(app, data_dir, database_url)
    print(create_key(platform, platform.own_caller(tenant), new).token)


@commands.command("list")
def list_(
    tenant: Tenant = "default", data_dir: DataDir = None, database_url: DatabaseUrl = None, app: App = None
) -> None:
    """Print each key's id, mask, last use, scopes and name, with tabs between them."""
    from pilothouse.access.keys import list_keys

    platform = platform_for(app, data_dir, database_url)
    for key in list_keys(platform, platform.own_caller(tenant)):
        last_used = f"{key.last_used_at:%Y-%m-%dT%H:%MZ}" if key.last_used_at else "never used"
        print(key.id, key.masked_token, last_used, ",".join(key.scopes), key.name, sep="\t")


@commands.command()
def revoke(
    id: Annotated[str, Argument(help="From `pilothouse keys list`.")],
    tenant: Tenant = "default",
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    app: App = None,
) -> None:
    """Revoke a key. Running servers refuse it within a second."""
    from pilothouse.access.keys import revoke_key

    platform = platform_for(app, data_dir, database_url)
    revoke_key(platform, platform.own_caller(tenant), id)


def _new_key(name: str, scopes: str | None) -> "NewApiKey":
    from pydantic import ValidationError

    from pilothouse.access.schemas import NewApiKey

    listed = None if scopes is None else scopes.lower().replace(",", " ").split()
    try:
        return NewApiKey.model_validate({"name": name, "scopes": listed})
    except ValidationError as error:
        raise Invalid("; ".join(f"--{each['loc'][0]}: {each['msg']}" for each in error.errors())) from None
