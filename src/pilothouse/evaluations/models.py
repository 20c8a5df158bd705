from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Double, ForeignKey, Index, PrimaryKeyConstraint, UniqueConstraint, false, text
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.agents.models import Agent
from pilothouse.core.database import Base, new_id, now
from pilothouse.runs.models import JSON_OR_NULL

UNFINISHED = ("pending", "running")
_OVERRULED = text("overruling IS NOT NULL")
_IN_LIST_ORDER = ("tenant_id", "replayed_at", "id")


class Evaluation(Base):
    __tablename__ = "pilothouse_evaluations"
    __table_args__ = (
        UniqueConstraint("agent_id", "name"),
        Index("ix_pilothouse_evaluations_recent", "tenant_id", "created_at"),
    )

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    agent_id: Mapped[str] = mapped_column(ForeignKey(Agent.id, ondelete="CASCADE"))
    name: Mapped[str]
    # "scenario" or "sampling".
    kind: Mapped[str]
    judge_kind: Mapped[str] = mapped_column(default="rules")
    judge_model: Mapped[str | None]
    criteria: Mapped[list[dict[str, Any]]] = mapped_column(JSON, default=list)
    # The mean score that a result needs, where it is not the usual one.
    threshold: Mapped[float | None] = mapped_column(Double)
    sample_size: Mapped[int] = mapped_column(default=20)
    compare_models: Mapped[list[str]] = mapped_column(JSON, default=list)
    trials: Mapped[int] = mapped_column(default=1)
    # The tools that change something and may really run in a replay.
    live_tools: Mapped[list[str]] = mapped_column(JSON, default=list)
    # Those that give a plain "ok" in place of running, where a scenario has no stub for them.
    stubbed_tools: Mapped[list[str]] = mapped_column(JSON, default=list)
    max_cost: Mapped[float | None] = mapped_column(Double)
    # Where it came from: `catalog`, or `published` for one that the collector made.
    config: Mapped[dict[str, Any]] = mapped_column(JSON, default=dict)
    run_count: Mapped[int] = mapped_column(default=0)
    archived_at: Mapped[datetime | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    updated_at: Mapped[datetime] = mapped_column(default=now, onupdate=now)


class StoredScenario(Base):
    __tablename__ = "pilothouse_scenarios"
    __table_args__ = (UniqueConstraint("evaluation_id", "key"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    evaluation_id: Mapped[str] = mapped_column(ForeignKey(Evaluation.id, ondelete="CASCADE"))
    key: Mapped[str]
    group: Mapped[str | None]
    position: Mapped[int]
    enabled: Mapped[bool] = mapped_column(default=True)
    # Disabled because a replacement left it out, and not by a person.
    retired: Mapped[bool] = mapped_column(default=False)
    # The whole `Scenario`, less its defaults.
    document: Mapped[dict[str, Any]] = mapped_column(JSON)


class EvaluationRun(Base):
    __tablename__ = "pilothouse_evaluation_runs"
    __table_args__ = (UniqueConstraint("evaluation_id", "number"), UniqueConstraint("tenant_id", "published_id"))

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    evaluation_id: Mapped[str] = mapped_column(ForeignKey(Evaluation.id, ondelete="CASCADE"))
    number: Mapped[int]
    # "pending", "running", "complete", "failed" or "cancelled".
    status: Mapped[str]
    # Null when nothing says which version it scored.
    agent_version: Mapped[int | None]
    # The `Terms` that it began with, which later edits leave alone.
    terms: Mapped[dict[str, Any]] = mapped_column(JSON)
    selection: Mapped[dict[str, Any]] = mapped_column(JSON, default=dict)
    # The sandbox that it ran against, which `selection` describes.
    sandbox_id: Mapped[str | None]
    # That is where its agent lives, as a project's does, so the run tried no change.
    is_own_sandbox: Mapped[bool] = mapped_column(default=False, server_default=false())
    scenario_count: Mapped[int] = mapped_column(default=0)
    expected_results: Mapped[int] = mapped_column(default=0)
    landed_results: Mapped[int] = mapped_column(default=0)
    # Each criterion's figures, and `_models`, `_recommendations`, `_verdict` and the like. Written as it ends.
    scores: Mapped[dict[str, Any]] = mapped_column(JSON, default=dict)
    # The judge's calls that belong to no result: its verdict, and the criteria that it wrote.
    judge_usage: Mapped[dict[str, Any] | None] = mapped_column(JSON_OR_NULL)
    error_message: Mapped[str | None]
    error_code: Mapped[str | None]
    actor_id: Mapped[str | None]
    actor_name: Mapped[str | None]
    # The user whom its replays act for, if that is plain data, until it ends.
    sealed_actor: Mapped[bytes | None]
    # While a process works on it, `due_at` is the end of its lease. It is null once the run is over.
    worker: Mapped[str | None]
    due_at: Mapped[datetime | None] = mapped_column(index=True)
    # The publisher's id for a report from the collector, and the digest of what it sent.
    published_id: Mapped[str | None]
    published_digest: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    started_at: Mapped[datetime | None]
    completed_at: Mapped[datetime | None]
    updated_at: Mapped[datetime] = mapped_column(default=now, onupdate=now)


class RunScenario(Base):
    """A scenario as it stood when a run began."""

    __tablename__ = "pilothouse_evaluation_run_scenarios"
    __table_args__ = (PrimaryKeyConstraint("run_id", "key"),)

    run_id: Mapped[str] = mapped_column(ForeignKey(EvaluationRun.id, ondelete="CASCADE"))
    key: Mapped[str]
    position: Mapped[int]
    document: Mapped[dict[str, Any]] = mapped_column(JSON)


class StoredResult(Base):
    __tablename__ = "pilothouse_evaluation_results"
    __table_args__ = (
        UniqueConstraint("run_id", "scenario_key", "label", "trial"),
        Index(
            "ix_pilothouse_evaluation_results_overruled", "run_id", sqlite_where=_OVERRULED, postgresql_where=_OVERRULED
        ),
        Index("ix_pilothouse_evaluation_results_recent", *_IN_LIST_ORDER),
        # These hold the other filters too, so that a count reads no rows.
        Index("ix_pilothouse_evaluation_results_agent", "agent_id", *_IN_LIST_ORDER, "outcome", "actor_id"),
        Index("ix_pilothouse_evaluation_results_actor", "actor_id", *_IN_LIST_ORDER, "outcome", "agent_id"),
        Index("ix_pilothouse_evaluation_results_outcome", "outcome", *_IN_LIST_ORDER, "agent_id", "actor_id"),
    )

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    run_id: Mapped[str] = mapped_column(ForeignKey(EvaluationRun.id, ondelete="CASCADE"))
    scenario_key: Mapped[str]
    label: Mapped[str]
    trial: Mapped[int]
    # As scored. An overruling is kept beside it, and applied when the result is read.
    status: Mapped[str]
    overruling: Mapped[dict[str, Any] | None] = mapped_column(JSON_OR_NULL)
    # The `Result`, less its defaults, in two parts: a matrix or a summary reads `outline` alone.
    outline: Mapped[dict[str, Any]] = mapped_column(JSON)
    body: Mapped[dict[str, Any]] = mapped_column(JSON)
    # "passed" or "failed", with its overruling applied. Null while it is unscored.
    outcome: Mapped[str | None]
    # Null for a sampled or published result, which was not replayed here and so is no session.
    replayed_at: Mapped[datetime | None]
    agent_id: Mapped[str | None]
    actor_id: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
