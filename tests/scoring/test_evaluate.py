import asyncio
import contextvars
import json
import threading
import time
from collections import Counter
from types import SimpleNamespace

import pytest

import pilothouse
from pilothouse import ScoringError, evaluate
from pilothouse.scoring.judge import Judge, JudgeReply
from pilothouse.scoring.pacing import Pace

GOOD, BAD = "Your order has shipped, and it arrives on Friday.", "Let me tell you about the weather in Lisbon today."
ONE = [{"key": "where", "prompt": "Where is it?", "contains": ["shipped"]}]


def many(count):
    return [{"key": f"s{number}", "prompt": str(number), "contains": ["shipped"]} for number in range(count)]


def statuses(report):
    return [result.status for result in report.results]


class Throttled(Exception):
    status_code = 429
    response = SimpleNamespace(headers={"retry-after": "0.01"})


class Agent:
    async def __call__(self, prompt):
        return SimpleNamespace(output=GOOD)


@pytest.mark.parametrize(
    "target", [lambda prompt: GOOD, lambda *, messages: {"output": GOOD}, lambda model, prompt: GOOD, Agent()]
)
def test_any_callable_is_a_target(target):
    assert evaluate(target, ONE).passed


@pytest.mark.parametrize(
    ("target", "error"),
    [
        (lambda prompt: 1 / 0, "ZeroDivisionError"),
        (lambda prompt: exit(0), "SystemExit"),
        (lambda prompt: 7, "gave a int"),
        (lambda prompt: {"answer": GOOD}, "output: Field required"),
        (lambda prompt: {"output": GOOD, "tool_calls": [{}]}, "name"),
    ],
)
def test_a_broken_target_is_an_error_and_no_pass(target, error):
    report = evaluate(target, ONE)
    assert (statuses(report), report.passed) == (["errored"], False)
    assert error in report.results[0].error


def test_each_trial_on_each_model_is_a_call_of_its_own():
    calls = []
    report = evaluate(lambda prompt, model: calls.append(model) or GOOD, ONE, models="a, ollama/b", trials=5)
    assert Counter(calls) == {"a": 5, "b": 5}
    assert [(result.label, result.trial) for result in report.results[4:6]] == [("a", 5), ("ollama/b", 1)]


def test_a_conversation_is_scored_on_its_last_answer_and_all_its_calls():
    def target(prompt, messages):
        call = {"function": {"name": f"tool_{len(messages)}", "arguments": "{}"}}
        return {"output": f"{GOOD} {[turn['content'][:4] for turn in messages]}", "tool_calls": [call], "cost": 0.25}

    scenario = {"prompt": "one", "history": [{"user": "zero"}], "follow_ups": ["two"], "tools": ["tool_2"]}
    [result] = evaluate(target, [scenario]).results
    assert result.answer.endswith("['zero', 'one', 'Your', 'two']")
    assert ([call.name for call in result.tool_calls], result.cost, result.status) == (
        ["tool_2", "tool_4"],
        0.5,
        "passed",
    )


def test_sync_targets_run_at_once_and_see_the_callers_context():
    together, user = threading.Barrier(12), contextvars.ContextVar("user")
    user.set("shipped")
    assert evaluate(lambda _: f"{together.wait(20)} {user.get()} {BAD}", many(24), concurrency=12).passed


def test_one_loop_serves_every_call_and_a_running_one_needs_the_async_form():
    loops = set()

    async def target(prompt):
        loops.add(asyncio.get_running_loop())
        return GOOD

    async def inside():
        with pytest.raises(ScoringError, match="aevaluate"):
            evaluate(target, ONE)
        return await pilothouse.aevaluate(lambda _: GOOD, ONE)

    evaluate(target, ONE), evaluate(target, ONE)
    assert len(loops) == 1
    assert asyncio.run(inside()).passed


def test_a_throttled_turn_is_sent_again_with_fewer_at_once():
    active = refused = 0

    async def target(prompt):
        nonlocal active, refused
        if active >= 4:
            refused += 1
            raise Throttled
        active += 1
        await asyncio.sleep(0.002)
        active -= 1
        return GOOD

    assert evaluate(target, many(40)).passed
    assert 0 < refused < 40


def test_a_provider_that_always_refuses_is_given_up_on():
    calls = []

    async def target(prompt):
        calls.append(prompt)
        raise Throttled

    assert statuses(evaluate(target, many(30), concurrency=1)) == ["errored"] * 30
    assert len(calls) == 6 + 29


