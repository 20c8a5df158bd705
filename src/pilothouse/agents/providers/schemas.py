import re
from datetime import datetime
from ipaddress import ip_address
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from pilothouse.agents.providers.credentials import Source

KeyScope = Literal["organization", "personal"]

RESERVED_NAMES = ("test",)
_HOST_NAME = re.compile(r"([\w-]{1,63}\.)*(?!\d+\.?$)[\w-]{1,63}\.?")


def _provider_name(name: str) -> str:
    name = name.strip().lower()
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", name):
        raise ValueError("use up to 40 letters, digits, - and _, starting with a letter")
    if name in RESERVED_NAMES:
        raise ValueError(f"{name} is reserved, so choose another name")
    return name


def _one_word(text: str) -> str:
    text = text.strip("\ufeff\u200b\xa0 \t\r\n")
    if not re.fullmatch(r"[!-~]*", text):
        raise ValueError("it holds a space, a line break or a character outside ASCII. Copy it again")
    return text


def is_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        host = parts.hostname or ""
        if not _HOST_NAME.fullmatch(host):
            ip_address(host)
        return parts.scheme in ("http", "https") and parts.port != 0 and set("@?#\\").isdisjoint(text)
    except ValueError:
        return False


ProviderName = Annotated[str, AfterValidator(_provider_name)]
Pasted = Annotated[str, StringConstraints(max_length=500), AfterValidator(_one_word)]


class NewProviderKey(BaseModel):
    provider: ProviderName = Field(
        description="A built-in provider, claude_code, codex, or a name for an OpenAI-compatible host."
    )
    credential: Pasted | None = Field(
        None, repr=False, description="The key: omit to keep it, empty to clear it. For Ollama, the address."
    )
    api_key: Pasted | None = Field(None, repr=False, description="Ollama's key: omit to keep it, empty to clear it.")
    base_url: Pasted | None = Field(None, description="Omit to keep it, empty for the provider's usual one.")
    scope: KeyScope | None = None


class ProviderKeyRow(BaseModel):
    provider: str
    label: str
    built_in: bool
    host_based: bool
    kind: Literal["key", "host", "connection"] = Field(description="A connection is a coding agent's, not a provider.")
    scope: KeyScope
    configured: bool = Field(description="Whether anything is saved in this scope.")
    hint: str | None = Field(description="The ends of a key, or a host in full.")
    base_url: str | None
    default_base_url: str | None = Field(description="Where a key goes that is saved with no base_url.")
    api_key_configured: bool
    api_key_hint: str | None
    platform_default: bool = Field(description="Whether the environment has credentials to fall back on.")
    variable: str | None = Field(description="The one that can stand in for what is saved here.")
    needs_replacing: bool = False
    editable: bool
    effective_source: Source = Field(description="What the caller's own runs use.")
    set_by: str | None
    updated_at: datetime | None


class ProviderKeyList(BaseModel):
    scope: KeyScope
    personal_keys_enabled: bool
    can_manage_organization_keys: bool
    provider_keys: list[ProviderKeyRow]


class ProviderKeyReply(BaseModel):
    provider_key: ProviderKeyRow


class ProviderTest(BaseModel):
    ok: bool
    host: str | None
    models: list[str]
    latency_ms: int | None
    error: str | None


class ProviderModels(BaseModel):
    provider: str
    models: list[str]
    labels: list[str] | None = Field(None, description="With `default_provider`: each one's name in an evaluation.")
    source: Literal["live", "curated"]
    error: str | None = Field(None, description="Why the provider's own list could not be read.")
