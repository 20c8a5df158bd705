from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

# Strict, or `true` would be one day or one megabyte.
Days = Annotated[float, Field(gt=0, le=36_500, strict=True)]
Megabytes = Annotated[float, Field(ge=1, le=1e9, strict=True)]


class Limits(BaseModel):
    """Null is no limit."""

    model_config = ConfigDict(extra="forbid", json_schema_serialization_defaults_required=True)

    trace_days: Days | None = None
    run_days: Days | None = Field(None, description="Runs, with their messages, attachments and recordings")
    recording_days: Days | None = None
    max_megabytes: Megabytes | None = Field(None, description="Of all three together. The oldest go first")


class Retention(BaseModel):
    """Of each pair of limits, the lower holds."""

    limits: Limits
    operator_limits: Limits = Field(description="From the console's settings")


class Expired(BaseModel):
    traces: int
    runs: int
    recordings: int


class Share(BaseModel):
    count: int
    bytes: int = Field(description="An estimate, with indexes and files")


class SpaceUsed(BaseModel):
    traces: Share
    runs: Share
    recordings: Share
    bytes: int = Field(description="Their sum, which `max_megabytes` limits")
    disk_bytes: int | None = Field(description="The whole database and its files. Null on a multi-tenant console")
