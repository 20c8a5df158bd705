"""Thumbs, notes and other scores. People, programs and judges share one table."""

from pilothouse.access.caller import Caller
from pilothouse.access.tokens import digest
from pilothouse.core.database import new_id, now
from pilothouse.core.errors import NotFound
from pilothouse.telemetry.native import TRACE_ID
from pilothouse.telemetry.values import printable
from pilothouse.traces.feature import Traces
from pilothouse.traces.schemas import NewScore
from pilothouse.traces.store.interface import Score, as_hex


def add_score(traces: Traces, caller: Caller, trace_id: str, new: NewScore) -> Score:
    caller.require_scope("traces:write")
    if caller.key is None:  # A program passes on what its own users said, which is reporting, like ingest.
        caller.require("edit_evaluations", new)
    scrub = traces.platform.vault.scrubber(caller.tenant_id).scrub
    comment = scrub(printable(new.comment)) if new.comment else None
    if comment and (redactor := traces.rulebook.redactor(caller.tenant_id)):
        comment = redactor.text(comment)
    trace_id = _stored_id(traces, caller, trace_id)
    span_id = new.span_id and scrub(new.span_id)
    score = Score(_id_by(caller, new_id()), trace_id, scrub(new.name), new.value, comment, span_id, caller.label, now())
    traces.store.add_score(caller.tenant_id, score)
    traces.platform.events.publish(caller.tenant_id, "trace", trace_id)
    return score


def delete_score(traces: Traces, caller: Caller, trace_id: str, score_id: str) -> None:
    caller.require_scope("traces:write")
    caller.require_scope("traces:read")
    trace_id = _stored_id(traces, caller, trace_id)
    score = next((each for each in traces.store.scores(caller.tenant_id, [trace_id]) if each.id == score_id), None)
    if score is None:
        raise NotFound("This trace has no such score.")
    is_own = caller.key is None and score.id == _id_by(caller, score.id)
    if not (is_own and caller.may("edit_evaluations", score)):
        caller.require("delete_traces", score)
    traces.store.delete_score(caller.tenant_id, trace_id, score_id)
    traces.platform.events.publish(caller.tenant_id, "trace", trace_id)


def _id_by(caller: Caller, score_id: str) -> str:
    """The id's second half tells which person left the score. `author` cannot, since anyone can take any name."""
    if caller.key:
        return score_id
    half = len(score_id) // 2
    return score_id[:half] + digest(f"{score_id[:half]}:{caller.actor_id}")[:half]


def _stored_id(traces: Traces, caller: Caller, trace_id: str) -> str:
    """The id that the trace has, or is expected under. Never a longer one, since its own trace may be yet to come."""
    if not TRACE_ID.fullmatch(trace_id):
        raise NotFound("This is not a trace id.")
    return trace_id if trace_id in traces.store.ids_starting(caller.tenant_id, trace_id) else as_hex(trace_id)
