"""A row for each conversation that an app reported, so that a list of them never walks their traces."""

from collections.abc import Collection, Sequence
from typing import Any

from xxhash import xxh3_128_hexdigest

from pilothouse.traces.store.interface import Cursor, Identity, Summary, Thread, ThreadSearch
from pilothouse.traces.store.loading import decode_summary
from pilothouse.traces.store.sql import Sql

# The last two conditions are those of the indexes by conversation.
_OF_THREAD = "tenant_id = ? AND conversation = {} AND source = 'app' AND is_request = 1"
_NEWEST_FIRST = "ORDER BY start_us DESC, key DESC"


def refresh(sql: Sql, tenant_id: str, changed: Collection[str | None]) -> None:
    """After traces of these conversations came, changed or went. A long conversation costs no more than a short one."""
    if not (conversations := list(set(filter(None, changed)))):
        return
    newest = f"SELECT key FROM {{}}summaries WHERE {_OF_THREAD.format('named.value')} {_NEWEST_FIRST} LIMIT 1"
    failed = f"SELECT 1 FROM {{}}summaries WHERE {_OF_THREAD.format('s.conversation')} AND error_class IS NOT NULL"
    select = f"""SELECT key, summary, ({failed} LIMIT 1) FROM {{}}summaries s
        WHERE {sql.among_selected("key", f"SELECT ({newest}) FROM {_named(sql)}")}"""
    rows = []
    for key, stored, has_failed in sql.rows(select, tenant_id, tenant_id, conversations):
        last = decode_summary(stored)
        sender = _digest(last.identity)
        rows.append((key, tenant_id, last.conversation, last.start_us, has_failed or 0, sender, last.agent_id))
    sql.run(f"DELETE FROM {{}}threads WHERE tenant_id = ? AND {sql.among('conversation')}", tenant_id, conversations)
    sql.insert("{}threads", rows)


def newest(sql: Sql, tenant_id: str, search: ThreadSearch, limit: int, before: Cursor | None) -> list[Thread]:
    where, parameters = _where(tenant_id, search)
    if before:
        where += " AND start_us <= ? AND (start_us < ? OR key < ?)"
        parameters += [before.start_us, *before]
    select = (
        f"SELECT conversation, start_us, key, failed FROM {_table(sql, search)} WHERE {where} {_NEWEST_FIRST} LIMIT ?"
    )
    rows = sql.rows(select, *parameters, limit)
    return [Thread(conversation, Cursor(at_us, key), bool(failed)) for conversation, at_us, key, failed in rows]


def count(sql: Sql, tenant_id: str, search: ThreadSearch, most: int) -> int:
    where, parameters = _where(tenant_id, search)
    # The order keeps PostgreSQL in the index, where it would otherwise scan every tenant's rows.
    select = (
        f"SELECT count(*) FROM (SELECT 1 FROM {_table(sql, search)} WHERE {where} {_NEWEST_FIRST} LIMIT ?) AS found"
    )
    return int(sql.value(select, *parameters, most))


def traces_of(sql: Sql, tenant_id: str, conversations: Sequence[str], limit: int) -> list[list[Summary]]:
    newest = f"SELECT key FROM {{}}summaries WHERE {_OF_THREAD.format('named.value')} {_NEWEST_FIRST} LIMIT ?"
    select = f"""SELECT s.start_us, s.key, s.conversation, s.summary FROM {_named(sql)} CROSS JOIN {{}}summaries s
        WHERE {sql.among_selected("s.key", newest)}"""
    found: dict[str, list[Summary]] = {conversation: [] for conversation in conversations}
    for _, _, conversation, stored in sorted(sql.rows(select, list(found), tenant_id, limit), reverse=True):
        found[conversation].append(decode_summary(stored))
    return [found[conversation] for conversation in conversations]


def earliest_of(sql: Sql, tenant_id: str, conversation: str, limit: int) -> list[Summary]:
    select = f"SELECT summary FROM {{}}summaries WHERE {_OF_THREAD.format('?')} ORDER BY start_us, key LIMIT ?"
    return [decode_summary(row[0]) for row in sql.rows(select, tenant_id, conversation, limit)]


def _named(sql: Sql) -> str:
    """A table of the conversations in a parameter."""
    return "json_each(?) AS named" if sql.is_sqlite else "unnest(?::text[]) AS named (value)"


def _table(sql: Sql, search: ThreadSearch) -> str:
    """Without statistics, SQLite would rather walk a range of time than one agent's threads."""
    narrowest = "by_agent" if search.agent_id else "by_sender" if search.identity else search.failed_only and "failed"
    return f"{{}}threads INDEXED BY {{}}threads_{narrowest}" if narrowest and sql.is_sqlite else "{}threads"


def _where(tenant_id: str, search: ThreadSearch) -> tuple[str, list[Any]]:
    conditions = {
        "tenant_id = ?": tenant_id,
        "agent_id = ?": search.agent_id,
        "sender = ?": search.identity and _digest(search.identity),
        "start_us >= ?": search.since_us or 0,
        "start_us < ?": search.until_us,
    }
    given = {condition: value for condition, value in conditions.items() if value is not None}
    return " AND ".join([*given, *(["failed = 1"] if search.failed_only else [])]), list(given.values())


def _digest(identity: Identity) -> str:
    return xxh3_128_hexdigest("\x1f".join(part or "" for part in identity).encode())
