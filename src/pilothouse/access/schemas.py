from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from pilothouse.access.grants import Scope

KeyName = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100, pattern=r"^[^\x00-\x1f\x7f]*$")
]


class NewApiKey(BaseModel):
    # A misspelt `scopes` must not quietly give the default ones.
    model_config = ConfigDict(extra="forbid")

    name: KeyName
    scopes: list[Scope] | None = Field(None, min_length=1, description="Left out: all but approvals:write")


class ApiKeySummary(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    name: str
    masked_token: str
    scopes: list[Scope]
    created_at: datetime
    last_used_at: datetime | None
    revocable: bool = Field(True, description="Whether the caller may revoke it")


class CreatedApiKey(ApiKeySummary):
    token: str = Field(description="Shown this once")


class ApiKeyList(BaseModel):
    api_keys: list[ApiKeySummary]


class ApiKeyReply(BaseModel):
    api_key: CreatedApiKey
