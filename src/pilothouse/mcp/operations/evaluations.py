"""Lists, reads and creates evaluations, and adds to their scenarios."""

from typing import Annotated, Any

from pydantic import Field

from pilothouse.evaluations import reading
from pilothouse.evaluations.authoring import create_runnable, merge_runnable
from pilothouse.evaluations.capture.saving import save_as_scenario
from pilothouse.evaluations.capture.schemas import Capture, Destination, Source
from pilothouse.evaluations.run_schemas import ModelNames, Trials
from pilothouse.evaluations.scenario_editing import page_of_scenarios
from pilothouse.evaluations.schemas import (
    Criteria,
    EvaluationDetail,
    EvaluationQuery,
    JudgeModel,
    Name,
    NewEvaluation,
    SampleSize,
    ScenarioMerge,
    Threshold,
)
from pilothouse.mcp.operations import evaluation_runs
from pilothouse.mcp.operations.evaluation_arguments import (
    AgentName,
    EvaluationId,
    Expected,
    GivenScenarios,
    LiveTools,
    StubbedTools,
    agent_id_of,
)
from pilothouse.mcp.operations.evaluation_shapes import (
    EvaluationBrief,
    EvaluationSettings,
    RunRow,
    evaluation_url,
    run_row,
)
from pilothouse.mcp.operations.operation import Answer, Arguments, Call, Operation
from pilothouse.mcp.operations.paging import Limit, page_of
from pilothouse.mcp.operations.parts import Offset
from pilothouse.scoring.scenarios import LARGEST_TEXT, JudgeKind, Scenario

LISTED_RUNS = 10
_ALWAYS_SHOWN = {"key", "prompt", "group", "notes", "expectations"}

Scenarios = Annotated[
    list[dict[str, Any]], Field(description="Each has key, prompt, group, notes, expectations, and what else it uses")
]


class ListArguments(Arguments):
    agent: AgentName | None = None
    name: Name | None = Field(None, description="Exactly")
    archived: bool = Field(False, description="Include the archived ones")
    offset: Offset = 0
    limit: Limit = 50


class Listed(Answer):
    evaluations: list[EvaluationBrief]
    total: int
    next_offset: int | None


def _list(call: Call, given: ListArguments) -> Listed:
    agent_id = agent_id_of(call, given.agent) if given.agent else None
    query = EvaluationQuery(**given.model_dump(exclude={"agent"}), agent_id=agent_id)
    found = reading.list_evaluations(call.evaluations, call.caller, query)
    rows, next_offset = page_of([*map(EvaluationBrief.model_validate, found.evaluations)], given.offset, found.total)
    return Listed(evaluations=rows, total=found.total, next_offset=next_offset)


class GetArguments(Arguments):
    evaluation_id: EvaluationId
    offset: Offset = 0
    limit: Limit = 50


class EvaluationInFull(EvaluationSettings):
    runs: list[RunRow]
    scenarios: Scenarios


class Read(Answer):
    evaluation: EvaluationInFull
    next_offset: int | None


def _get(call: Call, given: GetArguments) -> Read:
    found = reading.get_evaluation(call.evaluations, call.caller, given.evaluation_id, LISTED_RUNS)
    rows = page_of_scenarios(call.evaluations, call.caller, found.id, given.offset, given.limit)
    runs = [run_row(call, run) for run in found.runs]
    evaluation = EvaluationInFull(**dict(settings_of(call, found)), runs=runs, scenarios=[])
    scenarios = [_as_used(row) for row in rows]
    evaluation.scenarios, next_offset = page_of(scenarios, given.offset, found.scenario_count, beside=evaluation)
    return Read(evaluation=evaluation, next_offset=next_offset)


class CreateArguments(GivenScenarios):
    agent: AgentName
    name: Name
    judge_kind: JudgeKind | None = Field(None, description="By default `rules`, which has no judge to read notes")
    judge_model: JudgeModel = None
    criteria: Criteria = Field(
        [],
        description="In place of the defaults. `config` is {chars} for min_length, {ms} for max_latency_ms, "
        "{output_tokens} for token_budget, {pattern} for contains and not_contains, and {prompt} for llm_judge",
    )
    threshold: Threshold | None = None
    compare_models: ModelNames = []
    trials: Trials | None = None
    sample_size: SampleSize | None = None
    stubbed_tools: StubbedTools = None
    live_tools: LiveTools = None


class Created(Answer):
    evaluation: EvaluationSettings


