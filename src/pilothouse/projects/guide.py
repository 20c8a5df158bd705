"""How far a project has come on the way to an evaluated agent, and what to do next."""

from sqlalchemy import select

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.agents.providers.credentials import configured_providers
from pilothouse.evaluations.models import EvaluationRun
from pilothouse.projects.evaluating.evaluation import count_enabled
from pilothouse.projects.explorations.models import WALKING, Exploration
from pilothouse.projects.models import Project
from pilothouse.projects.records import current_sandbox, read_project
from pilothouse.projects.schemas import Guide, Milestone, NextStep
from pilothouse.sandboxes.reading import sandbox_row


def read_guide(platform: Platform, caller: Caller, project_id: str) -> Guide:
    project = read_project(platform, caller, project_id)
    with platform.database.read(project.tenant_id) as session:
        has_scenarios = count_enabled(session, project.evaluation_id) > 0
        of_runs = select(EvaluationRun.status).filter_by(evaluation_id=project.evaluation_id)
        runs = set(session.scalars(of_runs.distinct()))
        unfinished = select(Exploration).where(Exploration.status.in_([*WALKING, "review"]))
        newest = unfinished.filter_by(project_id=project.id).order_by(Exploration.created_at.desc())
        exploration = session.scalar(newest.limit(1))
    sandbox = current_sandbox(platform, project)
    status = sandbox_row(sandbox).status if sandbox else None
    has_choice = project.synced_agent or project.schema_tools or (project.app_models == [] and not project.has_console)
    milestones = {
        "boot": ("Boot", status == "ready" or project.app_models is not None),
        "choose": (
            "Choose agent" if project.has_console else "Choose data",
            has_choice or exploration or has_scenarios,
        ),
        "explore": ("Find questions", has_scenarios),
        "evaluate": ("Evaluate", "complete" in runs),
        "install": ("Install", project.has_console or project.install_branch),
    }
    steps = [Milestone(key=key, label=label, done=bool(done)) for key, (label, done) in milestones.items()]
    due = next((step.key for step in steps if not step.done), None)
    if due == "explore" and exploration:
        return Guide(steps=steps, next=_review(exploration))
    if status in ("pending", "provisioning", "failed") or (status != "ready" and due in ("boot", "choose", "explore")):
        return Guide(steps=steps, next=_boot(status))
    if due in ("explore", "evaluate") and not configured_providers(platform, project.tenant_id):
        no_model = "The explorer and the agent need a model. Add a provider's key."
        return Guide(steps=steps, next=NextStep(action="add_provider", text=no_model))
    return Guide(steps=steps, next=_after_boot(project, due, is_running=not runs.isdisjoint(("pending", "running"))))


def _boot(status: str | None) -> NextStep:
    if status in ("pending", "provisioning"):
        return NextStep(action="wait", text="The app is booting.")
    if status == "failed":
        return NextStep(action="mend", text="The boot failed. Set what the app lacks, and boot again.")
    if status:
        return NextStep(action="boot", text="The sandbox has stopped. Boot the app again to go on.")
    return NextStep(action="boot", text="Boot the app in a sandbox, on databases of its own.")


def _review(exploration: Exploration) -> NextStep:
    text = "Accept the questions that are worth testing. They become the evaluation's scenarios."
    if exploration.status in WALKING:
        text = "The explorer is walking the app. Its questions come in as it goes."
    return NextStep(action="review", text=text, exploration_id=exploration.id)


def _after_boot(project: Project, due: str | None, *, is_running: bool) -> NextStep | None:
    match due:
        case "choose" if project.has_console:
            return NextStep(action="choose_agent", text="Choose which of the app's agents to evaluate, if it has any.")
        case "choose":
            return NextStep(action="choose_data", text="Choose the models and columns that the App assistant may read.")
        case "explore":
            return NextStep(action="explore", text="Let the explorer walk the app and propose questions to test.")
        case "evaluate" if is_running:
            return NextStep(action="evaluate", text="The evaluation is running.")
        case "evaluate":
            return NextStep(action="evaluate", text="Run the scenarios against the app, to see how the agent does.")
        case "install":
            form = "a patch" if project.source == "local" else "a draft pull request"
            return NextStep(action="install", text=f"The agent is evaluated. Keep this set-up, as {form}.")
    return None
