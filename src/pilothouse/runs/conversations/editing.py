"""Starting and deleting conversations, and changing what an agent remembers of one."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import ColumnElement, Text, delete, func, select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.agents.actions import compose
from pilothouse.agents.records import find_agent
from pilothouse.core.database import now
from pilothouse.core.errors import Conflict, Invalid, NotFound
from pilothouse.runs.attachments import conversation_folder
from pilothouse.runs.conversations.reading import conversation_behind, find_reported
from pilothouse.runs.conversations.schemas import InteractionRow, NewMessage
from pilothouse.runs.conversations.stored import MESSAGE_ID, find_conversation, name_of, row_of
from pilothouse.runs.engine.writes import PREVIEW_LENGTH
from pilothouse.runs.models import UNFINISHED, Conversation, Message, Run
from pilothouse.runs.schemas import ConversationMessage
from pilothouse.runs.views import message_view
from pilothouse.traces.feature import Traces


def create_conversation(traces: Traces, caller: Caller, agent_id: str, action_name: str | None) -> InteractionRow:
    caller.require("run_agents", scope="workflows:run")
    with traces.platform.database.write(caller.tenant_id) as session:
        agent = find_agent(session, agent_id)
        if agent.status == "observed":
            raise Invalid("An observed agent runs in its own app. Duplicate it to talk to it here.", code="observed")
        conversation = Conversation(agent_id=agent.id, action_name=compose(agent, action_name)[0])
        session.add(conversation)
        session.flush()
        traces.platform.events.publish(caller.tenant_id, "conversation", conversation.id, session=session)
        return row_of(conversation, name_of(agent))


def delete_conversation(traces: Traces, caller: Caller, interaction_id: str) -> None:
    """With its runs and their attachments. Their traces stay."""
    with _changing(traces, caller, interaction_id, "deleted") as (session, conversation):
        if _any_unfinished(session, Run.conversation_id == conversation.id):
            raise Conflict("A run of this conversation has not ended. Let it finish or cancel it.", code="run_active")
        session.delete(conversation)
    traces.platform.blobs.delete_prefix(caller.tenant_id, conversation_folder(conversation.agent_id, conversation.id))


def seed_message(traces: Traces, caller: Caller, interaction_id: str, new: NewMessage) -> ConversationMessage:
    content = traces.platform.vault.scrubber(caller.tenant_id).scrub(new.content)
    with _changing(traces, caller, interaction_id) as (session, conversation):
        message = Message(conversation_id=conversation.id, role=new.role, content=content)
        session.add(message)
        _recount(session, conversation, 1)
        session.refresh(message)
        return message_view(message)


def edit_message(
    traces: Traces, caller: Caller, interaction_id: str, message_id: str, content: str
) -> ConversationMessage:
    content = traces.platform.vault.scrubber(caller.tenant_id).scrub(content)
    with _changing(traces, caller, interaction_id) as (session, conversation):
        message = _find_turn(session, conversation, message_id)
        message.content = content
        _recount(session, conversation, 0)
        return message_view(message)


def delete_message(traces: Traces, caller: Caller, interaction_id: str, message_id: str) -> None:
    """The results of the calls that the turn made go with it."""
    with _changing(traces, caller, interaction_id) as (session, conversation):
        message = _find_turn(session, conversation, message_id)
        doomed = [message.id, *_results_of(session, message)]
        session.execute(delete(Message).where(Message.id.in_(doomed)))
        _recount(session, conversation, -len(doomed))


@contextmanager
def _changing(
    traces: Traces, caller: Caller, interaction_id: str, status: str | None = None
) -> Iterator[tuple[Session, Conversation]]:
    """Holds the conversation's row, so that no run starts or writes in it meanwhile."""
    caller.require("run_agents", scope="workflows:run")
    platform = traces.platform
    with platform.database.read(caller.tenant_id) as session:
        conversation_id = conversation_behind(session, interaction_id)
    if conversation_id is None:
        find_reported(traces, caller.tenant_id, interaction_id)
        raise Invalid("An observed agent's traces reported this conversation, so it cannot change.", code="observed")
    with platform.database.write(caller.tenant_id) as session:
        conversation = find_conversation(session, conversation_id, lock=True)
        if conversation.replay_of:
            raise Invalid("This conversation is an evaluation's replay, so it cannot change.", code="replay")
        yield session, conversation
        platform.events.publish(caller.tenant_id, "conversation", conversation.id, status, session=session)


def _find_turn(session: Session, conversation: Conversation, message_id: str) -> Message:
    message = session.get(Message, int(message_id)) if MESSAGE_ID.fullmatch(message_id) else None
    if message is None or message.conversation_id != conversation.id:
        raise NotFound("This conversation has no message with this id.")
    if message.role not in ("user", "assistant"):
        raise Invalid("Only user and assistant turns can change. A tool's result goes with the turn that called it.")
    if message.run_id and _any_unfinished(session, Run.id == message.run_id):
        raise Conflict("This turn's run has not ended. Let it finish or cancel it.", code="run_active")
    return message


def _results_of(session: Session, message: Message) -> Iterator[int]:
    """By place, not by call id: some providers give every call the same one."""
    if message.tool_calls:
        later = select(Message.id, Message.role).where(Message.run_id == message.run_id, Message.id > message.id)
        for id, role in session.execute(later.order_by(Message.id).limit(len(message.tool_calls))).all():
            if role != "tool":
                return
            yield id


def _any_unfinished(session: Session, among: ColumnElement[bool]) -> bool:
    return session.scalar(select(Run.id).where(among, Run.status.in_(UNFINISHED)).limit(1)) is not None


def _recount(session: Session, conversation: Conversation, added: int) -> None:
    refresh_previews(session, conversation)
    conversation.message_count += added
    conversation.last_activity_at = now()


def refresh_previews(session: Session, conversation: Conversation) -> None:
    def newest(role: str, after: int) -> tuple[int, str | None]:
        said = (
            Message.conversation_id == conversation.id,
            Message.role == role,
            Message.content != "",
            Message.id > after,
        )
        beginning = func.substr(Message.content, 1, PREVIEW_LENGTH, type_=Text)
        row = session.execute(select(Message.id, beginning).where(*said).order_by(Message.id.desc()).limit(1)).first()
        return (row[0], row[1]) if row else (0, None)

    question_id, conversation.input_preview = newest("user", 0)
    _, conversation.output_preview = newest("assistant", question_id)
