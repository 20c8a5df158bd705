"""What a trace store does, and the values that cross its edge."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple, Protocol

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from pilothouse.llm.prices import PriceBook
from pilothouse.telemetry.spans import Span
from pilothouse.telemetry.usage import Usage

MAX_SPANS_PER_TRACE = 50_000
LONG_TRACE_SPANS = 250
UNKNOWN_AGENT = "unknown"
# Attribute filters match values up to this length, and none under these keys: each call repeats its whole history
# there, and text search finds what they hold.
MAX_ATTRIBUTE_LENGTH = 256
UNFILTERED_KEYS = ("llm.input_messages.", "llm.output_messages.", "gen_ai.prompt.", "gen_ai.completion.")
# A duration and its label's number share one integer, so that one sort orders both.
DURATION_BITS = 42

Integers = NDArray[np.int64]
# The service, agent and action that an observed agent is known by.
Identity = tuple[str | None, str | None, str | None]
# Of a trace's start, both included.
Bounds = tuple[int, int]
PricesOf = Callable[[str], PriceBook]

_EPOCH, _MICROSECOND = datetime.fromtimestamp(0, UTC), timedelta(microseconds=1)


def micros(moment: datetime) -> int:
    """The store's times are microseconds since the epoch. A moment with no zone is in UTC."""
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // _MICROSECOND


def moment_at(time_us: int) -> datetime:
    return _EPOCH + _MICROSECOND * time_us


def as_hex(trace_id: str) -> str:
    """A UUID, or hex in upper case, as OTLP writes it. Any other id as it is."""
    bare = trace_id.replace("-", "").lower()
    return bare if len(bare) == 32 and not bare.strip("0123456789abcdef") else trace_id


class Preview(Struct, array_like=True, frozen=True, order=True, gc=False):
    """A line of text for lists. The greatest one that any span offers wins, so order of arrival does not matter."""

    rank: int
    text: str


class Summary(Struct, array_like=True, gc=False):
    """A row of the list. It is stored: add fields only at the end, with a default."""

    trace_id: str
    name: str
    start_us: int
    duration_us: int
    waiting_us: int
    error_class: str | None
    error: str | None
    complete: bool
    is_request: bool
    agent: str | None
    action: str | None
    declared_action: bool
    model: str | None
    provider: str | None
    service: str | None
    environment: str | None
    release: str | None
    source: str
    agent_id: str | None
    user: str | None
    conversation: str | None
    span_count: int
    llm_calls: int
    tool_call_count: int
    tool_errors: int
    tools: list[str]
    usage: Usage
    cost: float | None
    cost_estimated: bool
    unpriced_calls: int
    question: Preview | None
    answer: Preview | None
    failed_tools: list[str] = []

    @property
    def agent_name(self) -> str:
        """What filters and metrics call the agent."""
        return self.agent or self.service or UNKNOWN_AGENT

    @property
    def may_lag(self) -> bool:
        """Until its root comes, a write leaves a long trace's figures as they are, or it would take quadratic time."""
        return self.span_count >= LONG_TRACE_SPANS and not self.complete

    @property
    def identity(self) -> Identity:
        return self.service or None, self.agent_name, self.action if self.declared_action else None


class Written(NamedTuple):
    # Also of traces that had these spans already: the process that stored them may not have lived to say so.
    summaries: list[Summary]
    # How many spans were left out because their trace is full.
    refused: int


class Cursor(NamedTuple):
    """A place in the list, which is ordered by both, newest first."""

    start_us: int
    key: int


class Page(NamedTuple):
    summaries: list[Summary]
    next: Cursor | None


class Arrivals(NamedTuple):
    summaries: list[Summary]
    # The place that was reached, and whether more had arrived beyond it.
    last: int
    more: bool


class Sender(NamedTuple):
    """Some of an agent's traces. Here None matches only a trace that lacks the field."""

    agent: str
    service: str | None
    source: str
    agent_id: str | None
    actions: list[str]


Ranking = Literal["start_us", "duration_us", "tokens", "cost"]


@dataclass(slots=True)
class Search:
    """Every condition must hold."""

    text: str = ""
    trace_ids: list[str] = field(default_factory=list)
    # By agent, action, error_class, model, tool, failed_tool, service, environment, release, user and conversation.
    equal: dict[str, str] = field(default_factory=dict)
    attributes: list[tuple[str, str]] = field(default_factory=list)
    # The newest score of each name has this value.
    scores: list[tuple[str, float]] = field(default_factory=list)
    noted: bool = False
    sources: list[str] = field(default_factory=list)
    # Any one of them.
    senders: list[Sender] = field(default_factory=list)
    failed: bool | None = None
    requests_only: bool = False
    with_tools: bool = False
    # Inclusive bounds.
    start_us: tuple[int | None, int | None] = (None, None)
    duration_us: tuple[int | None, int | None] = (None, None)
    tokens: tuple[int | None, int | None] = (None, None)

    def narrows(self) -> bool:
        return self != Search()


class Thread(NamedTuple):
    """The requests of an app that share a conversation id."""

    conversation: str
    newest: Cursor
    has_failed: bool


class ThreadSearch(NamedTuple):
    """All but `failed_only` ask about a thread's newest trace. It began in [since_us, until_us)."""

    agent_id: str | None = None
    identity: Identity | None = None
    failed_only: bool = False
    since_us: int | None = None
    until_us: int | None = None


