"""Each setting is a keyword of `Pilothouse(...)` and a `PILOTHOUSE_*` variable. The keyword wins."""

import os
import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    BeforeValidator,
    ByteSize,
    ConfigDict,
    Field,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from pilothouse.core.addresses import is_loopback
from pilothouse.core.data_dir import standalone_data_dir
from pilothouse.core.errors import Misconfigured
from pilothouse.core.in_sandbox import data_dir_in, sandbox_workspace

ADDRESS = r"^https?://[^/\s]\S*$"
SECONDS_IN = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def _with_unit(value: object) -> object:
    if isinstance(value, str) and (match := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw]?)", value.strip().lower())):
        return float(match[1]) * SECONDS_IN[match[2]]
    return value


def _never_as_none(value: object) -> object:
    return None if isinstance(value, str) and value.strip().lower() == "never" else value


def _split_at_commas(value: object) -> object:
    return value.lower().replace(",", " ").split() if isinstance(value, str) else value


def _split_ids(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _or_variable(name: str) -> Any:
    return Field(default_factory=lambda: os.environ.get(name) or None)


Duration = Annotated[timedelta, BeforeValidator(_with_unit), Field(gt=timedelta(0))]


class RecordingLimits(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, json_schema_serialization_defaults_required=True)

    batch_events: PositiveInt = 1000
    batch_bytes: PositiveInt = 1024 * 1024
    recording_events: PositiveInt = 100_000
    recording_bytes: PositiveInt = 100 * 1024 * 1024


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="PILOTHOUSE_", env_ignore_empty=True, hide_input_in_errors=True, str_strip_whitespace=True
    )

    data_dir: Path = Field(default_factory=standalone_data_dir)
    database_url: str | None = Field(default=None, repr=False)
    blob_url: str | None = Field(default=None, repr=False)
    public_url: str | None = None
    secret_key: SecretStr | None = None
    operator_token: SecretStr | None = None
    ingest_api_key: SecretStr | None = None
    multi_tenant: bool = False
    # In their own letter case, or `*` for all.
    trusted_tenants: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_ids)] = ()
    share_provider_variables: bool = True
    audit_retention: Duration | None = None
    traces_only: bool = False
    demo: bool = False
    trace_retention: Duration | None = None
    run_retention: Duration | None = None
    recording_retention: Duration | None = None
    max_data_size: Annotated[ByteSize, Field(ge=10**6)] | None = None
    sign_in_path: str | None = None
    sign_out_path: str | None = None
    member_invite_url: str | None = Field(None, pattern=r"^(/|https?://)\S*$")
    session_lifetime: Duration = timedelta(days=14)
    run_commands_role: Literal["admin", "member"] | None = None
    password_sign_in: bool = True
    oidc_issuer: str | None = Field(None, pattern=ADDRESS)
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_name: str = "single sign-on"
    oidc_allowed_domains: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_at_commas)] = ()
    oidc_role: Literal["viewer", "member"] = "viewer"
    job_lease: Duration = timedelta(seconds=15)
    takes_work: bool = True
    execution_enabled: bool = True
    input_request_ttl: Annotated[Duration | None, BeforeValidator(_never_as_none)] = timedelta(days=1)
    run_max_turns: int = Field(25, ge=1)
    run_max_time: Duration = timedelta(minutes=10)
    run_max_cost: float = Field(5.0, gt=0, allow_inf_nan=False)
    evaluation_max_cost: float = Field(10.0, gt=0, allow_inf_nan=False)
    evaluation_concurrency: int = Field(16, ge=1, le=200)
    exploration_preselect_limit: int | None = Field(None, ge=0)
    tool_timeout: Duration = timedelta(seconds=60)
    allow_private_hosts: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_at_commas)] = ()
    smtp_url: SecretStr | None = None
    mail_from: str | None = Field(None, pattern=r"^([^<>\r\n]*<[!-;=?-~]+@[\w.-]+>|[!-;=?-~]+@[\w.-]+)$")
    tenant_mail: bool = False
    search_url: str = Field("https://api.duckduckgo.com/", pattern=ADDRESS)
    browser_path: Path | None = None
    max_browsers: int = Field(4, ge=1)
    browser_idle_timeout: Duration = timedelta(minutes=15)
    relay_host: str = "127.0.0.1"
    capture_agent_browsers: bool = True
    capture_dashboard_sessions: bool = True
    recording_limits: RecordingLimits = RecordingLimits()
    mcp_schema_tools: bool = True
    mcp_dashboard_tools: bool = True
    # With none, it is on for a local console alone.
    assistant_enabled: bool | None = None
    provider_key_scope: Literal["organization", "personal_override"] = "organization"
    github_url: str = Field("https://github.com", pattern=ADDRESS)
    github_api_url: str | None = Field(None, pattern=ADDRESS)
    github_app_id: str | None = _or_variable("GITHUB_APP_ID")
    github_app_slug: str | None = _or_variable("GITHUB_APP_SLUG")
    github_app_client_id: str | None = _or_variable("GITHUB_APP_CLIENT_ID")
    github_app_client_secret: SecretStr | None = _or_variable("GITHUB_APP_CLIENT_SECRET")
    github_app_private_key: SecretStr | None = _or_variable("GITHUB_APP_PRIVATE_KEY")
    github_client_id: str | None = _or_variable("GITHUB_CLIENT_ID")
    github_client_secret: SecretStr | None = _or_variable("GITHUB_CLIENT_SECRET")
    github_oauth_scopes: str = "repo read:user"
    sandbox_service: str = "local"
    local_sandboxes_enabled: bool | None = None
    local_sandbox_root: Path | None = None
    local_sandbox_boot_timeout: Duration = timedelta(minutes=10)
    sandbox_lifetime: Duration = timedelta(hours=2)
    max_sandboxes: int = Field(10, ge=1)
    bootstrap_requirement: str | None = Field(None, repr=False)
    claude_code_command: str = "claude"
    claude_code_base_url: str | None = Field(None, pattern=ADDRESS)
    claude_code_auth: Literal["api_key", "local_login", "sandbox_login"] = "api_key"
    claude_code_permission_mode: str = Field("acceptEdits", pattern=r"^[A-Za-z]+$")
    claude_code_max_turns: PositiveInt | None = None
    claude_code_timeout: Duration = timedelta(minutes=30)
    claude_code_login_timeout: Duration = timedelta(minutes=5)
    claude_code_hosted_login_enabled: bool = False
    codex_command: str = "codex"
    codex_base_url: str | None = Field(None, pattern=ADDRESS)
    codex_timeout: Duration = timedelta(minutes=30)

    @field_validator("data_dir", "local_sandbox_root")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().resolve()

    @field_validator("secret_key", "operator_token", "ingest_api_key")
    @classmethod
    def _not_blank(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret is not None and not secret.get_secret_value():
            raise ValueError("it is blank. Give it a value or leave it out")
        return secret

    @field_validator("public_url")
    @classmethod
    def _safe_public_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username or parts.query:
            raise ValueError("write it like https://pilothouse.example.com, with a path if it has one")
        if parts.scheme == "http" and not is_loopback(parts.hostname):
            raise ValueError("use https, since plain http would send keys in the clear")
        host = parts.netloc.lower().removesuffix(":443" if parts.scheme == "https" else ":80")
        return f"{parts.scheme}://{host}{parts.path.rstrip('/')}"

    @field_validator("smtp_url")
    @classmethod
    def _usable_smtp_url(cls, url: SecretStr | None) -> SecretStr | None:
        form = r"smtps?://([^/?#\s]+@)?([\w.-]+|\[[0-9a-fA-F:]+\])(?::(\d{1,5}))?/?(\?tls=off)?"
        if url and not ((parts := re.fullmatch(form, url.get_secret_value())) and int(parts[3] or 0) < 65_536):
            raise ValueError("write it like smtp://user:password@mail.example.com:587, with the login percent-encoded")
        return url

    @model_validator(mode="after")
    def _mail_has_a_sender(self) -> Self:
        if self.smtp_url and not self.mail_from:
            raise ValueError("smtp_url needs mail_from (PILOTHOUSE_MAIL_FROM), the address that mail is sent from")
        return self

    @field_validator("oidc_issuer")
    @classmethod
    def _safe_issuer(cls, url: str | None) -> str | None:
        if url and url.startswith("http:") and not is_loopback(urlsplit(url).hostname or ""):
            raise ValueError("use https, since over plain http anyone on the way could sign in as anyone")
        return url and url.removesuffix("/.well-known/openid-configuration")

    @field_validator("oidc_allowed_domains")
    @classmethod
    def _bare_domains(cls, domains: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(domain.lower().removeprefix("@") for domain in domains)

    @model_validator(mode="after")
    def _there_is_a_way_in(self) -> Self:
        if bool(self.oidc_issuer) != bool(self.oidc_client_id):
            raise ValueError("OpenID Connect needs both PILOTHOUSE_OIDC_ISSUER and PILOTHOUSE_OIDC_CLIENT_ID")
        if not (self.password_sign_in or self.oidc_issuer):
            raise ValueError("With password_sign_in off, nobody could sign in. Set PILOTHOUSE_OIDC_ISSUER too")
        if self.multi_tenant and self.oidc_allowed_domains:
            raise ValueError("oidc_allowed_domains names no tenant. With multi_tenant, invite each member")
        return self

    @model_validator(mode="after")
    def _ingest_key_has_one_tenant(self) -> Self:
        if self.multi_tenant and self.ingest_api_key:
            raise ValueError("ingest_api_key belongs to no tenant. With multi_tenant, give each tenant its own key")
        return self

    @property
    def uses_sqlite(self) -> bool:
        return self.database_url is None or self.database_url.startswith("sqlite")


def load_settings(**given: Any) -> Settings:
    """The given values, leaving out None, over the environment's. In a sandbox, the data is the sandbox's own."""
    if workspace := sandbox_workspace():
        given |= {"database_url": None, "blob_url": None, "public_url": None, "local_sandboxes_enabled": False}
        given["data_dir"] = data_dir_in(workspace, given.get("data_dir"))
    try:
        return Settings(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        raise Misconfigured(" ".join(_explain(each["loc"], each["msg"]) for each in error.errors())) from None


def _explain(location: tuple[int | str, ...], message: str) -> str:
    message = message.removeprefix("Value error, ")
    if not location:
        return f"{message}."
    return f"The setting {location[0]} (PILOTHOUSE_{str(location[0]).upper()}) is not valid: {message}."
