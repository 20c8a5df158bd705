from sqlalchemy.orm import Session

from shop.orders import Order, engine


def get_order(order_id: int) -> dict[str, str | int]:
    """Look up an order: its product, its status and its total in dollars."""
    with Session(engine) as session:
        order = session.get_one(Order, order_id)
    total = order.unit_price
    return {"id": order.id, "product": order.product, "status": order.status, "total": total}
