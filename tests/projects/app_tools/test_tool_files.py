"""`load_tools` and `engine="auto"`, as a deployed app has them."""

import re
import sys
from types import ModuleType

from sqlalchemy import create_engine, insert, make_url
from sqlalchemy.ext.asyncio import create_async_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from tests.support.facade import call, key_with, list_tools, refusal
from tests.support.processes import REPOSITORY

DOCUMENTED = re.search(r"```python\n(# Managed.*?)```", (REPOSITORY / "docs/app-assistant.md").read_text(), re.DOTALL)[
    1
]


class Base(DeclarativeBase):
    pass


class Order(Base):
    __tablename__ = "orders_of_tool_files"

    id: Mapped[int] = mapped_column(primary_key=True)
    status: Mapped[str]


def with_an_order(url):
    engine = create_engine(url)
    with engine.begin() as connection:
        Base.metadata.create_all(connection)
        connection.execute(insert(Order).values(status="late"))
    engine.dispose()
    return engine


def test_a_file_finds_the_apps_one_engine_and_a_broken_one_harms_no_other(
    operating, tmp_path, postgres_url, monkeypatch, caplog
):
    monkeypatch.setitem(sys.modules, "shop.models", models := ModuleType("shop.models"))
    (tmp_path / "moved_tools.py").write_text("from shop.models import Moved")
    (tmp_path / "order_tools.py").write_bytes(DOCUMENTED.replace("\n", "\r\n").encode("utf-8-sig"))
    http = operating()
    http.headers["Authorization"] = f"Bearer {key_with(http)['token']}"
    models.Order = Order
    for folder in tmp_path, tmp_path / "missing" / "..", tmp_path / "missing":
        http.console.load_tools(folder)
    assert {"find_orders", "count_orders", "get_order"} <= list_tools(http).keys()
    assert [record.message for record in caplog.records] == [f"The tools of {tmp_path}/moved_tools.py were not added."]
    assert "No database that the app has opened has the table" in refusal(http, "find_orders").message

    url = make_url(postgres_url()).set(drivername="postgresql+psycopg")
    with_an_order(url)
    engines = [create_async_engine(url), create_engine("sqlite://"), with_an_order(f"sqlite:///{tmp_path}/other.db")]
    assert "2 of the app's databases have the table" in refusal(http, "find_orders").message
    Base.metadata.drop_all(engines[-1])
    assert call(http, "find_orders", filters={"status": "late"})["results"] == [{"id": 1, "status": "late"}]
