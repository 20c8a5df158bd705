"""What a suite's text holds, for a form to show while it is typed. Nothing is stored."""

from fastapi import APIRouter

from pilothouse.access.authentication import CallerDep
from pilothouse.access.caller import Caller
from pilothouse.scoring.criteria import DEFAULT_CRITERIA
from pilothouse.scoring.scenarios import Criterion, Expectations, JudgeKind, ScoringError, Shape
from pilothouse.scoring.suites.reading import read_suite

_UNNAMED = "suite"


class SuiteText(Shape):
    scenarios_text: str
    include_production_only: bool = False


class SuitePreview(Shape):
    keys: list[str]
    groups: list[str]
    with_expectations: int
    # How many are so marked, whether or not they were included.
    production_only: int
    # What a document says of itself.
    name: str | None
    judge_kind: JudgeKind
    judge_model: str | None
    threshold: float | None
    criteria: list[Criterion] | None
    default_criteria: list[Criterion]


def preview_suite(caller: Caller, given: SuiteText) -> SuitePreview:
    caller.require("edit_evaluations", scope="evals:write")
    suite = read_suite(given.scenarios_text, name=_UNNAMED)
    if given.scenarios_text.strip() and not suite.scenarios:
        raise ScoringError("There is no scenario in this yet. Write one message a line, under any headings.")
    kept = [each for each in suite.scenarios if given.include_production_only or not each.production_only]
    return SuitePreview(
        keys=[each.key for each in kept],
        groups=list(dict.fromkeys(each.group for each in kept if each.group)),
        with_expectations=sum(each.expectations != Expectations() for each in kept),
        production_only=sum(each.production_only for each in suite.scenarios),
        name=None if suite.name == _UNNAMED else suite.name,
        judge_kind=suite.judge_kind,
        judge_model=suite.judge_model,
        threshold=suite.threshold,
        criteria=suite.criteria,
        default_criteria=list(DEFAULT_CRITERIA),
    )


router = APIRouter(prefix="/api/evaluations", tags=["Evaluations"])


@router.post("/preview")
def preview_scenarios(caller: CallerDep, body: SuiteText) -> SuitePreview:
    return preview_suite(caller, body)
