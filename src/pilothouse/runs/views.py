"""Rows as the API shows them."""

from hashlib import sha256
from typing import Any
from uuid import UUID

from pilothouse.core.database import now
from pilothouse.runs.errors import DECLINED, DROPPED
from pilothouse.runs.models import Message, Run
from pilothouse.runs.schemas import ConversationMessage, InputRequestRow, RunDetail, RunSummary

_ADJECTIVES = [
    "amber",
    "brisk",
    "calm",
    "deft",
    "eager",
    "fair",
    "gentle",
    "hardy",
    "keen",
    "lively",
    "mellow",
    "nimble",
    "proud",
    "quiet",
    "steady",
    "vivid",
]
_NOUNS = [
    "anchor",
    "beacon",
    "compass",
    "dinghy",
    "estuary",
    "fjord",
    "galley",
    "harbor",
    "island",
    "jetty",
    "keel",
    "lagoon",
    "mast",
    "reef",
    "sail",
    "tide",
]


def checksum_of(content: str) -> str:
    return sha256(content.encode()).hexdigest()[:16]


def message_view(message: Message) -> ConversationMessage:
    return ConversationMessage.model_validate(
        {
            **vars(message),
            "content_checksum": checksum_of(message.content),
            "declined": message.tool_error in (DECLINED, DROPPED),
            "attachments": message.attachments or [],
            "tool_calls": message.tool_calls or [],
        }
    )


def run_summary(run: Run) -> RunSummary:
    return RunSummary.model_validate(_summary_fields(run))


def run_detail(run: Run, requests: list[InputRequestRow]) -> RunDetail:
    fields = _summary_fields(run)
    answered_by = run.generations[-1] if run.generations else fields
    calls = {entry["eid"]: entry["label"] for entry in run.logs if entry["kind"] in ("tool", "agent")}
    metadata = {
        **fields,
        "provider": answered_by["provider"],
        "model": answered_by["model"],
        "action": run.action_name,
        "requested_provider": run.provider,
        "tool_calls": list(calls.values()),
    }
    return RunDetail.model_validate(
        {
            **fields,
            "output_metadata": metadata,
            "total_tokens": fields["tokens"],
            "input_requests": requests,
            "actor": actor_of(run.actor_id, run.actor_name),
        }
    )


def actor_of(id: str | None, name: str | None) -> dict[str, str | None] | None:
    return {"id": id, "name": name} if id or name else None


def _summary_fields(run: Run) -> dict[str, Any]:
    digest = sha256(run.instructions.encode()).hexdigest()[:8]
    return {
        **vars(run),
        "trace_id": str(UUID(run.trace_id)),
        "context_id": run.conversation_id,
        "input_preview": run.input_prompt[:100],
        "output_preview": run.output and run.output[:200],
        "tokens": run.input_tokens + run.output_tokens,
        "instructions_digest": digest,
        "instructions_codename": f"{_ADJECTIVES[int(digest[0], 16)]}-{_NOUNS[int(digest[1], 16)]}",
        "instructions_preview": run.instructions[:120],
        "error": run.error_message,
        "waiting_for": _waiting_for(run),
    }


def _waiting_for(run: Run) -> str | None:
    if run.due_at is None or run.due_at > now():
        return None
    if not run.needs:
        return "Waiting for a worker. If none is up, start `pilothouse worker`." if run.status == "pending" else None
    return f"Waiting for a process that has {', '.join(run.needs)}. Start the app that declares them, or its worker."
