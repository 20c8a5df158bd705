from datetime import datetime
from typing import Annotated

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, StringConstraints, field_validator

from pilothouse.access.audit.occasion import Door, Outcome
from pilothouse.access.grants import Action
from pilothouse.core.text import Text

Words = Annotated[Text, StringConstraints(max_length=2000)]


class AuditLogQuery(BaseModel):
    q: Words | None = Field(
        None, description="Words that must each occur in a name, an id, the operation or the address"
    )
    actor: Words | None = Field(None, description="A member's or a key's id or name")
    action: Action | None = None
    operation: Words | None = None
    target: Words | None = Field(None, description="Its id or name")
    outcome: Outcome | None = None
    door: Door | None = None
    minutes: int | None = Field(None, ge=1, le=10**8, description="How far back")
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None
    before: str | None = Field(None, pattern=r"^[0-9a-f]{1,32}$", description="The last page's next_before")
    per_page: int = Field(100, ge=1, le=500)


class AuditLogEntry(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    created_at: datetime
    operation: str = Field(description="The route's operationId, the MCP tool or the command")
    actions: list[Action] = Field(description="The permissions that it asked for")
    outcome: Outcome
    door: Door
    address: str | None
    actor_id: str | None = Field(description="The member, or the key's creator")
    actor_name: str | None
    key_id: str | None
    key_name: str | None
    target_type: str | None
    target_id: str | None
    target_name: str | None
    detail: str | None

    @field_validator("actions", mode="before")
    @classmethod
    def _split(cls, actions: object) -> object:
        return actions.split() if isinstance(actions, str) else actions


class AuditLogPage(BaseModel):
    entries: list[AuditLogEntry]
    next_before: str | None
