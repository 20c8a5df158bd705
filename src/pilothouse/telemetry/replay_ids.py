"""A replay's trace id says that it is one, since the target's spans may be stored long before ours."""

import secrets

# Not at the start, by which people find a trace. It leaves the seven random bytes at the end that W3C asks for, and
# its last byte makes a sampler that goes by the lower half of the id keep the trace.
_MARK = "e7a15ce900"


def new_replay_id() -> str:
    return secrets.token_hex(4) + _MARK + secrets.token_hex(7)


def is_replay_id(trace_id: str) -> bool:
    return trace_id.startswith(_MARK, 8)
