from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

Source = Literal["installation", "oauth", "local"]
NAME = r"[A-Za-z0-9][\w-]{0,99}/(?:[\w.-]{0,99}[\w-])"


class ListedRepository(BaseModel):
    id: int
    full_name: str
    private: bool
    default_branch: str | None = None
    html_url: str


class OfferedRepository(ListedRepository):
    selected: bool


class RepositoryListing(BaseModel):
    repositories: list[OfferedRepository]
    truncated: bool = Field(description="GitHub has more. One of those can still be chosen by its name.")


class RepositorySelection(BaseModel):
    model_config = ConfigDict(extra="forbid")

    repositories: list[Annotated[str, StringConstraints(strip_whitespace=True, max_length=300)]] = Field(
        max_length=1000, description="Each as owner/name. They replace the selection."
    )


class InstallationView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    github_id: int
    account_login: str
    account_type: str
    html_url: str
    status: Literal["active", "suspended", "removed"]
    can_write: bool
    repositories: list[ListedRepository]
    created_at: datetime


class InstallationReply(BaseModel):
    installation: InstallationView
    ignored: list[str] = Field([], description="Names that GitHub does not list, which were not selected.")


class InstallationList(BaseModel):
    configured: bool
    missing_settings: list[str]
    can_create_app: bool
    callback_url: str
    installations: list[InstallationView]


class ConnectionView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    login: str
    scopes: list[str]
    repositories: list[ListedRepository]
    created_at: datetime


class ConnectionReply(BaseModel):
    configured: bool
    connected: bool
    callback_url: str
    connection: ConnectionView | None
    ignored: list[str] = Field([], description="Names that GitHub does not list, which were not selected.")


class UsableRepository(BaseModel):
    name: str
    source: Source
    default_branch: str | None
    is_private: bool


class UsableRepositories(BaseModel):
    repositories: list[UsableRepository]
    allows_folders: bool = Field(description="Whether the caller may name a repository by its path.")


class NewGitHubApp(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    organization: str | None = Field(None, pattern=r"^([A-Za-z0-9][A-Za-z0-9_-]{0,99})?$")


class ManifestForm(BaseModel):
    url: str = Field(description="Where the browser posts the form.")
    manifest: str = Field(description="The value of the form's one field, `manifest`.")
