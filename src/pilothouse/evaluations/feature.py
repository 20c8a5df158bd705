"""What a console holds of evaluations."""

from typing import TYPE_CHECKING, Annotated

from fastapi import Depends, Request

from pilothouse.evaluations.cache import FigureCache
from pilothouse.evaluations.of_projects import KnowsProjects
from pilothouse.runs.feature import Runs

if TYPE_CHECKING:
    from pilothouse.evaluations.running.runner import Runner


class Evaluations:
    """One for each process."""

    runner: "Runner"
    projects: KnowsProjects

    def __init__(self, runs: Runs) -> None:
        self.platform, self.traces, self.runs = runs.platform, runs.traces, runs
        self.figures = FigureCache(self.traces.store)


async def _evaluations_of(request: Request) -> Evaluations:
    evaluations: Evaluations = request.app.state.evaluations
    return evaluations


EvaluationsDep = Annotated[Evaluations, Depends(_evaluations_of)]
