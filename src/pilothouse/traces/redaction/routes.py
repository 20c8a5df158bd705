from fastapi import APIRouter

from pilothouse.access.authentication import CallerDep
from pilothouse.traces.feature import TracesDep
from pilothouse.traces.redaction import editing
from pilothouse.traces.redaction.schemas import RedactedSample, Redaction, RedactionRules, RedactionSample

router = APIRouter(prefix="/api/data/redaction", tags=["Data"])


@router.get("")
def get_redaction(traces: TracesDep, caller: CallerDep) -> Redaction:
    return editing.read_redaction(traces, caller)


@router.put("")
def save_redaction(rules: RedactionRules, traces: TracesDep, caller: CallerDep) -> Redaction:
    """Replaces the rules. They hold for the spans that arrive from now on."""
    return editing.save_redaction(traces, caller, rules)


@router.post("/try")
def try_redaction(sample: RedactionSample, traces: TracesDep, caller: CallerDep) -> RedactedSample:
    """Gives the text as it would be stored, and stores nothing."""
    return editing.try_redaction(traces, caller, sample)
