from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from pilothouse.core.text import storable

MAX_CONTENT = 4000
MAX_CATEGORY = 100

Content = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_CONTENT), AfterValidator(storable)
]
Category = Annotated[
    str, StringConstraints(strip_whitespace=True, to_lower=True, max_length=MAX_CATEGORY), AfterValidator(storable)
]


class NewMemory(BaseModel):
    model_config = ConfigDict(extra="forbid")

    content: Content
    category: Category | None = None


class MemoryChange(BaseModel):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    content: Content | None = None
    category: Category | None = None


class MemoryQuery(BaseModel):
    category: Category | None = None
    limit: int = Field(100, ge=1, le=1000)


class MemoryEntry(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    content: str
    category: str | None
    source_agent: str | None = Field(description="Null for what a person added")
    run_id: str | None
    created_at: datetime
    updated_at: datetime


class MemoryList(BaseModel):
    memories: list[MemoryEntry] = Field(description="Newest first")
    total: int


class MemoryReply(BaseModel):
    memory: MemoryEntry
