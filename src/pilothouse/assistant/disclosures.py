"""What a run's passes do not show: where its checks are weak, and what is unknown of its origin."""

from collections.abc import Iterator, Sequence

from pilothouse.assistant.schemas import Disclosure
from pilothouse.evaluations.run_schemas import EvaluationRunSummary
from pilothouse.scoring.criteria import PATTERN_TYPES
from pilothouse.scoring.scenarios import Expectations, Scenario


def disclosures(run: EvaluationRunSummary, scenarios: Sequence[Scenario]) -> list[Disclosure]:
    """`scenarios` are those that the card speaks of, as they were for the run."""
    found = {"weak_check": _weak_checks(run, scenarios), "provenance": _provenance(run)}
    return [
        Disclosure.model_validate({"kind": kind, "code": code, "message": message})
        for kind, pairs in found.items()
        for code, message in pairs
    ]


def _weak_checks(run: EvaluationRunSummary, scenarios: Sequence[Scenario]) -> Iterator[tuple[str, str]]:
    terms = run.terms
    types = {criterion.type for criterion in terms.criteria}
    bare = sum(scenario.expectations == Expectations() for scenario in scenarios)
    if run.published and not types:
        yield "unknown_checks", "The report does not say what was checked."
    elif not terms.judge and "llm_judge" not in types:
        if bare == len(scenarios) and types.isdisjoint(PATTERN_TYPES):
            yield "shape_only", "Only presence, length, speed or size was checked, so a wrong answer can pass."
        yield "no_judge", "Scored by rules alone: no judge read the answers."
    if bare and not run.published:
        which = "The scenario expects" if len(scenarios) == 1 else f"{bare} of {len(scenarios)} scenarios expect"
        yield "no_expectations", f"{which}{'s' if bare == 1 < len(scenarios) else ''} no particular tool or content."
    if terms.trials == 1:
        yield "single_trial", "One trial each, so a flaky result looks like a steady one."
    if terms.stubbed_tools or any(scenario.stubs for scenario in scenarios):
        yield "stubbed_tools", "Some tools were stubbed, and did not really run."


def _provenance(run: EvaluationRunSummary) -> Iterator[tuple[str, str]]:
    version = run.agent_version
    if run.published:
        yield "published", "A report published from elsewhere. This console did not run it."
    if version is None or run.version_state == "unrecorded":
        yield "unrecorded_version", "The version of the agent was not recorded."
    elif run.version_state == "earlier":
        yield "stale_version", f"It scored v{version.number}, and the agent has changed since."
    if version and not version.revision:
        yield "no_revision", "No code revision was recorded."
    if run.status != "complete":
        yield "incomplete", f"The run is {run.status}, with {run.landed_results} of {run.expected_results} results."
    if any(run.selection.get(name) for name in ("group", "keys", "scenario_ids")):
        yield "partial", "The run covered a selection of the suite."
