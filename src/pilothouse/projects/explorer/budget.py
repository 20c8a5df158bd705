"""What a walk may use, and why it is over."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from pilothouse.core.database import now
from pilothouse.projects.explorations.models import Exploration
from pilothouse.projects.explorations.schemas import StopReason

MOST_MINUTES, MOST_STEPS, MOST_COST = 120, 1000, 100
MOST_RESULT_CHARACTERS = 400_000

# By the code with which its run ends, when no tool has had the chance to say so.
REASON_OF_CODE: dict[str, StopReason] = {
    "time_limit": "budget_minutes",
    "turn_limit": "budget_steps",
    "cost_limit": "budget_cost",
    "context_too_long": "budget_context",
}


class Budget(BaseModel):
    # A misspelt limit would be no limit.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    minutes: float = Field(15, gt=0, le=MOST_MINUTES)
    steps: int = Field(150, ge=1, le=MOST_STEPS, description="Calls of the browser's tools, and sign-ins.")
    cost: float | None = Field(None, gt=0, le=MOST_COST, description="In US dollars.")

    def run_limits(self) -> dict[str, Any]:
        """Beyond the budget, so that the model can still sum up. They hold one that never calls a tool that it has."""
        return {
            "max_turns": 4 * self.steps + 50,
            "max_seconds": 60 * self.minutes + 120,
            "max_cost": 2 * self.cost + 1 if self.cost else MOST_COST,
        }


class NewWalk(BaseModel):
    model_config = ConfigDict(extra="forbid")

    budget: Budget | None = None


def count_usage(exploration: Exploration, cost: float | None, steps: int | None = None, characters: int = 0) -> None:
    """For a locked exploration. A walk that has a `stop_reason` is over, though its run may still be summing up."""
    began = exploration.started_at or exploration.created_at
    used: dict[str, Any] = {
        "minutes": ((exploration.finished_at or now()) - began).total_seconds() / 60,
        "steps": exploration.usage["steps"] if steps is None else steps,
        "cost": max(cost or 0, exploration.usage["cost"] or 0) or cost,
    }
    exploration.usage = used | {"minutes": round(used["minutes"], 3)}
    spent = [name for name, limit in exploration.budget.items() if limit and (used[name] or 0) >= limit]
    spent += ["context"] * (characters >= MOST_RESULT_CHARACTERS)
    if spent and exploration.status == "running":
        exploration.stop_reason = exploration.stop_reason or f"budget_{spent[0]}"
