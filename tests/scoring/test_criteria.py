import asyncio

import pytest

from pilothouse.scoring.candidates import candidate_of
from pilothouse.scoring.criteria import DEFAULT_CRITERIA, checked, trace_score
from pilothouse.scoring.patterns import find_patterns
from pilothouse.scoring.scenarios import ScoringError
from pilothouse.scoring.scorer import score_sample
from tests.support.scoring import GOOD, ScriptedJudge, score


@pytest.mark.parametrize(
    ("label", "provider", "model"),
    [
        ("claude-haiku-4-5", "anthropic", "claude-haiku-4-5"),
        ("GPT-4o", "openai", "GPT-4o"),
        ("o3-mini", "openai", "o3-mini"),
        ("qwen3:8b", "ollama", "qwen3:8b"),
        ("gpt-oss:20b", "ollama", "gpt-oss:20b"),
        ("ollama/llama3.2", "ollama", "llama3.2"),
        ("openrouter/anthropic/claude-sonnet-4.5", "openrouter", "anthropic/claude-sonnet-4.5"),
        ("meta-llama/llama-3.3:free", "openrouter", "meta-llama/llama-3.3:free"),
        ("vllm/mistral", "vllm", "mistral"),
        ("mistral", "default", "mistral"),
    ],
)
def test_a_name_picks_its_provider(label, provider, model):
    assert candidate_of(f" {label} ", "default", ["vllm"]).model_dump() == {
        "label": label,
        "provider": provider,
        "model": model,
    }


def test_a_provider_alone_is_no_model():
    with pytest.raises(ScoringError, match="names no model"):
        candidate_of("ollama/", "openai")


def test_settings_are_filled_in_and_stay_as_they_are():
    given = [{"type": "min_length", "config": {"chars": "12"}}, {"key": "is_polite", "type": "llm_judge"}]
    criteria = checked(given)
    assert [(each.key, each.config) for each in criteria] == [
        ("min_length", {"chars": 12}),
        ("is_polite", {"prompt": "Is polite"}),
    ]
    assert checked(criteria) == criteria
    assert checked(None) == checked([]) == DEFAULT_CRITERIA


@pytest.mark.parametrize(
    ("criteria", "cause"),
    [
        ([{"type": "length"}], "no type of criterion"),
        ([{"type": "contains"}], "needs a pattern"),
        ([{"type": "contains", "pattern": "x"}], "under config"),
        ([{"type": "min_length", "config": {"char": 3}}], "no setting 'char'"),
        ([{"type": "max_latency_ms", "config": {"ms": "nan"}}], "must be a number"),
        ([{"type": "max_latency_ms", "config": {"ms": True}}], "must be a number"),
        ([{"type": "trace_latency", "config": {"window_hours": 721}}], "from 1 to 720"),
        ([{"type": "min_length"}, {"type": "min_length"}], "Two criteria"),
        ([{"type": "min_length", "key": "expected_tools"}], "is kept"),
        ([{"type": "min_length", "key": "_models"}], "is kept"),
        (["min_length"], "Write a criterion like"),
    ],
)
def test_a_bad_criterion_is_refused_with_its_cause(criteria, cause):
    with pytest.raises(ScoringError, match=cause):
        checked(criteria)


def test_each_rule_scores_by_its_own_measure():
    criteria = [
        *DEFAULT_CRITERIA,
        {"type": "contains", "config": {"pattern": "DUE"}},
        {"type": "not_contains", "config": {"pattern": r"so+n"}},
        {"type": "trace_latency"},
    ]
    scored = score("Due soon..", criteria=criteria, duration_ms=10_000, output_tokens=4000)
    assert scored.scores == {
        "response_present": 1,
        "response_length": 0.25,
        "latency": 0.5,
        "token_budget": 0.25,
        "contains": 1,
        "not_contains": 0,
    }
    assert scored.score == 0.5


