"""A scenario's line of the matrix."""

from collections.abc import Sequence
from typing import NamedTuple

from pilothouse.evaluations.costs import scenario_cost
from pilothouse.evaluations.run_schemas import Cell, ResultRow, ScenarioCost
from pilothouse.scoring.trials import tally


class Line(NamedTuple):
    # In the order of the models.
    cells: list[Cell | None]
    cost: ScenarioCost


def line_of(results: Sequence[ResultRow], labels: Sequence[str]) -> Line:
    by_model: dict[str, list[ResultRow]] = {}
    for result in results:
        by_model.setdefault(result.label, []).append(result)
    return Line([_cell(by_model[label]) if label in by_model else None for label in labels], scenario_cost(by_model))


def _cell(trials: Sequence[ResultRow]) -> Cell:
    calls = [call for result in trials for call in result.tool_calls]
    return Cell(
        **vars(tally(trials)),
        tools=list({call.name: None for call in calls}),
        errored_tools=list({call.name: None for call in calls if call.error}),
        overruled=any(each.overruling and each.status != each.overruling.scored_status for each in trials),
    )
