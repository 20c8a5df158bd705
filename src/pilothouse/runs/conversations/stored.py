"""Reading the conversations that runs keep."""

import re
from datetime import datetime

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from pilothouse.agents.actions import compose
from pilothouse.agents.models import Agent
from pilothouse.core.errors import Invalid, NotFound
from pilothouse.core.text import storable
from pilothouse.runs.conversations.schemas import (
    MAX_MESSAGES,
    InteractionDetail,
    InteractionRow,
    InteractionRun,
    InteractionTokens,
    MessageQuery,
    Preview,
)
from pilothouse.runs.models import Conversation, Message, Run
from pilothouse.runs.schemas import AgentName, Generation
from pilothouse.runs.views import message_view

MESSAGE_ID = re.compile(r"[0-9]{1,18}")
NO_SUCH_INTERACTION = "There is no interaction with this id."


def find_conversation(session: Session, conversation_id: str, *, lock: bool = False) -> Conversation:
    if conversation := session.get(Conversation, storable(conversation_id), with_for_update=lock or None):
        return conversation
    raise NotFound(NO_SUCH_INTERACTION)


def newest_rows(
    session: Session,
    limit: int,
    *,
    agent_id: str | None = None,
    action_name: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
) -> list[InteractionRow]:
    conditions: list[ColumnElement[bool]] = [Conversation.replay_of.is_(None)]
    if agent_id:
        conditions.append(Conversation.agent_id == agent_id)
    if action_name:
        conditions.append(Conversation.action_name == action_name)
    if since:
        conditions.append(Conversation.last_activity_at >= since)
    if until:
        conditions.append(Conversation.last_activity_at <= until)
    newest = select(Conversation).where(*conditions).order_by(Conversation.last_activity_at.desc(), Conversation.id)
    conversations = session.scalars(newest.limit(limit)).all()
    names = select(Agent.id, Agent.name, Agent.slug).where(Agent.id.in_({each.agent_id for each in conversations}))
    agents = {id: AgentName(id=id, name=name, slug=slug) for id, name, slug in session.execute(names)}
    return [row_of(each, agents[each.agent_id]) for each in conversations if each.agent_id in agents]


def name_of(agent: Agent) -> AgentName:
    return AgentName(id=agent.id, name=agent.name, slug=agent.slug)


def row_of(conversation: Conversation, agent: AgentName) -> InteractionRow:
    action, tokens_in, tokens_out = conversation.action_name, conversation.input_tokens, conversation.output_tokens
    return InteractionRow(
        id=conversation.id,
        source="platform",
        agent_name=agent.name,
        action_name=action,
        display_name=agent.name if action == "ask" else f"{agent.name}.{action}",
        agent=agent,
        is_default=conversation.is_default,
        tokens=InteractionTokens(input=tokens_in, output=tokens_out, total=tokens_in + tokens_out),
        model=conversation.model,
        message_count=conversation.message_count,
        generation_count=conversation.generation_count,
        preview=Preview(input=conversation.input_preview, output=conversation.output_preview),
        created_at=conversation.created_at,
        last_activity_at=conversation.last_activity_at,
    )


def read_stored(session: Session, conversation_id: str, query: MessageQuery) -> InteractionDetail:
    conversation = find_conversation(session, conversation_id)
    if (agent := session.get(Agent, conversation.agent_id)) is None:
        raise NotFound(NO_SUCH_INTERACTION)
    newest = select(Message).where(Message.conversation_id == conversation.id).order_by(Message.id.desc())
    if query.before:
        if not MESSAGE_ID.fullmatch(query.before):
            raise Invalid("before must be the id of one of this conversation's messages.")
        newest = newest.where(Message.id < int(query.before))
    limit = min(query.limit, MAX_MESSAGES)
    found = session.scalars(newest.limit(limit + 1)).all()
    messages = found[:limit][::-1]
    shown = (Run.id, Run.trace_id, Run.status, Run.error_message.label("error"), Run.duration_ms, Run.cost)
    behind = select(*shown, Run.intervention, Run.created_at, Run.generations)
    behind = behind.where(Run.id.in_({each.run_id for each in messages}))
    runs = session.execute(behind.order_by(Run.created_at)).all()
    return InteractionDetail(
        **dict(row_of(conversation, name_of(agent))),
        instructions=compose(agent, conversation.action_name)[1] or None,
        editable=conversation.replay_of is None,
        messages=[message_view(message) for message in messages],
        has_earlier=len(found) > limit,
        earlier=str(messages[0].id) if len(found) > limit else None,
        generations=[Generation.model_validate(generation) for run in runs for generation in run.generations],
        runs=[InteractionRun.model_validate(run, from_attributes=True) for run in runs],
    )
