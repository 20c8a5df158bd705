import re
from datetime import datetime
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, field_validator, model_validator

from pilothouse.core.text import storable

Transport = Literal["http", "stdio"]

_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]{1,200}")
_VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]{0,199}")
_SET_BY_THE_CLIENT = {"host", "content-length", "transfer-encoding", "connection", "accept-encoding"}


def _key(key: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", key) or "__" in key:
        raise ValueError("Use letters, digits, - and single _, as in order-tools.")
    return key


def _url(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or " " in url or not url.isprintable():
        raise ValueError("Write it like https://example.com/path.")
    if "@" in parts.netloc:
        raise ValueError("Put the credential in a header, not before the host.")
    return url


def _passable(text: str) -> str:
    if storable(text) != text:
        raise ValueError("It holds a NUL character.")
    return text


def _headers(headers: dict[str, str | None]) -> dict[str, str | None]:
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name) or name.lower() in _SET_BY_THE_CLIENT:
            raise ValueError("Give each header a name such as Authorization or X-Api-Key.")
        if value and not (value.isascii() and value.isprintable()):
            raise ValueError(f"The value of {name} must be one line of ASCII.")
    return {name.title(): value for name, value in headers.items()}


def _trimmed(longest: int, shortest: int = 0) -> StringConstraints:
    return StringConstraints(strip_whitespace=True, min_length=shortest, max_length=longest)


Key = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, max_length=40), AfterValidator(_key)]
Argument = Annotated[str, StringConstraints(max_length=4000), AfterValidator(_passable)]
Value = Annotated[str, _trimmed(8000), AfterValidator(_passable)]
Url = Annotated[str, _trimmed(2000), AfterValidator(_url)]
Headers = Annotated[dict[str, Value | None], Field(max_length=50), AfterValidator(_headers)]


class ServerChange(BaseModel):
    """What is left out stays as it is. So do the headers and variables that are not named, and null removes one."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    name: Annotated[str, _trimmed(100), AfterValidator(storable)] | None = None
    description: Annotated[str, _trimmed(1000), AfterValidator(storable)] | None = None
    url: Url | None = None
    headers: Headers = {}
    command: Annotated[Argument, _trimmed(1000, 1)] | None = Field(None, description="A program. No shell reads it")
    args: list[Argument] | None = Field(None, max_length=100)
    env: dict[str, Value | None] = Field({}, max_length=50)

    @field_validator("env")
    @classmethod
    def _check_variables(cls, env: dict[str, str | None]) -> dict[str, str | None]:
        if not all(map(_VARIABLE_NAME.fullmatch, env)):
            raise ValueError("Give each variable a name such as API_KEY.")
        return env

    @property
    def about_http(self) -> bool:
        return bool(self.url or self.headers)

    @property
    def about_stdio(self) -> bool:
        return bool(self.command or self.args or self.env)


class NewServer(ServerChange):
    """Either a url with its headers, or a command with its args and env."""

    key: Key = Field(description="What agents call it by")

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if not (self.url or self.command) or (self.about_http and self.about_stdio):
            raise ValueError("Give either a url, with any headers, or a command, with any args and env.")
        return self


class ServedTool(BaseModel):
    name: str
    description: str
    parameters: dict[str, Any]
    read_only: bool = Field(description="The server's own hint")
    meta: dict[str, Any] = Field({}, exclude=True)


class SavedServer(BaseModel):
    key: str
    name: str
    description: str | None
    transport: Transport | None
    url: str | None = Field(description="With any credential in it masked, as in args")
    command: str | None
    args: list[str]
    header_names: list[str]
    env_names: list[str]
    tools: list[str]
    error: str | None = Field(description="Why the last connection failed")
    checked_at: datetime | None


class ServerReply(BaseModel):
    server: SavedServer


class ConnectionTest(BaseModel):
    ok: bool
    error: str | None
    latency_ms: float
    tools: list[ServedTool]
