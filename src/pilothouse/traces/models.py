from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Double, Integer, PrimaryKeyConstraint, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.core.database import Base


class ModelPrice(Base):
    """US dollars for a million tokens."""

    __tablename__ = "pilothouse_model_prices"
    __table_args__ = (UniqueConstraint("tenant_id", "model"),)

    id: Mapped[int] = mapped_column(Integer, primary_key=True)
    model: Mapped[str]
    input: Mapped[float] = mapped_column(Double)
    output: Mapped[float] = mapped_column(Double)
    cached_input: Mapped[float | None] = mapped_column(Double)
    cache_write: Mapped[float | None] = mapped_column(Double)


class IngestRefusal(Base):
    """The last one of each tenant."""

    __tablename__ = "pilothouse_ingest_refusals"
    __table_args__ = (PrimaryKeyConstraint("tenant_id"),)

    at: Mapped[datetime]
    path: Mapped[str]
    status: Mapped[int]
    reason: Mapped[str]


class SavedRedaction(Base):
    __tablename__ = "pilothouse_redaction_rules"
    __table_args__ = (PrimaryKeyConstraint("tenant_id"),)

    # A `RedactionRules`.
    rules: Mapped[dict[str, Any]] = mapped_column(JSON)
