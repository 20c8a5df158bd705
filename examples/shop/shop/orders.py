"""The shop's data. `python -m shop.orders` creates and fills it."""

import os

from sqlalchemy import create_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

engine = create_engine(os.environ.get("DATABASE_URL", "sqlite:///shop.sqlite3"))


class Base(DeclarativeBase):
    pass


class Order(Base):
    __tablename__ = "orders"

    id: Mapped[int] = mapped_column(primary_key=True)
    product: Mapped[str]
    status: Mapped[str]
    quantity: Mapped[int]
    unit_price: Mapped[int]


def prepare() -> None:
    Base.metadata.create_all(engine)
    with Session(engine) as session, session.begin():
        session.merge(Order(id=1041, product="Tent", status="delivered", quantity=1, unit_price=240))
        session.merge(Order(id=1042, product="Lantern", status="shipped", quantity=3, unit_price=25))
        session.merge(Order(id=1043, product="Rope", status="packed", quantity=2, unit_price=18))


if __name__ == "__main__":
    prepare()