def _create(call: Call, given: CreateArguments) -> Created:
    call.caller.require_scope("evals:write")
    fields = given.model_dump(exclude={"agent"}, exclude_none=True)
    new = NewEvaluation(**fields, agent_id=agent_id_of(call, given.agent))
    created = create_runnable(call.evaluations, call.caller, new)
    return Created(evaluation=settings_of(call, reading.get_evaluation(call.evaluations, call.caller, created.id, 0)))


class MergeArguments(GivenScenarios):
    evaluation_id: EvaluationId
    key_prefix: Name | None = Field(None, description="Goes before the keys that are generated")


class MergedKeys(Answer):
    added: list[str]
    updated: list[str]
    unchanged: list[str]
    scenario_count: int


def _merge(call: Call, given: MergeArguments) -> MergedKeys:
    merge = ScenarioMerge(**given.model_dump(exclude={"evaluation_id"}, exclude_none=True))
    return MergedKeys.model_validate(merge_runnable(call.evaluations, call.caller, given.evaluation_id, merge))


class SaveArguments(Arguments):
    trace_id: Name
    evaluation_id: Name | None = Field(None, description="By default the agent's most recently changed suite")
    evaluation_name: Name | None = Field(None, description="In place of evaluation_id. It is made if it is missing")
    agent: AgentName | None = None
    key: Name | None = None
    group: Name | None = None
    prompt: str | None = Field(None, max_length=LARGEST_TEXT)
    notes: str | None = Field(None, max_length=LARGEST_TEXT, description="The rubric for a good answer")
    expectations: Expected | None = Field(None, description="By default, the tools that the trace called")
    without_stubs: list[int] = Field([], max_length=1000, description="Places of stubs to leave out, from 0")


class Saved(Answer):
    evaluation: Destination
    scenario: dict[str, Any]
    replaced: bool


def _save_trace(call: Call, given: SaveArguments) -> Saved:
    call.caller.require_scope("evals:write")
    agent_id = agent_id_of(call, given.agent) if given.agent else None
    capture = Capture(**given.model_dump(exclude={"trace_id", "agent"}, exclude_none=True), agent_id=agent_id)
    saved = save_as_scenario(call.evaluations, call.caller, Source(trace_id=given.trace_id), capture)
    return Saved(evaluation=saved.evaluation, scenario=_as_used(saved.scenario), replaced=saved.replaced)


def settings_of(call: Call, evaluation: EvaluationDetail) -> EvaluationSettings:
    return EvaluationSettings(**dict(evaluation), url=evaluation_url(call, evaluation.id))


def _as_used(scenario: Scenario) -> dict[str, Any]:
    """Without the parts that are empty."""
    usual = scenario.model_dump(mode="json", include=_ALWAYS_SHOWN)
    return usual | scenario.model_dump(mode="json", exclude=_ALWAYS_SHOWN, exclude_defaults=True)


OPERATIONS = [
    Operation(
        name="evaluations_list",
        title="List evaluations",
        description="Lists evaluations, newest first, each with its latest run's status and score. Start here to find "
        "an evaluation_id.",
        arguments=ListArguments,
        answer=Listed,
        perform=_list,
        scopes=("runs:read", "evals:write"),
        read_only=True,
    ),
    Operation(
        name="evaluations_get",
        title="Read an evaluation",
        description="One evaluation: its criteria, a page of its scenarios and its 10 latest runs. For what failed, "
        "call evaluation_runs_get.",
        arguments=GetArguments,
        answer=Read,
        perform=_get,
        scopes=("runs:read", "evals:write"),
        read_only=True,
    ),
    Operation(
        name="evaluations_create",
        title="Create an evaluation",
        description="Creates an evaluation of an agent: a suite if you give scenarios, or else one that scores its "
        "recorded answers. It runs nothing, so call evaluations_run next.",
        arguments=CreateArguments,
        answer=Created,
        perform=_create,
        scopes=("evals:write",),
        read_only=False,
    ),
    Operation(
        name="scenarios_merge",
        title="Add or update scenarios",
        description="Adds scenarios to an evaluation, up to 2 MiB in a call, and leaves all others alone. A known key "
        "is replaced whole, so send every field that it should keep. One with no key is always added.",
        arguments=MergeArguments,
        answer=MergedKeys,
        perform=_merge,
        scopes=("evals:write",),
        read_only=False,
    ),
    Operation(
        name="scenarios_save_trace",
        title="Save a trace as a scenario",
        description="Makes a scenario of a trace: its prompt, earlier turns, and its tools' results as stubs. Call it "
        "on a bad answer, with notes or expectations that say what a good one is, and then call evaluations_run.",
        arguments=SaveArguments,
        answer=Saved,
        perform=_save_trace,
        scopes=("evals:write",),
        read_only=False,
    ),
    *evaluation_runs.OPERATIONS,
]
