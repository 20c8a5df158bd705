from typing import Annotated

from fastapi import APIRouter, Query

from pilothouse.access.authentication import CallerDep
from pilothouse.runs.conversations import editing, reading
from pilothouse.runs.conversations.schemas import (
    ConversationList,
    ConversationQuery,
    ConversationReply,
    InteractionList,
    InteractionQuery,
    InteractionReply,
    MessageChange,
    MessageQuery,
    MessageReply,
    NewConversation,
    NewMessage,
)
from pilothouse.traces.feature import TracesDep

router = APIRouter(prefix="/api", tags=["Interactions"])


@router.get("/agents/{agent_id}/conversations")
def list_conversations(
    traces: TracesDep, caller: CallerDep, agent_id: str, query: Annotated[ConversationQuery, Query()]
) -> ConversationList:
    """The most recently active first."""
    return ConversationList(conversations=reading.list_conversations(traces, caller, agent_id, query))


@router.post("/agents/{agent_id}/conversations", status_code=201)
def create_conversation(
    traces: TracesDep, caller: CallerDep, agent_id: str, new: NewConversation | None = None
) -> ConversationReply:
    action_name = new.action_name if new else None
    return ConversationReply(conversation=editing.create_conversation(traces, caller, agent_id, action_name))


@router.get("/interactions")
def list_interactions(
    traces: TracesDep, caller: CallerDep, query: Annotated[InteractionQuery, Query()]
) -> InteractionList:
    """The most recently active first. A key needs `traces:read` too, to see those that traces reported."""
    return reading.list_interactions(traces, caller, query)


@router.get("/interactions/{interaction_id}")
def get_interaction(
    traces: TracesDep, caller: CallerDep, interaction_id: str, query: Annotated[MessageQuery, Query()]
) -> InteractionReply:
    """With its newest messages."""
    return InteractionReply(interaction=reading.get_interaction(traces, caller, interaction_id, query))


@router.delete("/interactions/{interaction_id}", status_code=204)
def delete_conversation(traces: TracesDep, caller: CallerDep, interaction_id: str) -> None:
    """With its runs and their attachments. 409 while one of its runs has not ended."""
    editing.delete_conversation(traces, caller, interaction_id)


@router.post("/interactions/{interaction_id}/messages", status_code=201)
def seed_message(traces: TracesDep, caller: CallerDep, interaction_id: str, new: NewMessage) -> MessageReply:
    """Adds a turn, and runs nothing."""
    return MessageReply(message=editing.seed_message(traces, caller, interaction_id, new))


@router.patch("/interactions/{interaction_id}/messages/{message_id}")
def edit_message(
    traces: TracesDep, caller: CallerDep, interaction_id: str, message_id: str, change: MessageChange
) -> MessageReply:
    return MessageReply(message=editing.edit_message(traces, caller, interaction_id, message_id, change.content))


@router.delete("/interactions/{interaction_id}/messages/{message_id}", status_code=204)
def delete_message(traces: TracesDep, caller: CallerDep, interaction_id: str, message_id: str) -> None:
    """With the results of the calls that the turn made."""
    editing.delete_message(traces, caller, interaction_id, message_id)
