from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.recordings.reading import load_recording


def require_managing(platform: Platform, caller: Caller, recording_id: str) -> None:
    """The host's checker sees the recording, and is asked outside any transaction."""
    caller.require_scope("workflows:run")
    caller.require("manage_recordings", load_recording(platform, caller.tenant_id, recording_id), scope="workflows:run")