def test_the_pace_halves_once_for_a_burst_waits_and_grows_back():
    async def story():
        pace, began = Pace(8), time.monotonic()
        async with pace, pace:
            pace.throttled(0.03), pace.throttled(0.01)
        waiting = asyncio.create_task(pace.__aenter__())
        await asyncio.sleep(0)
        waiting.cancel()
        async with pace:
            assert (pace.limit, time.monotonic() - began >= 0.029) == (4, True)
        for _ in range(40):
            async with pace:
                pass
        assert pace.limit == 8

    asyncio.run(story())


def test_a_replay_that_hangs_errors_and_holds_up_nothing():
    over = threading.Event()
    report = evaluate(lambda prompt: over.wait(60) if prompt == "0" else GOOD, many(2), replay_timeout=0.5)
    over.set()
    assert statuses(report) == ["errored", "passed"]
    assert "within 0.5 seconds" in report.results[0].error


def test_a_run_that_is_capped_or_out_of_time_does_not_pass():
    capped = evaluate(lambda _: {"output": GOOD, "cost": 1}, many(5), concurrency=1, max_cost=2)
    with pytest.raises(AssertionError, match=r"cap of \$2 after 2 of 5"):
        capped.assert_passed(min_pass_rate=0)
    assert not evaluate(lambda _: asyncio.sleep(60), ONE, timeout=0.01).passed


def test_tokens_of_a_known_model_are_priced():
    report = evaluate(lambda _: {"output": GOOD, "input_tokens": 10**6}, ONE, models=["gpt-4o-mini"])
    assert (report.results[0].cost, report.results[0].cost_source) == (pytest.approx(0.15), "estimated")


def test_a_judge_that_cannot_be_read_never_passes():
    async def ask(instructions, prompt):
        return JudgeReply(text="Looks fine to me!")

    report = evaluate(lambda _: GOOD, ONE, judge=Judge("stand-in", ask))
    assert (statuses(report), report.passed) == (["unscored"], False)


def test_one_scenario_that_always_fails_is_caught_despite_98_percent():
    async def target(prompt):
        return BAD if prompt == "7" else GOOD

    report = evaluate(target, many(50), trials=10)
    report.assert_passed(min_pass_rate=0.98)
    with pytest.raises(AssertionError) as failure:
        report.assert_passed(min_pass_rate=0.98, min_scenario_pass_rate=0.5)
    for part in ("s7 (0 of 10)", "s7 on default: missing_content, in 10 of 10 trials", BAD, "fix:"):
        assert part in str(failure.value)


def test_only_a_clear_fall_from_the_baseline_fails(tmp_path):
    def failing(count):
        return evaluate(lambda prompt: BAD if int(prompt) < count else GOOD, many(20))

    (baseline := tmp_path / "main.json").write_text(failing(0).to_json(), "utf-8-sig")
    failing(1).assert_passed(min_pass_rate=0, baseline=baseline)
    baseline.write_text(failing(0).to_json(), "utf-16")
    with pytest.raises(AssertionError, match="worse than the baseline"):
        failing(9).assert_passed(min_pass_rate=0, baseline=baseline)


@pytest.mark.parametrize(
    ("block", "passes"),
    [({}, False), ({"gated": False}, True), ({"min_pass_rate": 0.5}, True), ({"min_pass_rate": 0.51}, False)],
)
def test_a_groups_pass_block(tmp_path, block, passes):
    groups = [{"key": "sure", "scenarios": ONE}, {"key": "hard", "pass": block, "scenarios": many(2)}]
    (suite := tmp_path / "suite.json").write_text(json.dumps({"groups": groups}))
    assert evaluate(lambda prompt: BAD if prompt == "0" else GOOD, suite).passed == passes


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"keys": ["where", "were"]}, "key were"),
        ({"group": "none"}, "group none"),
        ({"trials": 0}, "trials"),
        ({"models": ["a", "b"]}, "parameter named `model`"),
        ({"criteria": [{"type": "llm_judge"}]}, "needs a judge"),
    ],
)
def test_what_cannot_be_run_is_refused_before_any_call(options, cause):
    with pytest.raises(ScoringError, match=cause):
        evaluate(lambda prompt: pytest.fail("It was called."), ONE, **options)


def test_a_report_and_its_failure_hold_no_key_of_the_environment(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", key := "made-up-0123456789abcdef")

    def refused(_):
        raise RuntimeError(f"{key} was refused")

    report = pilothouse.evaluate(refused, ["Hello"])
    with pytest.raises(AssertionError, match=r"\[REDACTED\] was refused"):
        report.assert_passed()
    assert key not in report.to_json()


def test_a_model_named_in_two_ways_runs_once():
    report = pilothouse.evaluate(lambda prompt, model: model, ["Hello"], models="gpt-4o, openai/gpt-4o, gpt-5")
    assert [result.label for result in report.results] == ["gpt-4o", "gpt-5"]
