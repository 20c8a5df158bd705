"""Scores are kept by trace id alone, so one may come before its trace."""

from collections.abc import Sequence

from pilothouse.traces.store.interface import Score, micros, moment_at
from pilothouse.traces.store.sql import Sql

_FIELDS = "id, trace_id, name, value, comment, span_id, author, created_us"


def add(sql: Sql, tenant_id: str, score: Score) -> None:
    position = (sql.value("SELECT max(position) FROM {}scores") or 0) + 1
    fields = score.id, score.trace_id, score.name, score.value, score.comment, score.span_id, score.author
    sql.insert(
        f"{{}}scores (position, tenant_id, {_FIELDS})", [(position, tenant_id, *fields, micros(score.created_at))]
    )


def of_traces(sql: Sql, tenant_id: str, trace_ids: Sequence[str]) -> list[Score]:
    select = f"SELECT position, {_FIELDS} FROM {{}}scores WHERE tenant_id = ? AND {sql.among('trace_id')}"
    return [Score(*row[1:-1], moment_at(row[-1])) for row in sorted(sql.rows(select, tenant_id, list(trace_ids)))]  # type: ignore[call-arg]


def delete(sql: Sql, tenant_id: str, trace_id: str, score_id: str) -> bool:
    statement = "DELETE FROM {}scores WHERE tenant_id = ? AND trace_id = ? AND id = ?"
    return sql.run(statement, tenant_id, trace_id, score_id) > 0
