"""A run over the agent's recent generations."""

from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.models import EvaluationRun


def run_sampling(evaluations: Evaluations, run: EvaluationRun) -> None:
    raise NotImplementedError
