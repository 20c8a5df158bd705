"""One contract, over a SQLAlchemy model on both databases, an async engine, a reflected table and a Django model."""

import asyncio
import enum
import threading
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

import jsonschema
import pytest
import sqlalchemy as sa
from sqlalchemy.ext.asyncio import create_async_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column, relationship

from pilothouse.core.errors import Misconfigured
from pilothouse.runs.schema_tools.declare import schema_tools
from pilothouse.runs.tools.context import ToolContext
from pilothouse.runs.tools.tool import ToolError

FILTERABLE = ["id", "member_id", "title", "state", "renewed", "fee", "due_on", "returned_at"]
INJECTION = "x' OR '1'='1"


class State(enum.Enum):
    open = "open"
    closed = "closed"


class Base(DeclarativeBase):
    pass


class Member(Base):
    __tablename__ = "members"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]


class Loan(Base):
    __tablename__ = "loans"
    id: Mapped[int] = mapped_column(primary_key=True)
    member_id: Mapped[int | None] = mapped_column(sa.ForeignKey(Member.id))
    member: Mapped[Member] = relationship()
    title: Mapped[str] = mapped_column(default="Atlas")
    state: Mapped[State] = mapped_column(default=State.open)
    renewed: Mapped[bool] = mapped_column(default=False)
    fee: Mapped[Decimal] = mapped_column(sa.Numeric(8, 2), default=0)
    due_on: Mapped[date] = mapped_column(default=date(2027, 6, 1))
    returned_at: Mapped[datetime | None] = mapped_column(sa.DateTime(timezone=True))
    note: Mapped[str] = mapped_column(default="private")


def filled(url):
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    Base.metadata.create_all(engine)
    ada, bo, returned = Member(id=1, name="Ada"), Member(id=2, name="Bo"), datetime(2027, 2, 1, 18, tzinfo=UTC)
    with Session(engine) as session, session.begin():
        session.add(Loan(id=1, member=ada, title="Dune", due_on=date(2027, 1, 10), fee=Decimal("2.50"), renewed=True))
        session.add(Loan(id=2, member=ada, state=State.closed, due_on=date(2027, 2, 1), returned_at=returned))
        session.add(Loan(id=3, member=bo, title=INJECTION))
        session.add_all(Loan(id=number) for number in range(4, 121))
    return engine


@dataclass
class Library:
    model: Any
    engine: Any = None

    def tools(self, **options):
        declared = {"filterable": FILTERABLE, "returns": FILTERABLE, "engine": self.engine} | options
        return {tool.name: tool for tool in schema_tools(self.model, **declared)}

    def call(self, name, actor=None, scope=None, **arguments):
        return call(self.tools(scope=scope)[name], actor, **arguments)

    def ids(self, filters=None, **options):
        return sorted(row["id"] for row in self.call("find_loans", filters=filters, **options)["results"])


def call(tool, actor=None, **arguments):
    jsonschema.validate(arguments, tool.parameters)
    return asyncio.run(tool.call(ToolContext(run=None, tenant_id="default", actor=actor), arguments))


@pytest.fixture(scope="module")
def libraries(tmp_path_factory, postgres_url):
    from tests.runs import django_loans

    django_loans.use_file(file := tmp_path_factory.mktemp("library") / "loans.db")
    postgres = filled(postgres_url().replace("postgresql:", "postgresql+psycopg:"))
    return {
        "sqlite": Library(Loan, filled(f"sqlite:///{file}")),
        "postgres": Library(Loan, postgres),
        "async": Library(Loan, create_async_engine(postgres.url)),
        "reflected": Library("loans", create_async_engine(postgres.url)),
        "django": Library(django_loans.Loan),
    }


@pytest.fixture(params=["sqlite", "postgres", "async", "reflected", "django"])
def library(request, libraries):
    return libraries[request.param]