class Score(Struct):
    id: str
    trace_id: str
    name: str
    value: float | None
    comment: str | None
    span_id: str | None
    author: str | None
    created_at: datetime


class Label(NamedTuple):
    """What a measure is about. `other` is a trace that is no request."""

    kind: Literal["request", "model", "tool", "other"]
    # The error class of a request, or the model's or tool's name; empty for none.
    name: str
    provider: str | None
    agent: str
    action: str
    service: str | None
    environment: str | None
    release: str | None
    source: str
    agent_id: str | None


# The columns of `Aggregate.sums`.
COUNT = 0  # Traces, or for a tool its calls.
FLAGGED = 1  # A model's unpriced calls, or a tool's failed ones.
TOKENS_IN = TOOL_US = DURATION_US = 2
TOKENS_OUT = TIMED_CALLS = 3
NANODOLLARS = REQUESTED = 4


class Aggregate(NamedTuple):
    """Sums for each bucket and label that has any, ordered by bucket and then label."""

    labels: list[Label]
    bucket: Integers
    label: Integers
    sums: Integers
    # Each row's traces began between these two minutes. Deleting one does not narrow them.
    minutes: Integers
    # Microseconds. The `request` rows' durations end to end, each row's in rising order.
    durations: Integers


class Release(NamedTuple):
    service: str | None
    release: str
    agent: str
    environment: str | None
    source: str
    first_minute: int


class Held(NamedTuple):
    traces: int
    # An estimate, with the indexes.
    bytes: int


class Weighed(NamedTuple):
    start_us: int
    trace_id: str
    bytes: int


class TraceStore(Protocol):
    def write(self, tenant_id: str, spans: Sequence[Span]) -> Written:
        """On disk and searchable when this returns. A span that is stored already changes nothing.

        Follow it with `summarise` for the summaries that may lag.
        """

    def read(self, tenant_id: str, trace_id: str) -> tuple[Summary, list[Span]] | None: ...

    def read_many(self, tenant_id: str, trace_ids: Sequence[str]) -> Iterator[tuple[Summary, list[Span]]]:
        """In the order given, less those that are not stored. Each is decoded only when it is reached."""

    def ids_starting(self, tenant_id: str, prefix: str) -> list[str]:
        """At most a hundred, and none for a prefix shorter than eight characters."""

    def search(self, tenant_id: str, search: Search, limit: int, before: Cursor | None = None) -> Page: ...

    def arrivals(self, tenant_id: str, search: Search, after: int | None) -> Arrivals:
        """The traces that got spans after this place, whenever they began. None is now. No text, no attributes."""

    def ranked(self, tenant_id: str, search: Search, by: Ranking, limit: int) -> list[Summary]:
        """The greatest first. Like `count`, it is for searches with no text and no attributes."""

    def count(self, tenant_id: str, search: Search) -> int: ...

    def one_of_each(
        self, tenant_id: str, search: Search, field: str, values: Mapping[str, Bounds], *, oldest: bool = False
    ) -> dict[str, Summary]:
        """For each value of one of the fields of `Search.equal`, the newest trace that began within its bounds.

        In one query, which walks from that end of the bounds until it finds one. No text, attributes or `start_us`.
        """

    def threads(self, tenant_id: str, search: ThreadSearch, limit: int, before: Cursor | None = None) -> list[Thread]:
        """Newest first."""

    def count_threads(self, tenant_id: str, search: ThreadSearch, most: int) -> int: ...

    def traces_of_threads(self, tenant_id: str, conversations: Sequence[str], limit: int) -> list[list[Summary]]:
        """Each one's newest traces, newest first."""

    def earliest_of_thread(self, tenant_id: str, conversation: str, limit: int) -> list[Summary]:
        """Oldest first."""

    def aggregate(self, tenant_id: str, bucket_minutes: int, first: int, last: int) -> Aggregate:
        """Buckets are numbered from the epoch, and both ends are included."""

    def labels(self, tenant_id: str) -> list[Label]: ...

    def releases(self, tenant_id: str) -> list[Release]: ...

    def summarise(self, tenant_id: str, trace_ids: Sequence[str]) -> list[Summary]:
        """Again, from all their spans and at today's prices."""

    def lagging(self) -> list[tuple[str, str]]:
        """The tenant and id of each trace that has yet to be summarised again."""

    def delete(self, tenant_id: str, trace_ids: Sequence[str]) -> None:
        """With their scores."""

    def add_score(self, tenant_id: str, *added: Score) -> None: ...

    def scores(self, tenant_id: str, trace_ids: Sequence[str]) -> list[Score]:
        """Oldest first."""

    def delete_score(self, tenant_id: str, trace_id: str, score_id: str) -> bool: ...

    def strays(self, tenant_id: str, before: datetime, limit: int) -> list[str]:
        """The ids of traces that no list shows: only their log records or scores came, all before this time."""

    def tenants(self) -> list[str]: ...

    def keep_up(self) -> None:
        """Small upkeep, to call now and then while spans arrive."""

    def held_by(self, tenant_id: str) -> Held: ...

    def weighed(self, tenant_id: str) -> Iterator[Weighed]:
        """Every trace with its part of `held_by`, newest first."""

    def bytes_on_disk(self) -> int: ...

    def reclaim_space(self) -> None:
        """Ingest goes on meanwhile."""

    def rewrite(self, most_bytes: int | None) -> bool:
        """Leaves no byte of a deleted trace, and holds up ingest. False if it left some files, as larger than this."""

    def close(self) -> None: ...
