from datetime import datetime
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, model_validator

from pilothouse.core.notices import NoticeType
from pilothouse.core.text import Text
from pilothouse.telemetry.facts import Source

Kind = Literal["webhook", "slack", "mail"]
Metric = Literal["error_rate", "p50_ms", "p95_ms", "p99_ms", "cost", "live_score"]
State = Literal["firing", "ok", "too_few", "paused"]

KINDS: tuple[Kind, ...] = get_args(Kind)
NOTICE_TYPES: tuple[NoticeType, ...] = get_args(NoticeType)
USUAL_NOTICES: list[NoticeType] = [each for each in NOTICE_TYPES if each != "evaluation.finished"]

Name = Annotated[Text, AfterValidator(lambda text: " ".join(text.split())), Field(min_length=1, max_length=100)]
Filter = Annotated[
    Annotated[Text, Field(max_length=500)] | None, AfterValidator(lambda text: (text or "").strip() or None)
]
Url = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]
Addresses = Annotated[list[Annotated[Text, Field(max_length=254)]], Field(max_length=20)]
Notices = Annotated[list[NoticeType], Field(max_length=20)]
ChannelIds = Annotated[
    list[Text] | None, Field(max_length=20, description="Null for whichever channels want `alert.firing`")
]


class Shape(BaseModel):
    # A misspelt filter must not pass for no filter.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, json_schema_serialization_defaults_required=True)


class NewChannel(Shape):
    name: Name
    kind: Kind
    url: Url | None = Field(None, description="For a webhook or Slack. It is never shown again")
    addresses: Addresses | None = Field(None, description="For mail")
    notices: Notices = Field(default_factory=USUAL_NOTICES.copy, description="All but evaluation.finished if unset")


class ChannelChanges(Shape):
    """Only the fields that are sent change."""

    name: Name | None = None
    url: Url | None = None
    addresses: Addresses | None = None
    notices: Notices | None = None
    paused: bool | None = None


class DeliveryRow(Shape):
    id: str = Field(description="The `webhook-id`, which is the same at each attempt")
    channel_id: str
    channel: str
    type: NoticeType | Literal["digest", "test"]
    title: str
    path: str = Field(description="Of the page that it links to")
    status: Literal["pending", "delivered", "failed"]
    attempts: int
    outcome: str | None = Field(description="What happened at the last attempt")
    created_at: datetime
    attempted_at: datetime | None
    next_attempt_at: datetime | None


class DeliveryReply(Shape):
    delivery: DeliveryRow


class DeliveryList(Shape):
    deliveries: list[DeliveryRow]


class ChannelRow(Shape):
    id: str
    name: str
    kind: Kind
    host: str | None
    addresses: list[str]
    notices: list[NoticeType]
    paused: bool
    waiting: int = Field(description="Notices that its next message will hold")
    last_delivery: DeliveryRow | None
    created_at: datetime


class ChannelReply(Shape):
    channel: ChannelRow
    signing_secret: str | None = Field(None, description="A webhook's, when it is new. It is never shown again")


class ChannelList(Shape):
    channels: list[ChannelRow]
    unavailable: dict[Kind, str] = Field(description="Why a kind of channel cannot be used here")


class Condition(Shape):
    metric: Metric
    threshold: float = Field(
        ge=0, le=1e12, description="Percent, milliseconds or dollars to stay at or under; for live_score, the least"
    )
    window_minutes: int = Field(15, ge=5, le=1440)
    min_samples: int = Field(10, ge=1, le=1_000_000, description="With fewer it does not fire. Cost needs no least")
    agent: Filter = Field(None, description="Its name in traces")
    service: Filter = None
    environment: Filter = None
    sources: list[Source] | None = Field(None, min_length=1, max_length=10, description="app and workbench if unset")
    live_rule_id: Filter = Field(None, description="For live_score: the live scoring rule, which names the agent")

    @model_validator(mode="after")
    def _fits_its_metric(self) -> Self:
        if self.metric == "live_score":
            if not self.live_rule_id or self.agent or self.sources:
                raise ValueError("live_score takes a live_rule_id, and its agent and sources are that rule's")
            if not 0 < self.threshold <= 1:
                raise ValueError("a live score's threshold is above 0 and at most 1")
        elif self.live_rule_id:
            raise ValueError("live_rule_id is for the metric live_score")
        if self.metric == "error_rate" and self.threshold >= 100:
            raise ValueError("an error rate's threshold is a percentage under 100")
        if self.window_minutes > 60 and self.window_minutes % 15:
            raise ValueError("a window of over an hour is a multiple of 15 minutes")
        return self


class NewAlert(Shape):
    name: Name
    condition: Condition
    channel_ids: ChannelIds = None


class AlertChanges(Shape):
    """Only the fields that are sent change. A condition is sent whole."""

    name: Name | None = None
    condition: Condition | None = None
    channel_ids: ChannelIds = None
    paused: bool | None = None


class AlertRow(Shape):
    id: str
    name: str
    condition: Condition
    description: str = Field(description="The condition in words")
    channel_ids: list[str] | None
    state: State
    value: float | None
    reading: str = Field(description="The value in words")
    samples: int
    path: str = Field(description="Of the page that shows the figure")
    checked_at: datetime | None
    firing_since: datetime | None
    recovers_at: datetime | None = Field(description="If it stays within its threshold until then")
    recovered_at: datetime | None


class AlertReply(Shape):
    alert: AlertRow


class AlertList(Shape):
    alerts: list[AlertRow]
