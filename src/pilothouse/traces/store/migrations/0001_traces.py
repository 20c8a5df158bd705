"""The trace store's tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import TSVECTOR

revision = "0001"
down_revision = None

PREFIX = "pilothouse_trace_"
# Only a column declared INTEGER is SQLite's own row id.
KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
# Byte order, so that a prefix is a range.
ID = sa.Text(collation="C").with_variant(sa.Text(), "sqlite")


def table(name: str, key: str, /, **columns: Any) -> None:
    op.create_table(
        PREFIX + name,
        sa.Column(key, KEY, primary_key=True, autoincrement=False),
        sa.Column("tenant_id", sa.Text, nullable=False),
        *(sa.Column(column, kind) for column, kind in columns.items()),
        if_not_exists=True,
    )


def index(table: str, name: str, columns: str, where: str = "", unique: bool = False) -> None:
    condition = f"WHERE {where}" if where else ""
    op.execute(
        f"CREATE {'UNIQUE' if unique else ''} INDEX IF NOT EXISTS {PREFIX}{table}_{name} "
        f"ON {PREFIX}{table} {columns} {condition}"
    )


def upgrade() -> None:
    text, number, data = sa.Text, sa.BigInteger, sa.LargeBinary
    place = dict.fromkeys(("agent", "action", "service", "environment", "release", "source", "agent_id"), text)
    on_sqlite = op.get_bind().dialect.name == "sqlite"
    # Every SQLite index ends in the row id already.
    newest = "start_us)" if on_sqlite else "start_us, key)"

    table(
        "summaries",
        "key",
        trace_id=ID,
        start_us=number,
        duration_us=number,
        tokens=number,
        cost=sa.Double,
        is_request=sa.SmallInteger,
        late=sa.SmallInteger,
        error_class=text,
        **place,
        end_user=text,
        conversation=text,
        parts=text,
        summary=text,
        measures=data,
    )
    index("summaries", "by_id", "(tenant_id, trace_id)", unique=True)
    # With the filters that nothing else narrows, so that looking for a rare value reads no rows.
    index("summaries", "by_time", "(tenant_id, start_us, key, duration_us, tokens, is_request, source, action)")
    # With all that an agent's list of runs counts and ranks by.
    facts = "service, action, source, agent_id, is_request, error_class, duration_us, tokens, cost"
    index("summaries", "by_agent", f"(tenant_id, agent, start_us, key, {facts})")
    index("summaries", "failed", f"(tenant_id, {newest}", "error_class IS NOT NULL")
    index("summaries", "late", "(tenant_id, start_us)", "late = 1")
    reported = "conversation IS NOT NULL AND source = 'app' AND is_request = 1"
    index("summaries", "by_conversation", f"(tenant_id, conversation, {newest}", reported)
    index("summaries", "failed_conversation", "(tenant_id, conversation)", f"{reported} AND error_class IS NOT NULL")

    # A thread has the key and the start of its newest trace.
    table("threads", "key", conversation=text, start_us=number, failed=sa.SmallInteger, sender=text, agent_id=text)
    index("threads", "by_conversation", "(tenant_id, conversation)", unique=True)
    index("threads", "by_time", f"(tenant_id, {newest}")
    index("threads", "failed", f"(tenant_id, failed, {newest}", "failed = 1")
    index("threads", "by_sender", "(tenant_id, sender, start_us, key, failed)")
    index("threads", "by_agent", "(tenant_id, agent_id, start_us, key, failed)", "agent_id IS NOT NULL")

    table("chunks", "id", pack_id=number, facts=data)
    table("packs", "id", body=data)
    table("changes", "version", added=data, removed=data)

    table("labels", "id", kind=text, name=text, provider=text, **place, uses=number, first_minute=number)
    index("labels", "by_tenant", "(tenant_id, kind)")

    table(
        "scores",
        "position",
        id=text,
        trace_id=ID,
        name=text,
        value=sa.Double,
        comment=text,
        span_id=text,
        author=text,
        created_us=number,
    )
    index("scores", "by_trace", "(tenant_id, trace_id, name)")
    index("scores", "by_value", "(tenant_id, name, value)")

    if on_sqlite:
        table("outbox", "id", entry=data)
    else:
        table("words", "id", chunk_id=number, words=TSVECTOR, text=text)
        op.execute(f"ALTER TABLE {PREFIX}words ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY")
        index("words", "by_chunk", "(chunk_id)")
        index("words", "by_word", "USING gin (words)")
        # Already compressed.
        op.execute(f"ALTER TABLE {PREFIX}packs ALTER COLUMN body SET STORAGE EXTERNAL")
