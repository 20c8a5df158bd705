"""A target is an agent that is not ours to run: it is given the messages, and answers."""

import inspect
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

from pydantic import Field, ValidationError
from pydantic_core import to_json, to_jsonable_python

from pilothouse.scoring.results import Replay, ToolCall
from pilothouse.scoring.scenarios import Scenario, Shape, Turn

THROTTLING = (429, 529)
ANSWER_SHAPE = "A target answers with text, or with {output, tool_calls}"
_SUMMED = ("duration_ms", "input_tokens", "output_tokens", "cost")


class _Answer(Shape, defer_build=True):
    output: Any
    tool_calls: list[str | dict[str, Any]] | None = None
    tools_available: list[str] | None = None
    input_tokens: Annotated[int, Field(ge=0)] | None = None
    output_tokens: Annotated[int, Field(ge=0)] | None = None
    cost: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    error: str | None = None
    trace_id: str | None = None


async def call_target(function: Callable[..., Any], messages: list[Turn], model: str | None) -> Replay:
    """What it raises becomes the replay's error. A 429 also sets `metadata["retry_after"]`, to 0 if none is named."""
    began = time.perf_counter()
    try:
        replay = replay_of(await _answer(_bound(function, messages, model)))
    except (Exception, SystemExit) as error:
        replay = Replay(error=_whole(f"{type(error).__name__}: {error}"), metadata=_throttling(error))
    replay.duration_ms = round((time.perf_counter() - began) * 1000, 1)
    return replay


def replay_of(answer: object) -> Replay:
    """Reads what a target gave. An answer of the wrong shape is a replay with an error."""
    if answer is None or isinstance(answer, str):
        return Replay(answer=_whole(answer or ""))
    if hasattr(answer, "output"):
        answer = {name: getattr(answer, name) for name in _Answer.model_fields if hasattr(answer, name)}
    if not isinstance(answer, Mapping):
        return Replay(error=f"{ANSWER_SHAPE}, and this one gave a {type(answer).__name__}.")
    try:
        given = _Answer.model_validate(answer)
        calls = [_tool_call(call) for call in given.tool_calls or ()]
    except ValidationError as error:
        problem = error.errors()[0]
        return Replay(error=f"{ANSWER_SHAPE}. In this one's, {'.'.join(map(str, problem['loc']))}: {problem['msg']}.")
    text = "" if given.output is None else _as_text(given.output)
    # Left unset when the target says nothing of its tools, which is not the same as calling none.
    named = {} if given.tool_calls is None else {"tool_calls": calls}
    return Replay(answer=text, **named | given.model_dump(exclude={"output", "tool_calls"}))


async def converse(ask: Callable[[list[Turn]], Awaitable[Replay]], scenario: Scenario) -> Replay:
    """Sends each turn. It gives the last answer, with the tool calls, time, tokens and cost of them all."""
    messages = [*scenario.history, Turn(role="user", content=scenario.prompt)]
    replay = await ask(messages)
    for follow_up in scenario.follow_ups:
        if replay.error:
            break
        messages = [*messages, Turn(role="assistant", content=replay.answer), Turn(role="user", content=follow_up)]
        earlier, replay = replay, await ask(messages)
        replay.tool_calls = earlier.tool_calls + replay.tool_calls
        for name in _SUMMED:
            if (before := getattr(earlier, name)) is not None:
                setattr(replay, name, before + (getattr(replay, name) or 0))
    return replay


def _bound(function: Callable[..., Any], messages: list[Turn], model: str | None) -> Callable[[], Any]:
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:  # Some built-ins have none.
        return partial(function, messages[-1].content)
    named: dict[str, Any] = {}
    if "messages" in parameters:
        named["messages"] = [{"role": turn.role, "content": turn.content} for turn in messages]
    if "model" in parameters and (model is not None or parameters["model"].default is inspect.Parameter.empty):
        named["model"] = model
    if next(iter(parameters), None) in ("messages", "model"):
        if "prompt" in parameters:
            named["prompt"] = messages[-1].content
        return partial(function, **named)
    return partial(function, messages[-1].content, **named)


async def _answer(call: Callable[[], Any]) -> object:
    if inspect.iscoroutinefunction(call):
        return await call()
    from anyio import CapacityLimiter, to_thread

    # The caller limits how many run at once. A call that is given up on keeps neither it nor the process waiting.
    answer = await to_thread.run_sync(call, abandon_on_cancel=True, limiter=CapacityLimiter(1))
    return await answer if inspect.isawaitable(answer) else answer


def _tool_call(call: str | dict[str, Any]) -> ToolCall:
    """Also as OpenAI and LangChain write one."""
    if isinstance(call, str):
        return ToolCall(name=call)
    call = call | call["function"] if isinstance(call.get("function"), dict) else call
    error, arguments = call.get("error"), call.get("arguments", call.get("args"))
    return ToolCall.model_validate(
        {
            "name": call.get("name"),
            "arguments": to_jsonable_python(arguments, fallback=str, inf_nan_mode="null"),
            "error": bool(error),
            "detail": call.get("detail") or (_as_text(error) if error and error is not True else None),
        }
    )


def _as_text(value: object) -> str:
    return _whole(value) if isinstance(value, str) else to_json(value, fallback=str).decode()


def _whole(text: str) -> str:
    """Half of a surrogate pair could not be written to any report."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _throttling(error: BaseException) -> dict[str, Any]:
    """The errors of the providers' SDKs, of httpx and of requests all carry the status in one of these places."""
    response = getattr(error, "response", None)
    if getattr(error, "status_code", getattr(response, "status_code", None)) not in THROTTLING:
        return {}
    headers = getattr(error, "headers", None) or getattr(response, "headers", None) or {}
    with suppress(ValueError):  # It may be a date.
        return {"retry_after": max(0.0, float(headers.get("retry-after", 0)))}
    return {"retry_after": 0.0}
