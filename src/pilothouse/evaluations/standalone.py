"""`pilothouse.evaluate`: a suite against any Python callable, with no server."""

import asyncio
import atexit
import contextvars
import inspect
import os
import threading
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, TypedDict, Unpack

from pilothouse.access.environment import credentials_in
from pilothouse.access.scrubber import Scrubber, scrubbed
from pilothouse.scoring.candidates import candidate_of, distinct
from pilothouse.scoring.criteria import checked
from pilothouse.scoring.formats.overview import why_not_passed
from pilothouse.scoring.gate import MOST_NAMED, STOPPED, decide, read_report, selected, stopped, trials_of
from pilothouse.scoring.judge import Judge
from pilothouse.scoring.report import Report
from pilothouse.scoring.results import OWN_MODEL, Candidate, Result
from pilothouse.scoring.scenarios import Criterion, ScoringError, Suite
from pilothouse.scoring.suites.reading import load_suite, scenarios_from
from pilothouse.scoring.summary import build_report
from pilothouse.scoring.target_run import TargetRun

CONCURRENCY, REPLAY_TIMEOUT = 16, 300
MOST_MODELS = MOST_TRIALS = 50
MOST_AT_ONCE = 500
SHOWN_OF_AN_ANSWER = 300
LONGEST_SLEEP = 0.2

# A suite's file, a suite, or a list of prompts and objects.
SuiteSource = str | os.PathLike[str] | Suite | Sequence[str | Mapping[str, Any]]


class Options(TypedDict, total=False):
    """docs/ci.md explains each."""

    models: Sequence[str] | str
    trials: int
    judge: str | Judge | None
    criteria: Sequence[Criterion | Mapping[str, Any]] | None
    keys: Collection[str] | str
    group: str | None
    concurrency: int
    replay_timeout: float
    timeout: float | None
    max_cost: float | None
    on_result: Callable[[Result], object] | None


class Evaluated(Report):
    """A report that knows its suite's `pass` blocks."""

    _suite: Suite

    def __repr__(self) -> str:
        """Short, for pytest's sake, and because asyncio asks for it twice as a run ends."""
        passes = (f"{label} {model.passed}/{model.results}" for label, model in self.models.items())
        return f"<Evaluated {self._suite.name}: {', '.join(passes)}>"

    @property
    def passed(self) -> bool:
        return not decide(self, self._suite).shortfalls

    def assert_passed(
        self,
        *,
        min_pass_rate: float | None = None,
        min_scenario_pass_rate: float | None = None,
        baseline: Report | str | os.PathLike[str] | None = None,
    ) -> None:
        """Raises an AssertionError that says what fell short, and why."""
        __tracebackhide__ = True
        earlier = baseline if baseline is None or isinstance(baseline, Report) else read_report(os.fspath(baseline))
        rates = {"min_pass_rate": min_pass_rate, "min_scenario_pass_rate": min_scenario_pass_rate}
        if shortfalls := decide(self, self._suite, baseline=earlier, **rates).shortfalls:
            raise AssertionError("\n\n".join(["\n".join(shortfalls), *_failures(self.results)]))


def evaluate(target: Callable[..., Any], suite: SuiteSource, **options: Unpack[Options]) -> Evaluated:
    """Calls `target` for each scenario, model and trial, and scores its answers. Nothing is cached."""
    with suppress(RuntimeError):
        asyncio.get_running_loop()
        raise ScoringError("An event loop is running here. Use `await pilothouse.aevaluate(...)`.")
    work = aevaluate(target, suite, **options)
    if threading.current_thread() is threading.main_thread():
        return _runner(os.getpid()).run(_interruptible(work), context=contextvars.copy_context())
    return asyncio.run(work)


async def aevaluate(target: Callable[..., Any], suite: SuiteSource, **options: Unpack[Options]) -> Evaluated:
    """`evaluate`, on the running event loop."""
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"evaluate() has no option {min(unknown)!r}.")
    whole = suite if isinstance(suite, Suite) else await asyncio.to_thread(_suite_from, suite, options.get("group"))
    run = _planned(target, selected(whole, _names(options.get("keys", ())), options.get("group")), options)
    try:
        async with asyncio.timeout(options.get("timeout")):
            await run.run()
        cause = f"reached its cap of ${run.max_cost:g}" if run.is_capped else "was cancelled"
    except TimeoutError:
        cause = f"reached its time limit of {options.get('timeout'):g} seconds"
    results = run.results
    metadata = {"suite": whole.name}
    if len(results) < run.expected:
        metadata[STOPPED] = stopped(cause, len(results), run.expected)
    report = build_report(
        results,
        candidates=run.candidates,
        criteria=run.criteria,
        scenarios=run.suite.scenarios,
        judge=run.judge.label if run.judge else None,
        metadata=metadata,
    )
    if run.judge and len(run.candidates) > 1 and STOPPED not in metadata:
        await _let_judge_pick(run.judge, report)
    evaluated = Evaluated.model_construct(**dict(masked(report)))
    evaluated._suite = whole
    return evaluated


