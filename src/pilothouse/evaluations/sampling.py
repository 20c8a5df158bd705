"""A run over the agent's recent generations."""

from typing import TYPE_CHECKING

from pilothouse.evaluations.models import EvaluationRun

if TYPE_CHECKING:
    from pilothouse.evaluations.feature import Evaluations


def run_sampling(evaluations: "Evaluations", run: EvaluationRun) -> None:
    raise NotImplementedError
