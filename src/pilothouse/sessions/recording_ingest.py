"""The route that takes batches. It authenticates and limits bodies itself, since an ingest token is no key."""

import time

from anyio import to_thread
from fastapi import APIRouter, Request

from pilothouse.access.authentication import PlatformDep, authenticate, token_of
from pilothouse.access.platform import Platform
from pilothouse.core.errors import Unauthorized
from pilothouse.core.inflating import is_compressed
from pilothouse.recordings.batches import Posted, store_batch
from pilothouse.recordings.ingest_tokens import tenant_by_token
from pilothouse.recordings.schemas import Batch, BatchReply, PostedEvent
from pilothouse.sessions.recordings import admit_batch

router = APIRouter(tags=["Sessions"])

# A plain batch that is too large is read up to this many times the limit, to count the events that it drops.
READ_TO_COUNT = 8

_SCHEMA = Batch.model_json_schema()
del _SCHEMA["$defs"]
_SCHEMA["properties"]["recording_events"]["items"] = PostedEvent.model_json_schema()


@router.post(
    "/api/session_recordings/{recording_id}/events",
    status_code=201,
    openapi_extra={"requestBody": {"required": True, "content": {"application/json": {"schema": _SCHEMA}}}},
)
async def add_recording_events(recording_id: str, request: Request, platform: PlatformDep) -> BatchReply:
    """Stored whole or not at all. Send the recording's ingest token, or sign in as for any other route."""
    received_ms = time.time_ns() // 1_000_000
    tenant_id = await _admitted_tenant(request, platform, recording_id)
    compressed = is_compressed(request)
    body = await _read(request, platform.settings.recording_limits.batch_bytes * (1 if compressed else READ_TO_COUNT))
    posted = Posted(body, compressed, received_ms)
    return await to_thread.run_sync(store_batch, platform, tenant_id, recording_id, posted)


async def _admitted_tenant(request: Request, platform: Platform, recording_id: str) -> str:
    token = token_of(request)
    if token and (tenant_id := await to_thread.run_sync(tenant_by_token, platform, recording_id, token)):
        return tenant_id
    try:
        caller = await authenticate(request)
    except Unauthorized as refusal:
        if refusal.code != "invalid_key":
            raise
        raise Unauthorized(
            "This is neither this recording's ingest token nor a working key. Ask for a new token.",
            code="invalid_token",
        ) from None
    await to_thread.run_sync(admit_batch, platform, caller, recording_id)
    return caller.tenant_id


async def _read(request: Request, most: int) -> bytes:
    """Stops once it has more than `most`."""
    body = bytearray()
    async for part in request.stream():
        body += part
        if len(body) > most:
            break
    return bytes(body)
