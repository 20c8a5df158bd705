"""A run that an evaluation started. It changes nothing unasked, and its scenario answers in place of a person."""

import time
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pilothouse.runs.engine.activity import activity
from pilothouse.runs.engine.journal import Call, CallAsked, Journal, Script, Scripted
from pilothouse.runs.errors import RunFailure
from pilothouse.runs.mcp.naming import is_sandboxed
from pilothouse.runs.tools.context import ToolContext
from pilothouse.runs.tools.tool import ToolError

if TYPE_CHECKING:
    from pilothouse.runs.engine.calls import Handling
    from pilothouse.runs.engine.segment import Segment

MEMORY_TOOLS = ("save_memory", "recall_memory")
ANSWERED = "Answered by the scenario"
PLAIN_STUB = {"result": {"ok": True}}


def in_replay(journal: Journal, script: Script, call: Call, handling: "Handling") -> "Handling":
    """How a replay carries out the call. An approval that the tool needs is needed for its stub too."""
    arguments = call.arguments if isinstance(call.arguments, dict) else {}
    is_contained = is_sandboxed(handling.server) or (script.is_in_sandbox and handling.is_the_apps)
    is_live = call.name in script.live_tools or (is_contained and call.name not in script.stubbed_tools)
    # An agent that is a plain function is one call, with no name.
    may_run = not call.name or handling.read_only or is_live
    stubs = [stub for stub in script.stubs if stub["tool"] == call.name and not (may_run and stub.get("fallback"))]
    fitting = [stub for stub in stubs if _matches(stub, arguments) == len(stub.get("arguments", ()))]
    if not fitting and call.name in MEMORY_TOOLS and "memory" in journal.plan.tools:
        fitting = [{"result": _own_memory(journal, script, call.name, arguments)}]
    if not fitting and may_run:
        return handling
    if not stubs and not fitting and call.name not in script.stubbed_tools:
        raise RunFailure(
            f"The agent called {call.name}, which may change something, so it was not run. "
            "Give the tool a stub, or list it in the evaluation's live_tools.",
            "side_effects",
        )
    near = [stub for stub in stubs if not stub.get("fallback")]
    stub = max(fitting or near or [PLAIN_STUB], key=lambda each: _matches(each, arguments))

    async def invoke(_: ToolContext) -> Any:
        if stub.get("error"):
            raise ToolError(stub["error"])
        return stub.get("result")

    return replace(handling, invoke=invoke, repeatable=True)


def _matches(stub: dict[str, Any], arguments: dict[str, Any]) -> int:
    return sum(str(arguments.get(name)) == str(value) for name, value in stub.get("arguments", {}).items())


def _own_memory(journal: Journal, script: Script, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
    if tool == "save_memory":
        return {"saved": True, "content": arguments.get("content")}
    ended = (call for call in journal.calls.values() if call.ended and call.ended.error is None)
    saved = [*script.memories, *(call.arguments for call in ended if call.name == "save_memory")]
    entries = [entry for entry in reversed(saved) if arguments.get("category") in (None, "", entry.get("category"))]
    return {"count": len(entries), "entries": entries[: arguments.get("limit")]}


def answer_from_script(segment: "Segment", script: Script) -> None:
    """Answers each call that waits, or raises at the first that the scenario has no answer for."""
    waiting = {call.id for call in segment.calls.waiting}
    for call in [call for call in segment.journal.calls.values() if call.id in waiting]:
        asked, tool = call.questions[-1], call.name or segment.journal.plan.agent_slug
        if asked.kind == "confirm":
            answer: Any = _approval(script, tool) or None
            decision = f"{'Approved' if answer else 'Declined'} by the scenario"
        else:
            answer, decision = _next_answer(segment.journal, script, asked), ANSWERED
        segment.recorder.record(Scripted(at_ns=time.time_ns(), request_id=asked.request_id, answer=answer))
        segment.recorder.feed.append(activity(asked.request_id, "person", decision, "done", asked.prompt))


def _approval(script: Script, tool: str) -> bool:
    if tool not in script.approvals:
        raise RunFailure(
            f"The agent asked for an approval that the scenario does not script, for {tool}. "
            f"Add `approvals: {{{tool}: true}}` to the scenario, or false to decline.",
            "unscripted_approval",
        )
    return script.approvals[tool]


def _next_answer(journal: Journal, script: Script, asked: CallAsked) -> str:
    given = sum(isinstance(answer, str) for answer in journal.scripted.values())
    if given >= len(script.answers):
        raise RunFailure(
            f'The agent asked a question that the scenario does not script: "{asked.prompt}" '
            "Add a reply to the scenario's `answers`.",
            "unscripted_question",
        )
    answer = script.answers[given]
    if not asked.options:
        return answer
    if chosen := next((each for each in asked.options if each.casefold() == answer.strip().casefold()), None):
        return chosen
    raise RunFailure(
        f'The agent asked a question whose options do not include the scripted answer "{answer}": "{asked.prompt}" '
        f"Its options were {', '.join(asked.options)}.",
        "unscripted_question",
    )
