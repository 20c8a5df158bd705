"""A small shop's database, as a host app would have one. It is made once, and keeps its refunds."""

from datetime import date, timedelta
from pathlib import Path
from random import Random
from typing import Any, Literal

from sqlalchemy import Engine, ForeignKey, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from pilothouse.core.database import now
from pilothouse.core.engines import sqlite_engine
from pilothouse.runs.tools.tool import ToolError

FIRST_ORDER, ORDERS, DAYS = 1001, 96, 56
# A name, a category, a price and the stock.
_PRODUCTS = [
    ("Ridge 2 tent", "Shelter", 289.0, 14),
    ("Down sleeping bag", "Shelter", 219.0, 3),
    ("Trail 38 backpack", "Packs", 139.0, 22),
    ("Day pack", "Packs", 59.0, 41),
    ("Storm shell jacket", "Clothing", 179.0, 6),
    ("Merino socks", "Clothing", 19.0, 120),
    ("Canister stove", "Kitchen", 49.0, 0),
    ("Titanium pot", "Kitchen", 44.0, 18),
    ("Head lamp", "Lighting", 39.0, 8),
]


class Base(DeclarativeBase):
    pass


class Product(Base):
    __tablename__ = "products"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    category: Mapped[str]
    price: Mapped[float]
    stock: Mapped[int]


class Order(Base):
    __tablename__ = "orders"

    id: Mapped[int] = mapped_column(primary_key=True)
    product_id: Mapped[int] = mapped_column(ForeignKey(Product.id))
    quantity: Mapped[int]
    total: Mapped[float]
    status: Mapped[Literal["paid", "shipped", "delivered", "refunded"]]
    placed_on: Mapped[date]


class Refund(Base):
    __tablename__ = "refunds"

    id: Mapped[int] = mapped_column(primary_key=True)
    order_id: Mapped[int] = mapped_column(ForeignKey(Order.id), unique=True)
    amount: Mapped[float]
    reason: Mapped[str]
    made_on: Mapped[date]


def open_shop(path: Path) -> Engine:
    engine = sqlite_engine(path)
    with Session(engine) as session, session.begin():
        Base.metadata.create_all(session.connection())
        if session.scalar(select(Product.id).limit(1)) is None:
            _stock_up(session)
    return engine


def _stock_up(session: Session) -> None:
    random, today = Random(7), now().date()
    products = [
        Product(name=name, category=category, price=price, stock=stock) for name, category, price, stock in _PRODUCTS
    ]
    session.add_all(products)
    session.flush()
    # Trade grows over the weeks.
    ages = sorted(int(DAYS * random.random() ** 1.35) for _ in range(ORDERS))
    for number, age in enumerate(reversed(ages), FIRST_ORDER):
        product, quantity = random.choice(products), random.choice((1, 1, 1, 2))
        order = Order(id=number, product_id=product.id, quantity=quantity, total=product.price * quantity)
        order.status = "paid" if age < 2 else "shipped" if age < 6 else "delivered"
        order.placed_on = today - timedelta(days=age)
        session.add(order)


def refund(engine: Engine, order_id: int, reason: str) -> dict[str, Any]:
    with Session(engine) as session, session.begin():
        order = session.get(Order, order_id) if FIRST_ORDER <= order_id < FIRST_ORDER + ORDERS else None
        if order is None:
            raise ToolError(f"There is no order {order_id}.")
        if order.status == "refunded":
            raise ToolError(f"Order {order_id} has been refunded already.")
        order.status = "refunded"
        session.add(made := Refund(order_id=order_id, amount=order.total, reason=reason, made_on=now().date()))
        session.flush()
        return {"refund_id": made.id, "order_id": order_id, "amount": made.amount}
