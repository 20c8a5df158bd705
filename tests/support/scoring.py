"""Scoring one replay in a line, a scripted judge, and a report with something of everything."""

import asyncio
import json

from pilothouse.scoring.candidates import candidate_of
from pilothouse.scoring.criteria import checked
from pilothouse.scoring.judge import Judge, JudgeReply
from pilothouse.scoring.results import Replay, Result
from pilothouse.scoring.scenarios import Scenario
from pilothouse.scoring.scorer import score_replay
from pilothouse.scoring.summary import build_report

GOOD = "Your loan is renewed, and the book is now due at the end of the month."
MODEL = candidate_of("gpt-4o-mini", "openai")


def score(answer=GOOD, *, expect=None, scenario=None, criteria=None, judge=None, scorer=score_replay, **replay):
    asked = Scenario(**{"key": "renew", "prompt": "Renew my loan.", "expectations": expect or {}} | (scenario or {}))
    return asyncio.run(scorer(asked, MODEL, Replay(answer=answer, **replay), criteria=checked(criteria), judge=judge))


def result(key, status="passed", label="a", **fields):
    fault = {"failed": "missing_content", "errored": "run_error"}.get(status)
    return Result(
        scenario_key=key, label=label, provider="openai", model=label, status=status, **{"fault": fault} | fields
    )


class ScriptedJudge(Judge):
    """Gives its replies in turn, and then the last one again. An exception is raised."""

    def __init__(self, *replies):
        super().__init__("gpt-4o", self._reply)
        self.replies, self.asked = replies, []

    async def _reply(self, instructions, prompt):
        reply = self.replies[min(len(self.asked), len(self.replies) - 1)]
        self.asked.append((instructions, prompt))
        if isinstance(reply, Exception):
            raise reply
        text = reply if isinstance(reply, str) else json.dumps(reply)
        return JudgeReply(text=text, input_tokens=100, output_tokens=10, cost=0.0005, trace_id=f"t{len(self.asked)}")


def sample_report(said=""):
    """`said` is added to all that a model, a tool or a user wrote."""
    renew = {"name": "renew_loan", "arguments": {"title": f"Middlemarch{said}"}}
    fines = {"name": "get_fines", "arguments": {"member": 7}}
    fine = f"You owe nothing at present, and all of your loans are in good standing.{said}"
    good = {"score": 0.9, "reason": f"It does what was asked.{said}"}
    advice = {
        "recommendation": f"Add a tool that reserves rooms.{said}",
        "suggested_tool": {"name": f"book_room{said}", "description": f"Reserves a study room.{said}"},
        "instruction_change": f"When you cannot do something, name the desk that can.{said}",
    }
    cases = [
        ("renew", "Loans", "Renew my copy of Middlemarch.", {"tools": ["renew_loan"], "contains": ["due"]}, [
            ({"answer": GOOD + said, "tool_calls": [renew]}, [good]),
            ({"answer": f"Done. It is now due on 2027-03-01, so enjoy the book.{said}"}, [{"score": 0.3}]),
        ]),
        ("fines", "Loans", "What do I owe?", {"tools": ["get_fines"]}, [
            ({"answer": fine, "tool_calls": [fines]}, [good]),
            ({"answer": fine, "tool_calls": [fines | {"error": True, "detail": f"No such member.{said}"}]}, [good]),
        ]),
        ("room", "Visits", "Book me a study room for Friday.", {}, [
            ({"answer": f"I don't have a way to book rooms. Ask at the desk.{said}"}, [{"score": 0.2}, advice]),
            ({"error": f"OpenAI is limiting the rate of requests (429).{said}"}, []),
        ]),
        ("hours", "Visits", "When do you close?", {}, [
            ({"answer": f"We close at eight on weekdays, else at five.{said}"}, [good]),
            ({"answer": f"We close at eight on weekdays, else at five.{said}"}, [f"Looks fine to me.{said}"]),
        ]),
    ]  # fmt: skip
    candidates = [candidate_of(name + said, "openai") for name in ("claude-haiku-4-5", "gpt-4o-mini")]
    scenarios, results = [], []
    for key, group, prompt, expect, replays in cases:
        scenarios.append(Scenario(key=key + said, group=group + said, prompt=prompt + said, expectations=expect))
        for candidate, (fields, replies) in zip(candidates, replays, strict=True):
            spent = {"duration_ms": 700 + 130 * len(results), "input_tokens": 840, "output_tokens": 52, "cost": 0.0012}
            replay = Replay(tools_available=["renew_loan", "get_fines"], **spent, **fields)
            scoring = score_replay(
                scenarios[-1], candidate, replay, criteria=checked([]), judge=ScriptedJudge(*replies)
            )
            results.append(asyncio.run(scoring).model_copy(update={"cost_source": "estimated"}))
    terms = {"criteria": checked([]), "judge": "gpt-4o", "metadata": {"suite": f"Library desk{said}", "agent": "Desk"}}
    return build_report(results, candidates=candidates, scenarios=scenarios, **terms)
