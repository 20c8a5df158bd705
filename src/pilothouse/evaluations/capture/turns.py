"""One turn of an agent's work, from a trace or from a conversation that the console keeps."""

from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.agents.owners import Owners
from pilothouse.core.errors import Invalid, NotFound
from pilothouse.evaluations.capture.schemas import Source
from pilothouse.runs.conversations.reported import read_stretch
from pilothouse.runs.conversations.schemas import MessageQuery
from pilothouse.runs.conversations.stored import MESSAGE_ID
from pilothouse.runs.models import Conversation, Message, Run
from pilothouse.telemetry import messages as traced
from pilothouse.telemetry.conversation import read_conversation
from pilothouse.telemetry.values import parsed
from pilothouse.traces.feature import Traces
from pilothouse.traces.reading import find_trace
from pilothouse.traces.store.interface import Summary

NO_SUCH_MESSAGE = "There is no message with this id."
# More than a scenario keeps, so that the draft can say that some were left out.
_MESSAGES_READ = 500


class Said(NamedTuple):
    role: str
    content: str
    has_files: bool = False


class Called(NamedTuple):
    name: str
    arguments: Any
    result: Any
    error: str | None


@dataclass
class PastTurn:
    # The same however the turn was reached, so that saving it twice makes one scenario.
    identity: str
    history: list[Said]
    question: Said
    answer: str | None
    calls: list[Called]
    agent_id: str | None
    trace_id: str | None = None
    run: Run | None = field(default=None, repr=False)
    summary: Summary | None = field(default=None, repr=False)


def read_turn(traces: Traces, caller: Caller, source: Source) -> PastTurn:
    if (source.trace_id is None) == (source.message_id is None):
        raise Invalid("Give either a trace_id or a message_id.")
    if source.message_id is None:
        return _traced_turn(traces, caller, source.trace_id or "", None)
    caller.require_scope("runs:read")
    trace_id, _, number = source.message_id.rpartition(":")
    if not MESSAGE_ID.fullmatch(number):
        raise NotFound(NO_SUCH_MESSAGE)
    if trace_id:
        return _traced_turn(traces, caller, trace_id, int(number))
    with traces.platform.database.read(caller.tenant_id) as session:
        return _stored_turn(session, int(number))


def _stored_turn(session: Session, message_id: int) -> PastTurn:
    conversation = session.scalar(select(Conversation).join(Message).where(Message.id == message_id))
    if conversation is None:
        raise NotFound(NO_SUCH_MESSAGE)
    own = select(Message).where(Message.conversation_id == conversation.id)
    chosen = session.scalars(own.where(Message.id == message_id)).one()
    # Runs that share a conversation may be under way together, and their messages then lie between one another's.
    together = own.where(Message.run_id == chosen.run_id)
    question = session.scalar(
        together.where(Message.role == "user", Message.id <= message_id).order_by(Message.id.desc()).limit(1)
    )
    if question is None:
        raise Invalid("No message from the user led to this one, so there is no prompt to save.", code="no_prompt")
    run = session.get(Run, question.run_id) if question.run_id else None
    later = session.scalars(together.where(Message.id > question.id).order_by(Message.id).limit(_MESSAGES_READ)).all()
    if run is None:
        later = list(takewhile(lambda message: message.role != "user", later))
    earlier = own.where(Message.id < question.id, Message.role.in_(("user", "assistant")))
    # Each run in a default conversation stands alone.
    most = 0 if conversation.is_default else _MESSAGES_READ
    history = session.scalars(earlier.order_by(Message.id.desc()).limit(most))
    return PastTurn(
        identity=run.trace_id if run else f"message {question.id}",
        history=[Said(each.role, each.content, bool(each.attachments)) for each in history][::-1],
        question=Said("user", question.content, bool(question.attachments)),
        answer=next((each.content for each in reversed(later) if each.role == "assistant" and each.content), None),
        calls=[
            Called(each.tool_name, each.tool_arguments, each.tool_result, each.tool_error)
            for each in later
            if each.role == "tool" and each.tool_name
        ],
        agent_id=conversation.agent_id,
        trace_id=run.trace_id if run else None,
        run=run,
    )


def _traced_turn(traces: Traces, caller: Caller, trace_id: str, place: int | None) -> PastTurn:
    """With no place, the question that the trace's first call was asked, and all that followed."""
    summary, spans = find_trace(traces, caller, trace_id)
    conversation = read_conversation(spans)
    messages = conversation.messages
    if place is not None and place >= len(messages):
        raise NotFound(NO_SUCH_MESSAGE)
    questions = [at for at, message in enumerate(messages) if message.role == "user"]
    if not questions or (place is not None and place < questions[0]):
        raise Invalid(
            "This trace holds no message from the user, so there is no prompt to save. "
            "Its page says how to turn on the capture of messages.",
            code="no_prompt",
        )
    first = max(at for at in questions if messages[at].span_id == messages[questions[0]].span_id)
    asked = first if place is None else max(at for at in questions if at <= place)
    if asked == first:
        later = messages[asked + 1 :]
        calls = [Called(use.name, use.arguments, use.result, use.error) for use in conversation.tool_uses]
    else:
        later = list(takewhile(lambda message: message.role != "user", messages[asked + 1 :]))
        calls = _calls_among(later)
    history = [_said(message) for message in messages[:asked] if message.role in ("user", "assistant")]
    with traces.platform.database.read(caller.tenant_id) as session:
        agent = Owners.read(session).of(summary.service, summary.agent_name, summary.action, summary.agent_id)
        run = session.scalar(select(Run).filter_by(trace_id=summary.trace_id, parent_run_id=None).limit(1))
    return PastTurn(
        identity=summary.trace_id if asked == first else f"{summary.trace_id}:{asked}",
        history=history or _in_earlier_traces(traces, caller.tenant_id, summary),
        question=_said(messages[asked]),
        answer=next((each.content for each in reversed(later) if each.role == "assistant" and each.content), None),
        calls=calls,
        agent_id=agent.id if agent else None,
        trace_id=summary.trace_id,
        run=run if caller.has_scope("runs:read") else None,
        summary=summary,
    )


def _said(message: traced.Message) -> Said:
    return Said(message.role, message.content, any(part.type in ("image", "file") for part in message.parts))


def _calls_among(messages: list[traced.Message]) -> list[Called]:
    results = {message.parts[0].id: message for message in messages if message.role == "tool"}
    calls = []
    for part in (part for message in messages for part in message.parts if part.type == "tool_call"):
        result = results.get(part.id)
        error = result.parts[0].error if result else None
        calls.append(
            Called(part.name or "tool", part.arguments, parsed(result.content) if result and not error else None, error)
        )
    return calls


def _in_earlier_traces(traces: Traces, tenant_id: str, summary: Summary) -> list[Said]:
    """An app whose provider keeps the conversation sends each trace with its newest turn alone."""
    if not (summary.conversation and summary.source == "app" and summary.is_request):
        return []
    query = MessageQuery(limit=_MESSAGES_READ, before=f"{summary.trace_id}:0")
    earlier = read_stretch(traces.store, tenant_id, summary, query).messages
    return [
        Said(each.role, each.content, bool(each.attachments)) for each in earlier if each.role in ("user", "assistant")
    ]
