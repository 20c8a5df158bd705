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


def only_for(column: str) -> str:
    """Keeps PostgreSQL from taking an index for its tenant alone, in a query that says nothing of its next column."""
    return "" if op.get_bind().dialect.name == "sqlite" else f"{column} IS NOT NULL"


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
        lagging=sa.SmallInteger,
    )
    index("summaries", "by_id", "(tenant_id, trace_id)", unique=True)
    # With the filters that nothing else narrows, so that looking for a rare value reads no rows.
    filters = "duration_us, tokens, is_request, source, action"
    index("summaries", "by_time", f"(tenant_id, start_us, key, {filters})", only_for("start_us"))
    # With all that an agent's list of runs counts and ranks by.
    facts = "service, action, source, agent_id, is_request, error_class, duration_us, tokens, cost"
    index("summaries", "by_agent", f"(tenant_id, agent, start_us, key, {facts})", only_for("agent"))
    index("summaries", "failed", f"(tenant_id, {newest}", "error_class IS NOT NULL")
    index("summaries", "failed_tool", "(tenant_id, start_us, key)", "parts LIKE '%\x1ef%'")
    index("summaries", "late", "(tenant_id, start_us)", "late = 1")
    index("summaries", "lagging", "(key)", "lagging = 1")
    reported = "conversation IS NOT NULL AND source = 'app' AND is_request = 1"
    index("summaries", "by_conversation", f"(tenant_id, conversation, {newest}", reported)
    index("summaries", "failed_conversation", "(tenant_id, conversation)", f"{reported} AND error_class IS NOT NULL")

    # A thread has the key and the start of its newest trace.
    table("threads", "key", conversation=text, start_us=number, failed=sa.SmallInteger, sender=text, agent_id=text)
    index("threads", "by_conversation", "(tenant_id, conversation)", unique=True)
    index("threads", "by_time", f"(tenant_id, {newest}", only_for("start_us"))
    index("threads", "failed", f"(tenant_id, failed, {newest}", "failed = 1")
    index("threads", "by_sender", "(tenant_id, sender, start_us, key, failed)", only_for("sender"))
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
    index("scores", "by_value", "(tenant_id, name, value)", only_for("value"))

    if on_sqlite:
        table("outbox", "id", entry=data)
    else:
        index("summaries", "unstarted", "(tenant_id, key)", "start_us IS NULL")
        add_words()
        tune_postgres()


def add_words() -> None:
    op.create_table(
        PREFIX + "words",
        sa.Column("chunk_id", sa.BigInteger, primary_key=True),
        sa.Column("part", sa.Integer, primary_key=True),
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("words", TSVECTOR),
        sa.Column("text", sa.Text),
        if_not_exists=True,
    )
    index("words", "by_tenant", "(tenant_id, chunk_id)")
    index("words", "by_word", "USING gin (words)")


def tune_postgres() -> None:
    def alter(table: str, change: str) -> None:
        op.execute(f"ALTER TABLE {PREFIX}{table} {change}")

    # Already compressed.
    alter("packs", "ALTER body SET STORAGE EXTERNAL")
    alter("chunks", "ALTER facts SET STORAGE EXTERNAL")
    # A search reads the words of many rows, and only a phrase needs their text.
    alter("words", "ALTER words SET STORAGE MAIN, ALTER words SET STATISTICS 0, ALTER text SET STATISTICS 0")
    has_lz4 = "SELECT 1 FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)"
    if op.get_bind().scalar(sa.text(has_lz4)):
        alter("words", "ALTER words SET COMPRESSION lz4, ALTER text SET COMPRESSION lz4")
        alter("changes", "ALTER added SET COMPRESSION lz4, ALTER removed SET COMPRESSION lz4")
        alter("summaries", "ALTER summary SET COMPRESSION lz4")
    # An index answers without the rows only for the pages that a vacuum has seen.
    alter("summaries", "SET (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_insert_scale_factor = 0.02)")
    # Statistics would say that a new tenant has no rows, and then every index looks as good as any other.
    for name in ("summaries", "threads", "scores", "words"):
        alter(name, "ALTER tenant_id SET STATISTICS 0")
