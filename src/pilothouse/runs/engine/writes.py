"""The statements that every run makes. They are built once, and skip the ORM, which would double a short run's time."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Text, bindparam, case, delete, func, insert, update

from pilothouse.core.database import now, table_of
from pilothouse.runs.models import NOBODY, SEVERAL, Conversation, Message, Run, Step

PREVIEW_LENGTH = 300

_RUNS, _STEPS, _MESSAGES, _CONVERSATIONS = map(table_of, (Run, Step, Message, Conversation))
RUN_COLUMNS = [column.name for column in _RUNS.c]
NULLABLE_RUN_COLUMNS = [column.name for column in _RUNS.c if column.nullable]
INSERT_RUN = insert(_RUNS)
INSERT_STEP = insert(_STEPS)
DELETE_STEPS = delete(_STEPS).where(_STEPS.c.run_id == bindparam("run"))
# Changes nothing once the run has been cancelled or has passed to another process.
UPDATE_HELD_RUN = update(_RUNS).where(_RUNS.c.id == bindparam("run"), _RUNS.c.worker == bindparam("held_by"))

_INSERT_CONVERSATION = insert(_CONVERSATIONS)
_INSERT_MESSAGES = insert(_MESSAGES)
_BLANK_MESSAGE = dict.fromkeys(column.name for column in _MESSAGES.c if column.nullable)
_COUNTERS = ("message_count", "generation_count", "input_tokens", "output_tokens")
_LATEST = ("model", "input_preview", "output_preview")
_ACTOR = bindparam("actor", type_=Text)
_UPDATE_CONVERSATION = (
    update(_CONVERSATIONS)
    .where(_CONVERSATIONS.c.id == bindparam("conversation"))
    .values(actor_id=case((_CONVERSATIONS.c.actor_id != _ACTOR, SEVERAL), else_=_ACTOR))
    .values({name: _CONVERSATIONS.c[name] + bindparam(f"more_{name}") for name in _COUNTERS})
    .values(
        {
            name: func.nullif(func.coalesce(bindparam(f"new_{name}", type_=Text), _CONVERSATIONS.c[name]), "")
            for name in _LATEST
        }
    )
)


def open_conversation(connection: Connection, run: Run, replay_of: str | None) -> None:
    own = {"tenant_id": run.tenant_id, "id": run.conversation_id, "agent_id": run.agent_id}
    connection.execute(_INSERT_CONVERSATION, own | {"action_name": run.action_name, "replay_of": replay_of})


def note_failure(connection: Connection, run: Run) -> None:
    connection.execute(update(_CONVERSATIONS).where(_CONVERSATIONS.c.id == run.conversation_id), {"has_failed": True})


def add_to_conversation(
    connection: Connection, run: Run, messages: Sequence[dict[str, Any]], generations: Sequence[dict[str, Any]] = ()
) -> bool:
    """False, with nothing written, if the conversation does not exist."""
    said = {message["role"]: message["content"][:PREVIEW_LENGTH] for message in messages if message["content"]}
    counted = connection.execute(
        _UPDATE_CONVERSATION,
        {
            "conversation": run.conversation_id,
            "actor": run.actor_id or NOBODY,
            "last_activity_at": now(),
            "more_message_count": len(messages),
            "more_generation_count": len(generations),
            "more_input_tokens": sum(generation["tokens"]["input"] for generation in generations),
            "more_output_tokens": sum(generation["tokens"]["output"] for generation in generations),
            "new_model": generations[-1]["model"] if generations else None,
            "new_input_preview": said.get("user"),
            "new_output_preview": said.get("assistant", "" if "user" in said else None),  # Empty clears it.
        },
    )
    if counted.rowcount:
        own = {**_BLANK_MESSAGE, "tenant_id": run.tenant_id, "conversation_id": run.conversation_id, "run_id": run.id}
        connection.execute(_INSERT_MESSAGES, [own | message for message in messages])
    return bool(counted.rowcount)
