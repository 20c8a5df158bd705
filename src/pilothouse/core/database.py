"""The console's database. A session belongs to one tenant, and sees and writes only that tenant's rows."""

import math
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from sqlalchemy import URL, Connection, DateTime, Dialect, Engine, Table, Text, TypeDecorator, event
from sqlalchemy.exc import DBAPIError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.orm import (
    DeclarativeBase,
    Mapped,
    ORMExecuteState,
    Session,
    SessionTransaction,
    mapped_column,
    with_loader_criteria,
)

from pilothouse.core.clock import follow_clock_of
from pilothouse.core.clock import now as now
from pilothouse.core.engines import postgres_engine, sqlite_engine
from pilothouse.core.errors import Misconfigured, Overloaded
from pilothouse.core.outages import CommitInDoubt, DiskFull, Outage, is_disk_full
from pilothouse.core.revisions import CONSOLE, TRACES, refuse_newer_files
from pilothouse.core.sqlite_planner import set_fixed_statistics

DEFAULT_TENANT = "default"
NO_TENANT = ""  # Owns the rows of the console itself. No caller can have this id.


def new_id() -> str:
    return secrets.token_hex(12)


class Instant(TypeDecorator[datetime]):
    """Stored and read as UTC, whatever the time zone of the database or the server."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class Base(DeclarativeBase):
    type_annotation_map: ClassVar[dict[type, Any]] = {str: Text, datetime: Instant}

    tenant_id: Mapped[str] = mapped_column(sort_order=-1)


def table_of(model: type[Base]) -> Table:
    """For the few statements that run too often to go through the ORM. They must name their tenant themselves."""
    return Base.metadata.tables[model.__tablename__]


class TenantSession(Session):
    """Fills in `tenant_id` on new rows, and adds it to the conditions of every statement."""


def tenant_of(session: Session) -> str:
    return str(session.info["tenant_id"])


def after_commit(session: Session, callback: Callable[[], None]) -> None:
    session.info.setdefault("after_commit", []).append(callback)


def before_commit(session: Session, callback: Callable[[], None]) -> None:
    session.info.setdefault("before_commit", []).append(callback)


def _call_back(moment: str, session: Session) -> None:
    for callback in session.info.pop(moment, ()):
        callback()


event.listen(TenantSession, "after_commit", partial(_call_back, "after_commit"))


@event.listens_for(TenantSession, "do_orm_execute")
def _filter_by_tenant(state: ORMExecuteState) -> None:
    if not state.is_orm_statement or state.is_insert or state.is_from_statement:
        raise TypeError("A tenant's session cannot limit this statement to its tenant. Use models and session.add().")
    tenant_id = tenant_of(state.session)
    own_rows = with_loader_criteria(Base, lambda model: model.tenant_id == tenant_id, include_aliases=True)
    state.statement = state.statement.options(own_rows)


@event.listens_for(TenantSession, "before_flush")
def _stamp_tenant(session: Session, *_: object) -> None:
    tenant_id = tenant_of(session)
    for row in (*session.new, *session.dirty, *session.deleted):
        if row.tenant_id is None:
            row.tenant_id = tenant_id
        elif row.tenant_id != tenant_id:
            raise ValueError("This row belongs to another tenant than the session's.")


class _Fence(threading.local):
    check: Callable[[Connection], None] | None = None


_fence = _Fence()


@contextmanager
def fenced(check: Callable[[Connection], None] | None) -> Iterator[None]:
    """Each write of this thread calls `check` as the last step of its transaction, and is undone if that raises."""
    outer, _fence.check = _fence.check, check
    try:
        yield
    finally:
        _fence.check = outer


class Database:
    def __init__(self, url: URL) -> None:
        self.url = url
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.refusal: str | None = None
        self._failed_at = -math.inf
        if self.is_sqlite:
            path = Path(str(url.database))
            self._writer, self._reader = sqlite_engine(path), sqlite_engine(path, read_only=True)
        else:
            self._writer = self._reader = postgres_engine(url)

    @property
    def engine(self) -> Engine:
        """For work on the files, which no transaction can hold."""
        return self._writer

    def migrate(self) -> None:
        try:
            self._refuse_newer()
            CONSOLE.migrate(self._writer, set_fixed_statistics if self.is_sqlite else None)
            if not self.is_sqlite:
                with self._writer.connect() as connection:
                    follow_clock_of(connection)
        except DBAPIError as error:
            where = self.url.set(drivername=self.url.get_backend_name(), query={}).render_as_string()
            reason = str(error.orig).strip().splitlines()[0]
            raise Misconfigured(f"Cannot open the database at {where}: {reason}") from None

    @contextmanager
    def read(self, tenant_id: str) -> Iterator[Session]:
        with self._retryable(), TenantSession(self._reader, info={"tenant_id": tenant_id}) as session:
            yield session

    @contextmanager
    def write(self, tenant_id: str) -> Iterator[Session]:
        """One transaction, committed as the block ends. Do not nest it: SQLite has one writer."""
        session = TenantSession(self._willing_writer(), info={"tenant_id": tenant_id}, expire_on_commit=False)
        with self._retryable(), session, session.begin() as transaction:
            yield session
            if transaction.is_active:
                session.flush()
                if _fence.check:
                    _fence.check(session.connection())
                _call_back("before_commit", session)
                _commit(transaction)

    @contextmanager
    def across_tenants(self, *, write: bool = False) -> Iterator[Connection]:
        """For the few things that come before a tenant is known, such as finding a key or the next job."""
        with self._retryable(), (self._willing_writer() if write else self._reader).begin() as connection:
            yield connection
            if write and _fence.check:
                _fence.check(connection)

    def has_just_returned(self, lease: timedelta) -> bool:
        """No lease could be renewed during an outage, so their holders get a moment before others take over."""
        return time.monotonic() - self._failed_at < lease.total_seconds() / 2

    def close(self) -> None:
        """Closes the idle connections. Later use opens new ones."""
        self._writer.dispose()
        self._reader.dispose()

    def refuse_writes(self, reason: str) -> None:
        """For the rest of this process's life, so that it takes no more work."""
        self.refusal = reason

    def _willing_writer(self) -> Engine:
        if self.refusal:
            raise Overloaded(self.refusal)
        return self._writer

    def _refuse_newer(self) -> None:
        """Before anything is migrated, and although the trace store opens later."""
        if self.is_sqlite:
            refuse_newer_files(self.url)
        else:
            with self._reader.connect() as connection:
                TRACES.revision_in(connection)

    @contextmanager
    def _retryable(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, PoolTimeout) as error:
            if not (isinstance(error, OperationalError | PoolTimeout) or error.connection_invalidated):
                raise
            self._failed_at = time.monotonic()
            if is_disk_full(error):
                raise DiskFull from error
            raise Outage("The database is busy or out of reach. Try again shortly.") from error


def _commit(transaction: SessionTransaction) -> None:
    try:
        transaction.commit()
    except DBAPIError as error:
        if error.connection_invalidated:
            raise CommitInDoubt from error
        raise
