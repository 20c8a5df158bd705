"""A conversation's turns, as the next run's model gets them."""

from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.core.errors import Invalid
from pilothouse.runs.engine.journal import Plain
from pilothouse.runs.engine.results import as_text
from pilothouse.runs.models import Message

LARGEST_FILES_IN_HISTORY = 100 * 1024 * 1024


def turn(role: str, text: str, attachments: list[dict[str, Any]] | None = None) -> Plain:
    parts = [{"type": "text", "content": text}] if text else []
    return {"role": role, "parts": parts + [{**entry, "type": "attachment"} for entry in attachments or ()]}


def turns_of(session: Session, conversation_id: str) -> list[Plain]:
    """The user's and the assistant's. Tool calls stay behind, but what one showed the user is part of what was said."""
    shown = (Message.tool_name == "render_ui") & Message.tool_error.is_(None)
    rows = session.execute(
        select(Message.role, Message.content, Message.attachments, Message.tool_arguments)
        .where(Message.conversation_id == conversation_id, Message.role.in_(("user", "assistant")) | shown)
        .order_by(Message.id)
    )
    turns = (
        turn("assistant", f"```ui\n{as_text(arguments)}\n```") if role == "tool" else turn(role, content, attachments)
        for role, content, attachments, arguments in rows
    )
    history = [each for each in turns if each["parts"]]
    if sum(part.get("byte_size", 0) for each in history for part in each["parts"]) > LARGEST_FILES_IN_HISTORY:
        raise Invalid(
            f"This conversation's files are over {LARGEST_FILES_IN_HISTORY >> 20} MB, and each run sends them all. "
            "Delete a message that has files, or start a new conversation."
        )
    return history
