"""The shop behind the FastAPI and Flask examples. It keeps orders.sqlite3 in the current folder."""

import os

from sqlalchemy import NullPool, create_engine, update
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from pilothouse import ToolContext, ToolError

MODEL = os.environ.get("AGENT_MODEL", "openai:gpt-6-luna")

# No pool, so that a server that forks its workers shares no connection between them.
engine = create_engine("sqlite:///orders.sqlite3", poolclass=NullPool)


class Base(DeclarativeBase):
    pass


class Order(Base):
    __tablename__ = "orders"

    id: Mapped[int] = mapped_column(primary_key=True)
    clerk: Mapped[str]
    status: Mapped[str]
    total: Mapped[float]


def refund(ctx: ToolContext, order_id: int) -> dict[str, int]:
    """Refund an order in full."""
    with engine.begin() as connection:
        own = update(Order).where(Order.id == order_id, Order.clerk == ctx.actor, Order.status != "refunded")
        if not connection.execute(own.values(status="refunded")).rowcount:
            raise ToolError(f"You have no order {order_id} to refund.")
    return {"refunded": order_id}


Base.metadata.create_all(engine)
with Session(engine) as session, session.begin():
    if not session.get(Order, 1042):
        session.add(Order(id=1042, clerk="staff", status="shipped", total=59))
        session.add(Order(id=1043, clerk="night-shift", status="paid", total=139))
