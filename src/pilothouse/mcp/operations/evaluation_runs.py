"""Starts, reads and compares the runs of an evaluation."""

from pydantic import Field

from pilothouse.core.errors import Conflict
from pilothouse.evaluations import run_reading
from pilothouse.evaluations.models import UNFINISHED, EvaluationRun
from pilothouse.evaluations.records import LATEST
from pilothouse.evaluations.run_schemas import EvaluationRunQuery, Keys, Selection
from pilothouse.evaluations.running.starting import start_evaluation_run
from pilothouse.evaluations.running.watching import LONGEST_WAIT, wait_for_end
from pilothouse.evaluations.schemas import Name
from pilothouse.mcp.operations.bounding import cut_items
from pilothouse.mcp.operations.evaluation_arguments import EvaluationId, RunChoices
from pilothouse.mcp.operations.evaluation_shapes import (
    NAMED_KEYS,
    RunInFull,
    RunRow,
    ScoredResult,
    Usage,
    run_row,
)
from pilothouse.mcp.operations.operation import Answer, Arguments, Call, Operation
from pilothouse.mcp.operations.paging import Limit, page_of
from pilothouse.mcp.operations.parts import Offset
from pilothouse.scoring.report import Change, PairedTest

_CHANGES = ("fixed", "regressed", "still_failing", "added", "removed", "unscored")


class StartArguments(RunChoices):
    evaluation_id: EvaluationId
    scenario_ids: Keys = []


class Started(Answer):
    run: RunRow


def _start(call: Call, given: StartArguments) -> Started:
    selection = Selection(**given.model_dump(exclude={"evaluation_id"}))
    run = start_evaluation_run(call.evaluations, call.caller, given.evaluation_id, selection)
    return Started(run=row_of(call, run))


def row_of(call: Call, run: EvaluationRun) -> RunRow:
    return run_row(call, run_reading.get_progress(call.evaluations, call.caller, run.evaluation_id, run.id))


class OfRun(Arguments):
    evaluation_id: EvaluationId
    run_id: Name = LATEST
    wait_seconds: float = Field(0, ge=0, le=LONGEST_WAIT, description="Waits up to this long for the run to end")


async def _wait(call: Call, given: OfRun) -> None:
    if given.wait_seconds:
        await wait_for_end(call.evaluations, call.caller, given.evaluation_id, given.run_id, given.wait_seconds)


class GetArguments(OfRun):
    failed_only: bool = False
    model: Name | None = None
    scenario_key: Name | None = None
    offset: Offset = 0
    limit: Limit = 50


class Read(Answer):
    run: RunInFull
    next_offset: int | None


def _get(call: Call, given: GetArguments) -> Read:
    query = EvaluationRunQuery(**given.model_dump(exclude=set(OfRun.model_fields)))
    run = run_reading.get_run(call.evaluations, call.caller, given.evaluation_id, given.run_id, query)
    usage = Usage(
        **dict(run.costs.run),
        input_tokens=sum(model.input_tokens for model in run.models.values()),
        output_tokens=sum(model.output_tokens for model in run.models.values()),
    )
    # The others repeat the run's own fields.
    scores = {name: value for name, value in run.scores.items() if name[:1] != "_" or name == "_missing_models"}
    fixes = [
        each.model_copy(update={"scenario_keys": cut_items(each.scenario_keys, NAMED_KEYS)}) for each in run.fix_items
    ]
    own = {"scores": scores, "usage": usage, "fix_items": fixes, "results": []}
    shown = RunInFull.model_validate(dict(run) | dict(run_row(call, run)) | own)
    results = [ScoredResult.model_validate(result) for result in run.results]
    shown.results, next_offset = page_of(results, given.offset, run.matching_results, beside=shown)
    return Read(run=shown, next_offset=next_offset)


class CompareArguments(OfRun):
    base_run_id: Name | None = Field(None, description="By default the complete run before it")


class Compared(Answer):
    base: RunRow
    run: RunRow
    counts: dict[str, int] = Field(description="Of each kind, as a long list is cut")
    still_passing: int
    tests: dict[str, PairedTest] = Field(description="By model: whether the change is more than chance")
    fixed: list[Change]
    regressed: list[Change]
    still_failing: list[Change]
    added: list[Change]
    removed: list[Change]
    unscored: list[Change]


def _compare(call: Call, given: CompareArguments) -> Compared:
    found = run_reading.compare_runs(
        call.evaluations, call.caller, given.evaluation_id, given.run_id, given.base_run_id
    )
    for run in (found.run, found.base):
        # Its missing results would read as removed, and hide a regression.
        if run.status in UNFINISHED:
            raise Conflict(f"Run #{run.number} has not ended. Call again, with wait_seconds.", code="run_unfinished")
    return Compared(
        **{kind: getattr(found, kind) for kind in _CHANGES},
        counts={kind: len(getattr(found, kind)) for kind in _CHANGES},
        base=run_row(call, found.base),
        run=run_row(call, found.run),
        still_passing=found.still_passing,
        tests=found.tests,
    )


OPERATIONS = [
    Operation(
        name="evaluations_run",
        title="Run an evaluation",
        description="Starts a run of an evaluation, or of some of its scenarios. A suite goes on in the background, so "
        "call evaluation_runs_get next, with wait_seconds. A sampling evaluation has ended when this returns.",
        arguments=StartArguments,
        answer=Started,
        perform=_start,
        scopes=("evals:write",),
        read_only=False,
    ),
    Operation(
        name="evaluation_runs_get",
        title="Read an evaluation's run",
        description="One run, by default the latest: its status, scores, usage, what to fix, and a page of results. "
        "Give wait_seconds in place of polling, and failed_only for the failures. Pass a result's trace_id to "
        "traces_get to see why it failed.",
        arguments=GetArguments,
        answer=Read,
        perform=_get,
        scopes=("runs:read", "evals:write"),
        read_only=True,
        wait=_wait,
    ),
    Operation(
        name="evaluation_runs_compare",
        title="Compare two runs",
        description="Which scenarios were fixed, regressed, still fail, or were added or removed between two runs of "
        "an evaluation: by default the latest and the one before. Call it to prove a change to the agent.",
        arguments=CompareArguments,
        answer=Compared,
        perform=_compare,
        scopes=("runs:read", "evals:write"),
        read_only=True,
        wait=_wait,
    ),
]
