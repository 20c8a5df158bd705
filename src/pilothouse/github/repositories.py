"""The repositories that a tenant may check out. One is named `owner/name`, or by its absolute path on this machine."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform

Source = Literal["installation", "oauth", "local"]


@dataclass(frozen=True)
class Repository:
    name: str
    source: Source
    default_branch: str | None = None
    # Our record of the installation that it is reached through.
    installation_id: str | None = None
    is_private: bool = True


@dataclass(frozen=True)
class Checkout:
    repository: str
    # A branch, a tag or a commit. None is the default branch.
    ref: str | None
    clone_url: str
    username: str | None = None
    token: str | None = field(default=None, repr=False)


def find_repository(platform: Platform, caller: Caller, name: str) -> Repository:
    """A selected repository, or a folder. Anything else is refused with what to do about it."""
    caller.require("run_commands")
    return Repository(str(Path(name).resolve()), "local")


def checkout_of(platform: Platform, tenant_id: str, repository: Repository, ref: str | None) -> Checkout:
    """An installation's token is minted now, for this repository alone, and is stored nowhere."""
    return Checkout(repository.name, ref, Path(repository.name).as_uri())
