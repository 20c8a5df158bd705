import sqlalchemy as sa
from alembic import op
from werkzeug.security import generate_password_hash

revision, down_revision = "0001", None

ORDERS = [(1, "A-1001", "shipped", 40), (1, "A-1002", "late", 125), (2, "A-1003", "late", 18)]
CUSTOMERS = [("Harbour Books", "Leith"), ("North Cafe", "Bergen")]


def upgrade():
    users = _table("users", email=sa.String, password_hash=sa.String)
    customers = _table("customers", name=sa.String, city=sa.String, api_token=sa.String)
    orders = _table("orders", customer_id=sa.Integer, number=sa.String, status=sa.String, total=sa.Integer)
    hashed = generate_password_hash("made-up-shop-password", "pbkdf2:sha256:1000")
    _fill(users, [("ada@example.com", hashed), ("ben@example.com", hashed)])
    _fill(customers, [(name, city, "made-up-customer-token") for name, city in CUSTOMERS])
    _fill(orders, ORDERS)


def _table(table, **columns):
    others = [sa.Column(name, kind, nullable=False) for name, kind in columns.items()]
    return op.create_table(table, sa.Column("id", sa.Integer, primary_key=True), *others)


def _fill(table, rows):
    op.bulk_insert(table, [dict(zip(table.columns.keys()[1:], row, strict=True)) for row in rows])