def test_three_read_only_tools_give_only_the_declared_columns(library):
    tools = library.tools(returns=["title", "state", "fee", "due_on", "returned_at"])
    assert [(name, tool.read_only, tool.model) for name, tool in tools.items()] == [
        (name, True, "Loan") for name in ("find_loans", "count_loans", "get_loan")
    ]
    row = call(tools["get_loan"], id="2")
    assert datetime.fromisoformat(row.pop("returned_at")).isoformat().startswith("2027-02-0")
    assert row == {"title": "Atlas", "state": "closed", "fee": "0.00", "due_on": "2027-02-01"}
    assert call(tools["count_loans"]) == {"count": 120}
    for limit, count in [(None, 25), (0, 25), (-3, 25), (3, 3), (10**30, 100)]:
        found = call(tools["find_loans"], limit=limit)
        assert (len(found["results"]), found["count"], found["truncated"]) == (count, count, True)
    assert call(tools["find_loans"], filters={"member_id": 1}, limit=2)["truncated"] is False


def test_filters(library):
    for filters, ids in [
        ({"title": "Dune", "state": None}, [1]),
        ({"title": INJECTION}, [3]),
        ({"title": "\0"}, []),
        ({"member_id": [1, 2], "state": "open"}, [1, 3]),
        ({"member_id": []}, []),
        ({"member_id": 2**40}, []),
        ({"renewed": True}, [1]),
        ({"fee": 2.5}, [1]),
        ({"fee": {"gt": "2.49"}}, [1]),
        ({"id": {"gt": 1.5, "lte": 3.5}}, [2, 3]),
        ({"due_on": {"before": "2027-02-01"}, "returned_at": {"present": False}}, [1]),
        ({"due_on": {"after": "2027-01-10", "on_or_before": "2027-02-01"}}, [2]),
        ({"member_id": {"present": True}}, [1, 2, 3]),
        ({"returned_at": "2027-02-01"}, [2]),
        ({"returned_at": []}, []),
        ({"returned_at": {"on_or_before": "2027-02-01"}}, [2]),
        ({"returned_at": {"after": "2027-02-01"}}, []),
        ({"returned_at": {"on_or_after": "2027-02-01T20:00:00+02:00"}}, [2]),
        ({"returned_at": {"gt": "2027-02-01T20:00:00+02:00"}}, []),
    ]:
        assert library.ids(filters) == ids, filters


def test_a_filter_that_cannot_be_meant_is_an_error(library):
    find = library.tools()["find_loans"]
    for filters, says in [
        ({"note": "private"}, 'no filter "note"'),
        ({"note": None}, 'no filter "note"'),
        ({"fee": {"like": 1}}, 'no operator "like"'),
        ({"fee": {}}, "empty object"),
        ({"title": {"lt": "m"}}, "title is text"),
        ({"renewed": {"gt": False}}, "renewed is true or false"),
        ({"state": {"gte": "open"}}, "state is one of"),
        ({"state": "lost"}, 'one of "open", "closed"'),
        ({"due_on": {"before": 5}}, "a date"),
        ({"due_on": {"before": None}}, "a date"),
        ({"returned_at": {"before": "soon"}}, "a date and time"),
        ({"returned_at": "9999-12-31"}, "a date and time"),
        ({"fee": {"lt": "NaN"}}, "a number"),
        ({"fee": {"lt": True}}, "a number"),
        ({"id": 1.5}, "a whole number"),
        ({"id": 2**70}, "a whole number"),
        ({"id": {"present": "no"}}, "true or false"),
        ({"id": list(range(201))}, "at most 200"),
    ]:
        with pytest.raises(ToolError, match=says):
            call(find, filters=filters)


