"""A model as the judge. None of its failures is raised: each leaves the thing that it was asked for undone."""

import re
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from pilothouse.scoring import judge_prompts
from pilothouse.scoring.criteria import EXPECTATION_KEYS, question_of
from pilothouse.scoring.judge_replies import objects_in, read_grade, text_in
from pilothouse.scoring.report import Report, Verdict
from pilothouse.scoring.results import Diagnosis, Grade, JudgeAdvice, JudgeUsage, Replay, SuggestedTool
from pilothouse.scoring.scenarios import Criterion, Scenario, Shape
from pilothouse.scoring.text import one_line, printable

MOST_REFINEMENTS = 25
MOST_WRITTEN_CRITERIA = 6
REFINED = ("missing_capability", "expected_tool_not_called", "ungrounded_answer", "missing_content", "low_quality")


class JudgeReply(Shape):
    text: str
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    cost: float | None = None
    trace_id: str | None = None


class _Call(NamedTuple):
    text: str
    usage: JudgeUsage
    trace_ids: list[str]
    failure: str | None = None


class Judge:
    """One for a run, as it counts the run's refinements. `ask` takes the instructions and the prompt."""

    def __init__(self, label: str, ask: Callable[[str, str], Awaitable[JudgeReply]]) -> None:
        self.label = label
        self.refinements_left = MOST_REFINEMENTS
        # Why its latest failed call failed.
        self.failure: str | None = None
        self._ask = ask

    async def grade(
        self, criterion: Criterion, scenario: Scenario, replay: Replay
    ) -> tuple[Grade, JudgeUsage, list[str]]:
        call = await self._call(*judge_prompts.to_grade(question_of(criterion), scenario, replay))
        grade = Grade(problem=call.failure) if call.failure else read_grade(call.text, replay.answer)
        return grade, call.usage, call.trace_ids

    async def refine(
        self, diagnosis: Diagnosis, scenario: Scenario, replay: Replay, instructions: str | None
    ) -> tuple[JudgeAdvice | None, JudgeUsage, list[str]]:
        if diagnosis.fault not in REFINED or self.refinements_left <= 0:
            return None, JudgeUsage(), []
        self.refinements_left -= 1
        call = await self._call(*judge_prompts.to_refine(diagnosis, scenario, replay, instructions))
        advice = next(filter(None, map(_advice, reversed(objects_in(call.text)))), None)
        return advice, call.usage, call.trace_ids

    async def write_criteria(
        self, instructions: str, examples: Sequence[tuple[str, str]]
    ) -> tuple[list[Criterion], JudgeUsage]:
        """From the agent's instructions and recent (prompt, answer) pairs. There are none if the judge fails."""
        call = await self._call(*judge_prompts.to_write_criteria(instructions, examples))
        criteria: dict[str, Criterion] = {}
        for fields in objects_in(call.text):
            for entry in inner if isinstance(inner := fields.get("criteria"), list) else [fields]:
                key = re.sub(r"\W+", "_", (text_in(entry, "key", "name", longest=60) or "").lower()).strip("_")
                if key and key not in EXPECTATION_KEYS and (prompt := text_in(entry, "prompt", "description")):
                    criteria.setdefault(key, Criterion(key=key, type="llm_judge", config={"prompt": prompt}))
        return list(criteria.values())[:MOST_WRITTEN_CRITERIA], call.usage

    async def pick(self, report: Report) -> tuple[Verdict | None, JudgeUsage]:
        """None leaves the rules' verdict standing."""
        labels = [label for label, summary in report.models.items() if summary.results]
        if len(labels) < 2:
            return None, JudgeUsage()
        call = await self._call(*judge_prompts.to_pick(report))
        known = {label.lower(): label for label in labels} | {label: label for label in labels}
        for fields in reversed(objects_in(call.text)):
            named = text_in(fields, "winner") or ""
            if winner := known.get(named) or known.get(named.lower()):
                rationale = text_in(fields, "rationale", "reason") or ""
                return Verdict(winner=winner, rationale=rationale, judge=self.label), call.usage
        return None, call.usage

    async def _call(self, instructions: str, prompt: str) -> _Call:
        try:
            reply = await self._ask(instructions, prompt)
        except Exception as error:
            self.failure = f"The judge failed: {printable(one_line(str(error), 1000)) or type(error).__name__}"
            return _Call("", JudgeUsage(calls=1, model=self.label), [], self.failure)
        usage = JudgeUsage(calls=1, model=self.label, **reply.model_dump(exclude={"text", "trace_id"}))
        return _Call(reply.text, usage, [reply.trace_id] if reply.trace_id else [])


def _advice(fields: dict[str, object]) -> JudgeAdvice | None:
    tool = fields.get("suggested_tool")
    name = text_in(tool, "name", longest=100)
    advice = JudgeAdvice(
        recommendation=text_in(fields, "recommendation"),
        suggested_tool=SuggestedTool(name=name, description=text_in(tool, "description") or "") if name else None,
        instruction_change=text_in(fields, "instruction_change"),
    )
    return advice if advice != JudgeAdvice() else None