def test_a_blank_answer_scores_nothing_and_is_not_sent_to_the_judge():
    judge = ScriptedJudge({"score": 1})
    scored = score(" \n", judge=judge)
    assert set(scored.scores.values()) == {0}
    assert (scored.status, scored.fault, judge.asked) == ("failed", "run_error", [])


def test_expectations_add_scores_only_where_they_apply():
    def added(expect, *calls):
        scores = score(expect=expect, tool_calls=calls, criteria=[{"type": "response_present"}]).scores
        return {key: value for key, value in scores.items() if key != "response_present"}

    assert added({}) == {}
    assert added({"contains": ["due", "fine"], "not_contains": ["sorry"]}) == {
        "expected_content": 0.5,
        "forbidden_content": 1,
    }
    assert added({"tools": ["a", "b"]}, {"name": "b"}) == {"expected_tools": 1, "tools_succeeded": 1}
    assert added({"tools": ["a"]}, {"name": "c"}) == {"expected_tools": 0}
    assert added({}, {"name": "c", "error": True}) == {"tools_succeeded": 0}


def test_a_sample_must_reach_the_mark_on_every_criterion():
    assert score(duration_ms=10_000).status == "passed"
    sample = score(duration_ms=10_000, scorer=score_sample)
    assert (sample.status, sample.fault, sample.diagnosis.evidence["weakest"]) == ("failed", "low_quality", "latency")
    assert score(f"I cannot access that. {GOOD}", scorer=score_sample).status == "passed"


def test_trace_criteria_score_the_figures_that_they_are_given():
    errors, latency = checked([{"type": "trace_error_rate"}, {"type": "trace_latency"}])
    assert trace_score(errors, traces=100, errors=5, mean_ms=1)["score"] == 1
    assert trace_score(errors, traces=100, errors=20, mean_ms=1).items() >= {"score": 0.25, "passed": 0}.items()
    assert trace_score(latency, traces=3, errors=0, mean_ms=6250).items() >= {"score": 0.8, "passed": 1}.items()
    assert trace_score(latency, traces=0, errors=0, mean_ms=None)["skipped"]


def test_a_pattern_is_plain_text_first_and_then_a_regular_expression():
    there = ["$5.00 (NET", "STRASSE", r"\bdue\s+\d+", "^second", r"(\d{1,3}\.){1}\d\d"]
    absent = ["[unclosed", r"^due", "(?P<", "(" * 400]
    matches = asyncio.run(find_patterns(there + absent, "It is $5.00 (net), due 12 May.\nSecond Straße"))
    assert (matches.found, matches.slow) == (set(there), [])


@pytest.mark.parametrize("pattern", ["((a{1000}){1000}){1000}", "(?x)(a{9 999})#\n{9999}", "(" * 40 + "a" + ")+" * 40])
def test_a_pattern_too_large_to_compile_counts_as_plain_text(pattern):
    assert score(expect={"contains": [pattern]}).metadata["slow_patterns"] == [pattern]


def test_slow_patterns_neither_hang_a_run_nor_hold_its_loop(monkeypatch):
    monkeypatch.setattr("pilothouse.scoring.patterns.LONGEST_SECONDS", 0.01)
    patterns = [f"(a|aa)+{number}?$" for number in range(30)]

    async def search():
        searches = [asyncio.create_task(find_patterns([each, "a!$"], "a" * 80 + "!")) for each in patterns]
        await asyncio.sleep(0)
        assert not any(each.done() for each in searches)
        return await asyncio.gather(*searches)

    matches = asyncio.run(search())
    assert [each.slow for each in matches] == [[pattern] for pattern in patterns]
    assert all(each.found == {"a!$"} for each in matches)
    assert asyncio.run(find_patterns(patterns[:1], "aaa")).found == {patterns[0]}


@pytest.mark.parametrize(("pattern", "answer"), [("cafe\u0301", "Caf\u00e9"), ("^caf\u00e9$", "Cafe\u0301")])
def test_a_pattern_matches_however_its_accents_are_stored(pattern, answer):
    assert score(answer, expect={"not_contains": [pattern]}).fault == "forbidden_content"