def test_the_scope_runs_on_every_call_and_fails_closed(library):
    seen = []

    def own(actor):
        seen.append((actor, threading.current_thread() is threading.main_thread()))
        return {"member_id": actor}

    async def own_later(actor):
        return {"member_id": [actor]}

    assert library.ids(scope=own, actor=1) == library.ids(scope=own_later, actor=1) == [1, 2]
    assert library.ids({"member_id": 2}, scope=own, actor=1) == library.ids(scope=own) == []
    assert seen == [(1, False), (1, False), (None, False)]
    assert library.call("count_loans", 2, own) == {"count": 1}
    for id in (3, 999):
        with pytest.raises(ToolError, match=f"The loan with the id {id} was not found"):
            library.call("get_loan", 1, own, id=id)
    for nothing in (None, False, {}):
        assert library.call("count_loans", scope=lambda _, nothing=nothing: nothing) == {"count": 0}
    assert library.call("count_loans", scope=lambda _: True) == {"count": 120}
    for broken in (lambda actor: actor.id, lambda _: "1=1", lambda _: {"owner": 1}, lambda _: 1):
        with pytest.raises(ToolError, match="Nothing was read"):
            library.ids(scope=broken)


@pytest.mark.parametrize("kind", ["sqlite", "async"])
def test_sqlalchemy_scopes(libraries, kind):
    library = libraries[kind]
    for scope in (
        lambda name: Loan.member.has(Member.name == name),
        lambda name: sa.select(Loan).join(Member).where(Member.name == name),
        lambda _: (Loan.id == 1) | (Loan.id == 2),
    ):
        assert library.ids(scope=scope, actor="Ada") == [1, 2]
        assert library.ids({"state": "closed"}, scope=scope, actor="Ada") == [2]
    for leaky in (lambda name: Member.name == name, lambda name: sa.select(Member).where(Member.name == name)):
        with pytest.raises(ToolError, match="Nothing was read"):
            library.ids(scope=leaky, actor="Ada")


def test_django_scopes(libraries):
    from django.db.models import Q

    from tests.runs import django_loans

    library, members = libraries["django"], django_loans.Member.objects
    for scope in (
        lambda name: Q(member__name=name),
        lambda name: members.get(name=name).loan_set,
        lambda _: library.model.objects.order_by("id")[:2],
    ):
        assert library.ids(scope=scope, actor="Ada") == [1, 2]
    assert library.ids(scope=lambda _: Q()) == []
    with pytest.raises(ToolError, match="rows of Member"):
        library.ids(scope=lambda _: members.all())


@pytest.mark.parametrize("kind", ["sqlite", "django"])
def test_an_association_stands_for_its_foreign_key(libraries, kind):
    find = libraries[kind].tools(filterable=["member"], returns=["id", "member"])["find_loans"]
    for name in ("member", "member_id"):
        assert call(find, filters={name: 2})["results"] == [{"id": 3, "member_id": 2}]


def test_mistakes_fail_at_declaration(libraries):
    orm = libraries["sqlite"]
    for library, options, says in [
        (orm, {"returns": ["id", "titel"]}, "no such column. It has: id, member_id, title"),
        (libraries["django"], {"filterable": ["member__name"]}, "no such column"),
        (orm, {"returns": "id"}, "list of column names"),
        (orm, {"engine": None}, "need engine="),
        (orm, {"scope": Loan.id == 1}, "function of the actor"),
        (Library("books", orm.engine), {}, "no table 'books'"),
        (Library(dict, orm.engine), {}, "no SQLAlchemy or Django model"),
    ]:
        with pytest.raises(Misconfigured, match=says):
            library.tools(**options)


@pytest.mark.parametrize(
    ("table", "one", "many"),
    [
        ("order_items", "order_item", "order_items"),
        ("categories", "category", "categories"),
        ("addresses", "address", "addresses"),
        ("order_status", "order_status", "order_statuses"),
        ("warehouses", "warehouse", "warehouses"),
        ("people", "person", "people"),
        ("APIKey", "api_key", "api_keys"),
    ],
)
def test_names(libraries, table, one, many):
    model = sa.Table(table, sa.MetaData(), sa.Column("id", sa.Integer, primary_key=True))
    tools = Library(model, libraries["sqlite"].engine).tools(filterable=[], returns=["id"])
    assert list(tools) == [f"find_{many}", f"count_{many}", f"get_{one}"]
