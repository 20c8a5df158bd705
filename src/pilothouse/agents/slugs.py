import re
import unicodedata
from itertools import count

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.agents.models import Agent


def slug_of(name: str, otherwise: str = "agent") -> str:
    text = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9_]+", "-", text.lower())[:100].strip("-") or otherwise


def free_slug(session: Session, wanted: str) -> str:
    """Call it with the tenant's agents locked."""
    taken = set(session.scalars(select(Agent.slug).where(Agent.slug.startswith(wanted, autoescape=True))))
    return next(slug for number in count() if (slug := f"{wanted}-{number}" if number else wanted) not in taken)
