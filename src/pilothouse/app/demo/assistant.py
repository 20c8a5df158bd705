"""What the scripted model does in Ask Pilothouse. It calls the real tools, and says only what they returned."""

import re
from collections import Counter
from collections.abc import Generator, Iterable
from typing import Any

from pilothouse.app.demo.models import Call
from pilothouse.app.demo.support.script import Failed, Json, Routine, next_turn_of
from pilothouse.assistant.availability import SUGGESTIONS
from pilothouse.scoring.formats import display
from pilothouse.scoring.text import counted, listed, one_line

_TRACE = re.compile(r"\btrace ((?=[a-f]*\d)[0-9a-f]{8,32})\b", re.IGNORECASE)
_RUN = re.compile(r"\(evaluation (?P<evaluation_id>[\w-]+), run (?P<run_id>[\w-]+)\)")
_MOST_LINES = 8
_RESEARCHER = {
    "name": "Researcher",
    "description": "Researches a topic on the web, and cites its sources.",
    "instructions": "Research the topic that you are given. Search first, and read the most relevant pages. Answer in "
    "a few paragraphs, with a link to the source after each claim. Say so where sources disagree or you found nothing.",
    "tools": ["search", "fetch"],
}


def next_assistant_turn(plain: list[Json]) -> Call | str:
    return next_turn_of(_answer, plain)


def _answer(parts: list[str]) -> Routine:
    prompt = parts[-1]

    def mentions(words: str) -> bool:
        return bool(re.search(rf"\b({words})", prompt, re.IGNORECASE))

    try:
        if run := _RUN.search(prompt):
            return (yield from _failures(run.groupdict()))
        if mentions("draft|build|create") and mentions("research"):
            yield from _call("agent_draft_propose", **_RESEARCHER)
            return "Here is a draft of a researcher that can search and fetch pages. It has not been saved or run."
        if mentions("trace"):
            return (yield from _trace(named[1] if (named := _TRACE.search(prompt)) else None))
        if mentions("health|metrics|latency|error rate"):
            return (yield from _health())
        if mentions("evaluation|scenario|passed"):
            latest = yield from _latest_run()
            return (yield from _failures(latest) if mentions("why|fail") else _passes(latest))
    except Failed as failure:
        return str(failure)
    return (
        f"I am a **scripted model**, so I understand only a few questions:\n\n{_bullets(SUGGESTIONS)}\n\n"
        "Add a key under Settings → Providers to ask a real one."
    )


def _call(tool: str, **arguments: Any) -> Generator[Call, Json, Any]:
    result = yield Call(tool, arguments)
    if "error" in result:
        raise Failed(f"That did not work. {result['error']}")
    return result.get("recorded")


def _latest_run() -> Generator[Call, Json, Json]:
    found = yield from _call("evaluations_list")
    if not (run := [each for each in found["evaluations"] if each["latest_run"]]):
        raise Failed("No evaluation has run yet.")
    latest = max(run, key=lambda each: each["latest_run"]["created_at"])
    return {"evaluation_id": latest["id"], "run_id": latest["latest_run"]["id"]}


def _passes(ids: Json) -> Routine:
    run = (yield from _call("evaluation_runs_get", **ids, limit=100))["run"]
    lines = []
    for label, passes in run["per_model"].items():
        own = [each for each in run["results"] if each["label"] == label and each["status"] == "passed"]
        keys = [_code(key) for key in dict.fromkeys(each["scenario_key"] for each in own)]
        among = ", among them" if len(own) < passes["passed"] else ":"
        names = f"{among} {listed(keys, most=_MOST_LINES)}" if keys else ""
        lines.append(f"{_code(label)} passed **{passes['passed']} of {passes['total']}**{names}")
    return f"{_headline(run)}\n\n{_bullets(lines)}\n\nThat was the agent as it was then. Run it again to know of now."


def _failures(ids: Json) -> Routine:
    run = (yield from _call("evaluation_runs_get", **ids, failed_only=True, limit=_MOST_LINES))["run"]
    if not run["results"]:
        return f"{_headline(run)} No result has failed."
    lines = [
        f"{_code(each['scenario_key'])} on {_code(each['label'])}: **{display.words(each['fault'] or each['status'])}**"
        f". {(each['diagnosis'] or {}).get('summary') or each['recommendation'] or ''}"
        for each in run["results"]
    ]
    rest = run["matching_results"] - len(lines)
    return f"{_headline(run)}\n\n{_bullets(lines)}" + (f"\n\nThe run’s card leads to {rest} more." if rest else "")


def _headline(run: Json) -> str:
    state = "" if run["status"] == "complete" else f" It is {run['status']}."
    passed = f"**{run['passed']} of {counted(run['landed_results'], 'result')}** passed"
    return f"In run #{run['number']}, of {run['created_at'][:10]}, {passed}.{state}"


def _trace(trace_id: str | None) -> Routine:
    if trace_id is None:
        if not (found := (yield from _call("traces_search", status="error", limit=1))["traces"]):
            return "No trace has failed."
        trace_id = found[0]["trace_id"]
    trace = (yield from _call("traces_get", trace_id=trace_id))["trace"]
    ending = f"failed with **{trace['error_class']}**" if trace["status"] == "error" else "ended **without an error**"
    text = f"Trace {_code(trace['trace_id'][:8])} of {_code(trace['agent'] or trace['name'])} {ending}"
    text += f", after {display.duration(trace['duration_ms'])}."
    if not (failed := Counter(span["name"] for span in trace["failed_spans"])):
        return text
    steps = _bullets(_code(name) + (f", {times} times" if times > 1 else "") for name, times in failed.items())
    return f"{text} These steps failed:\n\n{steps}\n\nI am not shown the exceptions. Open the trace to read them."


def _health() -> Routine:
    report = yield from _call("metrics_get", range="24h", sort="errors")
    if not (totals := report["totals"])["requests"]:
        return "No requests were recorded in the last 24 hours."
    lines = [f"The slowest 5% took {display.duration(totals['p95_ms'])} or more."]
    if totals["errors"]:
        agent, kind = report["agents"][0], max(report["errors_by_type"], key=lambda each: each["count"])
        lines.append(f"{_code(agent['name'])} failed most, with {counted(agent['errors'], 'error')}.")
        lines.append(f"The commonest class was {kind['type']}, with {kind['count']:,}.")
    incidents = (each for each in report["markers"] if each["kind"] == "incident")
    lines += [f"An incident was marked at {each['ts'][11:16]} UTC: {each['label']}." for each in incidents]
    headline = f"Of {counted(totals['requests'], 'request')} in 24 hours, **{totals['error_rate']:.1f}% failed**."
    return f"{headline}\n\n{_bullets(lines)}"


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _code(text: str) -> str:
    return f"`{one_line(text, 80).replace('`', '')}`"