def cases(suite: SuiteSource, *, group: str | None = None) -> list[Any]:
    """For `pytest.mark.parametrize`: a suite of one for each scenario, named by its key."""
    import pytest

    whole = selected(_suite_from(suite, group), group=group)
    return [pytest.param(whole.model_copy(update={"scenarios": [each]}), id=each.key) for each in whole.scenarios]


def masked(report: Report) -> Report:
    """A provider's error may quote a key, and CI keeps logs and reports where many can read them."""
    scrubber = Scrubber(credentials_in(os.environ))
    if not scrubber.suspects(report.model_dump_json(exclude_none=True).encode()):
        return report
    return Report.model_validate(scrubbed(report.model_dump(mode="json"), scrubber))


@cache
def _runner(_process: int) -> asyncio.Runner:
    """One loop serves every call, as a target's HTTP client keeps connections to the loop that opened them."""
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    atexit.register(runner.close)
    return runner


async def _interruptible(work: Awaitable[Evaluated]) -> Evaluated:
    """A signal that lands on another thread, or just as the loop goes to sleep, is handled only once it wakes."""

    async def keep_waking() -> None:
        while True:
            await asyncio.sleep(LONGEST_SLEEP)

    waking = asyncio.create_task(keep_waking())
    try:
        return await work
    finally:
        waking.cancel()


def _suite_from(source: SuiteSource, group: str | None) -> Suite:
    if isinstance(source, Suite):
        return source
    if isinstance(source, str | os.PathLike):
        return load_suite(source, group=group)
    return Suite(name="suite", scenarios=scenarios_from(source))


def _planned(target: Callable[..., Any], suite: Suite, options: Options) -> TargetRun:
    trials, concurrency = options.get("trials", 1), options.get("concurrency", CONCURRENCY)
    if not callable(target):
        raise ScoringError(f"The target must be a function or another callable, and is a {type(target).__name__}.")
    if not (1 <= trials <= MOST_TRIALS and 1 <= concurrency <= MOST_AT_ONCE):
        raise ScoringError(f"`trials` runs from 1 to {MOST_TRIALS}, and `concurrency` from 1 to {MOST_AT_ONCE}.")
    criteria = checked(options.get("criteria") or suite.criteria)
    return TargetRun(
        target=target,
        suite=suite,
        candidates=_candidates(target, _names(options.get("models", ()))),
        criteria=criteria,
        judge=_judge(options.get("judge"), suite, criteria),
        trials=trials,
        concurrency=concurrency,
        replay_timeout=options.get("replay_timeout", REPLAY_TIMEOUT),
        max_cost=options.get("max_cost"),
        on_result=options.get("on_result"),
    )


def _candidates(target: Callable[..., Any], models: list[str]) -> list[Candidate]:
    if len(models) > MOST_MODELS:
        raise ScoringError(f"A run compares at most {MOST_MODELS} models.")
    if len(models) > 1 and "model" not in inspect.signature(target).parameters:
        raise ScoringError("To compare models, give the target a parameter named `model`.")
    return distinct(candidate_of(label, "openai") for label in models) or [OWN_MODEL]


def _judge(given: str | Judge | None, suite: Suite, criteria: Sequence[Criterion]) -> Judge | None:
    has_own_criteria = any(criterion.type == "llm_judge" for criterion in criteria)
    if suite.judge_kind == "judge_defined" and not has_own_criteria:
        raise ScoringError("A console keeps the criteria that a judge defines. Here, list them, or use the kind `llm`.")
    wants_one = has_own_criteria or suite.judge_kind != "rules"
    judge = given or (suite.judge_model if wants_one else None)
    if judge is None and wants_one:
        raise ScoringError(
            f"{suite.name} needs a judge. Name its model in the suite (`judge: model`), or with --judge."
        )
    if not isinstance(judge, str):
        return judge
    from pilothouse.scoring.model_judge import model_judge

    return model_judge(judge)


async def _let_judge_pick(judge: Judge, report: Report) -> None:
    verdict, usage = await judge.pick(report)
    report.verdict = verdict or report.verdict
    report.judge_usage = usage.plus(report.judge_usage)


def _names(given: Collection[str] | str) -> list[str]:
    names = (name.strip() for name in (given.split(",") if isinstance(given, str) else given))
    return list(dict.fromkeys(filter(None, names)))


def _failures(results: Sequence[Result]) -> list[str]:
    told = []
    for (key, label), trials in trials_of(results).items():
        if failed := [result for result in trials if result.status != "passed"]:
            first = failed[0]
            tally = f", in {len(failed)} of {len(trials)} trials" if len(trials) > 1 else ""
            lines = {
                "prompt": repr(first.prompt),
                "answer": first.answer and repr(first.answer[:SHOWN_OF_AN_ANSWER]),
                "why": why_not_passed(first),
                "fix": first.recommendation,
            }
            details = "".join(f"\n  {name + ':':8}{text}" for name, text in lines.items() if text)
            told.append(f"{key} on {label}: {first.fault or first.status}{tally}{details}")
    return told[:MOST_NAMED] + [f"And {len(told) - MOST_NAMED} more."] * (len(told) > MOST_NAMED)
