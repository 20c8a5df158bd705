"""The search index, as the rest of the store sees it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from msgspec import Struct
from sqlalchemy import Engine

from pilothouse.traces.store.sql import Sql
from pilothouse.traces.store.words import Term


class Document(Struct, gc=False):
    chunk_id: int
    tenant_id: str
    words: bytes


class Finder(Protocol):
    """May also give other tenants' chunks, and chunks that are gone."""

    def newest(self, term: Term, low: int, high: int, limit: int) -> list[int]:
        """The ids of the chunks that hold the term, from `high` down to `low`."""

    def having(self, term: Term, keys: list[int]) -> list[int]:
        """Those of a few traces that hold the term."""

    def probe_cost(self, term: Term) -> float:
        """Asking about one trace costs about as much as reading this many of the term's matches. It may be infinite."""


class TextIndex(Protocol):
    def change(self, sql: Sql, added: Sequence[Document] = (), removed: Sequence[Document] = ()) -> None:
        """Part of the store's transaction."""

    def following(self) -> AbstractContextManager[None]:
        """Goes around that transaction."""

    def finder(self, sql: Sql, tenant_id: str) -> AbstractContextManager[Finder]:
        """Sees all that is committed."""

    def reclaim_space(self, every_word: bool = False) -> None:
        """Without `every_word`, it may wait until there are enough deleted words to be worth it."""

    def own_engines(self) -> list[Engine]:
        """Of the files that it keeps apart from the store's."""

    def close(self) -> None: ...
