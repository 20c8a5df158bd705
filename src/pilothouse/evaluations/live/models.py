from datetime import date, datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, Index, PrimaryKeyConstraint, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.agents.models import Agent
from pilothouse.core.database import Base, new_id, now

NANO = 10**9
TALLY_MINUTES = 5
# The key under which whole traces are tallied. No criterion has it.
WHOLE = ""


class LiveRule(Base):
    __tablename__ = "pilothouse_live_rules"
    __table_args__ = (UniqueConstraint("tenant_id", "agent_id", "name"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    agent_id: Mapped[str] = mapped_column(ForeignKey(Agent.id, ondelete="CASCADE"))
    name: Mapped[str]
    criteria: Mapped[list[dict[str, Any]]] = mapped_column(JSON)
    # As `provider/model`. Null when no criterion needs a judge.
    judge: Mapped[str | None]
    sample_rate: Mapped[float] = mapped_column(Double)
    daily_cap: Mapped[float] = mapped_column(Double)
    quiet_seconds: Mapped[int]
    paused: Mapped[bool] = mapped_column(default=False)
    # Catching up reaches no trace that began before this.
    since: Mapped[datetime]
    # When its one planned round is due. It also tells that round's job from any other.
    round_at: Mapped[datetime | None]
    # Why the judge gave no score the last time that it was needed.
    problem: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)


class LivePick(Base):
    """A trace in a rule's sample. It holds nothing of what the trace said."""

    __tablename__ = "pilothouse_live_picks"
    __table_args__ = (
        PrimaryKeyConstraint("rule_id", "trace_id"),
        Index("ix_pilothouse_live_picks_due", "rule_id", "status", "due_at"),
        Index("ix_pilothouse_live_picks_lowest", "rule_id", "score", "began_at"),
    )

    rule_id: Mapped[str] = mapped_column(ForeignKey(LiveRule.id, ondelete="CASCADE"))
    trace_id: Mapped[str]
    began_at: Mapped[datetime]
    # "waiting", and then "passed", "failed", "errored", "unscored" or, with nothing to score, "skipped".
    status: Mapped[str] = mapped_column(default="waiting")
    # Each new span of the trace puts it off.
    due_at: Mapped[datetime]
    score: Mapped[float | None] = mapped_column(Double)


class LiveTally(Base):
    """One criterion's scores for the traces that began in a few minutes, so that a chart reads no trace."""

    __tablename__ = "pilothouse_live_tallies"
    __table_args__ = (PrimaryKeyConstraint("rule_id", "minute", "key"),)

    rule_id: Mapped[str] = mapped_column(ForeignKey(LiveRule.id, ondelete="CASCADE"))
    # Since the epoch.
    minute: Mapped[int]
    key: Mapped[str]
    scored: Mapped[int]
    passed: Mapped[int]
    unscored: Mapped[int]
    total: Mapped[float] = mapped_column(Double)


class LiveSpend(Base):
    """A rule's judge on one day, in UTC. Amounts are nanodollars."""

    __tablename__ = "pilothouse_live_spend"
    __table_args__ = (PrimaryKeyConstraint("rule_id", "day"),)

    rule_id: Mapped[str] = mapped_column(ForeignKey(LiveRule.id, ondelete="CASCADE"))
    day: Mapped[date]
    spent: Mapped[int] = mapped_column(BigInteger)
    # The most that the calls under way can cost. That of a process that died stays, as nobody knows what it paid.
    held: Mapped[int] = mapped_column(BigInteger)
    calls: Mapped[int]
    # Calls that the cap had no room for.
    refused: Mapped[int]
    # The cap that refused the last of them. Under a higher one there is room again.
    refused_under: Mapped[float | None] = mapped_column(Double)
