from datetime import datetime

from sqlalchemy import PrimaryKeyConstraint
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.core.database import Base, now

ORGANIZATION = ""  # In place of a user's id.


class ProviderKey(Base):
    """The key itself is in the vault, bound to the host of `base_url`."""

    __tablename__ = "pilothouse_provider_keys"
    __table_args__ = (PrimaryKeyConstraint("tenant_id", "provider", "user_id"),)

    provider: Mapped[str]
    user_id: Mapped[str]
    base_url: Mapped[str]
    key_hint: Mapped[str | None]  # None for a host that takes no key.
    set_by: Mapped[str | None]
    updated_at: Mapped[datetime] = mapped_column(default=now)

    @property
    def personal(self) -> bool:
        return self.user_id != ORGANIZATION

    @property
    def secret_name(self) -> str:
        return f"provider_keys/{self.provider}/{self.user_id}"
