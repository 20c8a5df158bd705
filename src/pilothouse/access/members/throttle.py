"""Limits guesses at passwords. Every server shares the count, which is alike for members and strangers."""

import math
from datetime import timedelta
from ipaddress import IPv6Address, IPv6Network, ip_address

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from pilothouse.access import tokens
from pilothouse.access.members.models import PasswordAttempt
from pilothouse.access.members.passwords import is_right
from pilothouse.core.database import NO_TENANT, Database, now
from pilothouse.core.engines import take_turn
from pilothouse.core.errors import RateLimited

WINDOW = timedelta(minutes=15)
# The first is the lowest, so that a stranger's guesses from one place do not lock a member out.
MOST_FOR_EMAIL_FROM_NETWORK, MOST_FOR_EMAIL, MOST_FROM_NETWORK = 10, 50, 100


def check_guess(database: Database, email: str, address: str, password: str, stored_hash: str | None) -> bool:
    """A guess counts before it is checked, so that many at once get no further than one after another."""
    guess = {"email_digest": tokens.digest(email), "network": _network_of(address)}
    with database.write(NO_TENANT) as session:
        take_turn(session.connection(), "password_attempts")
        session.execute(delete(PasswordAttempt).where(PasswordAttempt.at <= now() - WINDOW))
        _refuse_beyond(session, MOST_FOR_EMAIL_FROM_NETWORK, **guess)
        _refuse_beyond(session, MOST_FOR_EMAIL, email_digest=guess["email_digest"])
        _refuse_beyond(session, MOST_FROM_NETWORK, network=guess["network"])
        session.add(PasswordAttempt(**guess))
    if not is_right(password, stored_hash):
        return False
    with database.write(NO_TENANT) as session:
        session.execute(delete(PasswordAttempt).filter_by(**guess))
    return True


def forget_guesses(database: Database, email: str) -> None:
    with database.write(NO_TENANT) as session:
        session.execute(delete(PasswordAttempt).filter_by(email_digest=tokens.digest(email)))


def _refuse_beyond(session: Session, most: int, **which: str) -> None:
    newest_first = select(PasswordAttempt.at).filter_by(**which).order_by(PasswordAttempt.at.desc())
    if oldest := session.scalar(newest_first.offset(most - 1).limit(1)):
        seconds = max(1, math.ceil((oldest + WINDOW - now()).total_seconds()))
        wait = "a minute" if seconds <= 60 else f"{math.ceil(seconds / 60)} minutes"
        raise RateLimited(f"There have been too many wrong passwords. Try again in {wait}.", retry_after=seconds)


def _network_of(address: str) -> str:
    """One IPv6 subscriber has a whole /64."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return address
    if isinstance(parsed, IPv6Address):
        return str(parsed.ipv4_mapped or IPv6Network((int(parsed), 64), strict=False))
    return str(parsed)
