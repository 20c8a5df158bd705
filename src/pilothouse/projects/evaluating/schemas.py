from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from pilothouse.core.text import Text
from pilothouse.evaluations.run_schemas import EvaluationRunSummary, Selection
from pilothouse.evaluations.schemas import EvaluatedAgent
from pilothouse.projects.schemas import ProjectReply


class SyncedAgent(BaseModel):
    slug: str
    tool: str
    description: str


class SyncedAgents(BaseModel):
    synced_agents: list[SyncedAgent]


class TargetChange(BaseModel):
    synced_agent: Annotated[Text, StringConstraints(strip_whitespace=True, max_length=200)] | None = Field(
        description="The slug of one of the checkout's agents. Null is the App assistant."
    )


class TargetReply(ProjectReply):
    agent: EvaluatedAgent


class ProjectRun(Selection):
    confirm: bool = Field(False, description="For the project's first boot.")


class StartedProjectRun(ProjectReply):
    run: EvaluationRunSummary


class ProjectEvaluationReply(ProjectReply):
    evaluation_id: str
