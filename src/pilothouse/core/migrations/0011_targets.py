"""The targets of agents that run elsewhere."""

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    pass
