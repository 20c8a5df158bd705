from hypothesis import given
from hypothesis import strategies as st

from pilothouse.sandboxes.code.streams import Summary, entries_of

KINDS = "assistant user result success system api_retry item.started item.completed turn.completed turn.failed error "
KINDS += "text tool_use tool_result command_execution file_change mcp_tool_call todo_list agent_message"
FIELDS = "type subtype message content item usage input_tokens result error errors changes items input text num_turns"

kinds, fields = st.sampled_from(KINDS.split()), st.sampled_from(FIELDS.split())
plain = st.none() | st.booleans() | st.integers() | st.floats() | kinds


def events_of(values):
    return st.builds(lambda kind, rest: rest | {"type": kind}, kinds, st.dictionaries(fields, values, max_size=4))


@given(events_of(st.recursive(plain, lambda inner: st.lists(inner, max_size=2) | events_of(inner), max_leaves=6)))
def test_an_event_of_any_shape_is_read(event):
    summary = Summary()
    summary.add(event)
    assert summary.has_ended == (event["type"] in ("result", "turn.completed", "turn.failed"))
    assert summary.input_tokens is None or 0 <= summary.input_tokens < 2**31
    assert all(isinstance(entry.text, str) for entry in entries_of(event))
