"""Providers refuse a tool call with no result, and a result with no call. Traces and edits leave both."""

from collections.abc import Iterable

from pilothouse.runs.playground.schemas import PromptCall, PromptMessage

NO_RESULT = "(No result was recorded.)"


def paired(messages: Iterable[PromptMessage]) -> list[PromptMessage]:
    """Each call gets an id of its own, and is followed by exactly one result."""
    result: list[PromptMessage] = []
    taken: set[str] = set()
    waiting: list[tuple[str, PromptCall]] = []  # With the id that each came with.
    strays: list[PromptMessage] = []

    def settle() -> None:
        result.extend([*(_result(call, PromptMessage(role="tool", content=NO_RESULT)) for _, call in waiting), *strays])
        waiting.clear()
        strays.clear()

    for message in messages:
        if message.role == "tool":
            if (place := _place_of_call(message, waiting)) is not None:
                result.append(_result(waiting.pop(place)[1], message))
            else:
                strays.append(PromptMessage(role="user", content=message.content, files=message.files))
            continue
        calls = message.tool_calls if message.role == "assistant" else []
        # Some APIs list each of a turn's calls as a message of its own.
        if not (calls and waiting and result[-1].role == "assistant" and not message.content):
            settle()
            result.append(message.model_copy(update={"tool_calls": []}))
        for call in calls:
            renamed = call.model_copy(update={"id": _claim(call.id, taken)})
            result[-1].tool_calls.append(renamed)
            waiting.append((call.id, renamed))
    settle()
    return result


def _claim(wanted: str, taken: set[str]) -> str:
    name = wanted or f"call_{len(taken) + 1}"
    while name in taken:
        name = f"{name}_{len(taken) + 1}"
    taken.add(name)
    return name


def _place_of_call(message: PromptMessage, waiting: list[tuple[str, PromptCall]]) -> int | None:
    by_id = (place for place, (given, _) in enumerate(waiting) if given and given == message.tool_call_id)
    by_name = (
        place
        for place, (given, call) in enumerate(waiting)
        if not (given and message.tool_call_id) and message.tool_name in (None, call.name)
    )
    return next(by_id, next(by_name, None))


def _result(call: PromptCall, message: PromptMessage) -> PromptMessage:
    return message.model_copy(update={"tool_call_id": call.id, "tool_name": call.name, "tool_calls": []})
