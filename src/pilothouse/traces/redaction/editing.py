"""Reading, saving and trying a tenant's rules."""

from pilothouse.access.caller import Caller
from pilothouse.access.scrubber import Scrubber
from pilothouse.core.engines import take_turn
from pilothouse.telemetry.values import printable
from pilothouse.traces.feature import Traces
from pilothouse.traces.models import SavedRedaction
from pilothouse.traces.redaction.kinds import KINDS
from pilothouse.traces.redaction.redactor import Redactor
from pilothouse.traces.redaction.schemas import KindRow, RedactedSample, Redaction, RedactionRules, RedactionSample


def read_redaction(traces: Traces, caller: Caller) -> Redaction:
    caller.require_scope(None)
    kinds = [KindRow(name=name, label=kind.label, example=kind.example) for name, kind in KINDS.items()]
    return Redaction(rules=RedactionRules(**traces.rulebook.saved(caller.tenant_id)), available_kinds=kinds)


def save_redaction(traces: Traces, caller: Caller, rules: RedactionRules) -> Redaction:
    caller.require("manage_settings", rules)
    platform, tenant_id = traces.platform, caller.tenant_id
    Redactor(tenant_id, rules)
    with platform.database.write(tenant_id) as session:
        take_turn(session.connection(), f"redaction:{tenant_id}")
        saved = {part: list(dict.fromkeys(listed)) for part, listed in rules}
        session.merge(SavedRedaction(tenant_id=tenant_id, rules=saved))
        platform.events.publish(tenant_id, "data", session=session)
    traces.rulebook.note_change()
    return read_redaction(traces, caller)


def try_redaction(traces: Traces, caller: Caller, sample: RedactionSample) -> RedactedSample:
    """As ingest would store the text. It stores nothing, and knows no saved secret, which a guess could else find."""
    caller.require("manage_settings")
    rules = sample.rules or RedactionRules(**traces.rulebook.saved(caller.tenant_id))
    text = Redactor(caller.tenant_id, rules).text(Scrubber().scrub(given := printable(sample.text)))
    return RedactedSample(text=text, changed=text != given)
