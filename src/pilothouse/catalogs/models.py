from datetime import datetime
from typing import Any

from sqlalchemy import JSON, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.agents.models import Agent
from pilothouse.core.database import Base, new_id, now


class StoredCatalog(Base):
    __tablename__ = "pilothouse_scenario_catalogs"
    __table_args__ = (UniqueConstraint("tenant_id", "key"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    key: Mapped[str]
    # Its own fields in the document, less their defaults and its products.
    document: Mapped[dict[str, Any]] = mapped_column(JSON)
    digest: Mapped[str]
    source_kind: Mapped[str]
    source_path: Mapped[str | None]
    # Of the document in the blob store.
    synced_digest: Mapped[str | None]
    synced_at: Mapped[datetime | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    updated_at: Mapped[datetime] = mapped_column(default=now)


class Part(Base):
    """A product, a set or a scenario. `parent_id` is the catalog, the product or the set that it belongs to."""

    __abstract__ = True

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    parent_id: Mapped[str]
    key: Mapped[str]
    position: Mapped[int]
    # Its own fields in the document, less their defaults and the parts under it.
    document: Mapped[dict[str, Any]] = mapped_column(JSON)


class StoredProduct(Part):
    __tablename__ = "pilothouse_scenario_products"
    __table_args__ = (UniqueConstraint("parent_id", "key"),)

    parent_id: Mapped[str] = mapped_column(ForeignKey(StoredCatalog.id, ondelete="CASCADE"))
    # The agent that its name meant at the import, so that renaming the agent does not lose it.
    agent_id: Mapped[str | None] = mapped_column(ForeignKey(Agent.id, ondelete="SET NULL"))


class StoredSet(Part):
    __tablename__ = "pilothouse_scenario_sets"
    __table_args__ = (UniqueConstraint("parent_id", "key"),)

    parent_id: Mapped[str] = mapped_column(ForeignKey(StoredProduct.id, ondelete="CASCADE"))
    scenario_count: Mapped[int] = mapped_column(default=0)


class CatalogScenario(Part):
    __tablename__ = "pilothouse_catalog_scenarios"
    __table_args__ = (UniqueConstraint("parent_id", "key"),)

    parent_id: Mapped[str] = mapped_column(ForeignKey(StoredSet.id, ondelete="CASCADE"))
