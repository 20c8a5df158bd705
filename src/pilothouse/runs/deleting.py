"""Deleting runs that have ended, and the conversations that they leave empty. Callers check who is asking.

Files go before their rows: if this is cut off, the rows are still there to be deleted again.
"""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import ColumnElement, delete, exists, select

from pilothouse.access.platform import Platform
from pilothouse.recordings.models import Recording
from pilothouse.recordings.storing import delete_recordings
from pilothouse.runs.attachments import blob_key, conversation_folder
from pilothouse.runs.conversations.editing import refresh_previews
from pilothouse.runs.models import UNFINISHED, Conversation, Message, Run

_ROWS_PER_STEP = 200


def delete_runs(platform: Platform, tenant_id: str, which: ColumnElement[bool]) -> int:
    """With their messages, attachments, requests and recordings. Their traces stay."""
    deleted = 0
    while True:
        with platform.database.read(tenant_id) as session:
            runs = session.scalars(select(Run).where(which, Run.status.not_in(UNFINISHED)).limit(_ROWS_PER_STEP)).all()
        if not runs:
            return deleted
        delete_recordings(platform, tenant_id, Recording.run_id.in_([run.id for run in runs]))
        for run in runs:
            for entry in run.attachments:
                platform.blobs.delete_prefix(tenant_id, blob_key(run, entry["id"]))
        _delete_rows(platform, tenant_id, runs)
        deleted += len(runs)


def _delete_rows(platform: Platform, tenant_id: str, runs: Sequence[Run]) -> None:
    ids = [run.id for run in runs]
    theirs = select(Conversation).where(Conversation.id.in_({run.conversation_id for run in runs}))
    with platform.database.write(tenant_id) as session:
        conversations = {each.id: each for each in session.scalars(theirs.order_by(Conversation.id).with_for_update())}
        said = Counter(
            session.scalars(delete(Message).where(Message.run_id.in_(ids)).returning(Message.conversation_id))
        )
        gone = set(session.scalars(delete(Run).where(Run.id.in_(ids)).returning(Run.id)))
        for run in (run for run in runs if run.id in gone):
            conversation = conversations[run.conversation_id]
            conversation.generation_count -= len(run.generations)
            conversation.input_tokens -= sum(each["tokens"]["input"] for each in run.generations)
            conversation.output_tokens -= sum(each["tokens"]["output"] for each in run.generations)
        for conversation in conversations.values():
            conversation.message_count -= said[conversation.id]
            refresh_previews(session, conversation)


def delete_runless_conversations(platform: Platform, tenant_id: str, which: ColumnElement[bool]) -> int:
    """With their seeded turns and their recordings."""
    which, deleted = which & ~exists().where(Run.conversation_id == Conversation.id), 0
    while True:
        with platform.database.read(tenant_id) as session:
            ids = session.scalars(select(Conversation.id).where(which).limit(_ROWS_PER_STEP)).all()
        if not ids:
            return deleted
        delete_recordings(platform, tenant_id, Recording.conversation_id.in_(ids))
        with platform.database.write(tenant_id) as session:
            # Locked first, so that a run which is just starting in one is seen.
            session.execute(select(Conversation.id).where(Conversation.id.in_(ids)).with_for_update())
            still = delete(Conversation).where(Conversation.id.in_(ids), which)
            gone = session.execute(still.returning(Conversation.agent_id, Conversation.id)).all()
        for agent_id, id in gone:
            platform.blobs.delete_prefix(tenant_id, conversation_folder(agent_id, id))
        deleted += len(gone)
