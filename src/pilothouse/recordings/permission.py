from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.recordings.reading import find_recording


def require_managing(platform: Platform, caller: Caller, recording_id: str) -> None:
    """The host's checker sees the recording, and is asked outside any transaction."""
    caller.require_scope("workflows:run")
    with platform.database.read(caller.tenant_id) as session:
        recording = find_recording(session, recording_id)
    caller.require("manage_recordings", recording, scope="workflows:run")
