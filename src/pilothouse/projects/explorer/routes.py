from fastapi import APIRouter

from pilothouse.access.authentication import CallerDep
from pilothouse.projects.explorations.reading import exploration_row
from pilothouse.projects.explorations.schemas import ExplorationReply
from pilothouse.projects.explorer import sign_in
from pilothouse.projects.explorer.budget import Budget, NewWalk
from pilothouse.projects.explorer.sign_in_schemas import Account, SignInOutcome, SignInReply
from pilothouse.projects.explorer.starting import start_walk
from pilothouse.projects.feature import ProjectsDep
from pilothouse.projects.records import read_project

router = APIRouter(prefix="/api/projects/{project_id}", tags=["Projects"])


@router.post("/explorations", status_code=201)
def explore_app(
    project_id: str, projects: ProjectsDep, caller: CallerDep, new: NewWalk | None = None
) -> ExplorationReply:
    """Starts the explorer. It answers once the sandbox has a browser, and the walk goes on from there."""
    exploration = start_walk(projects, caller, project_id, (new and new.budget) or Budget())
    return ExplorationReply(exploration=exploration_row(projects.platform, exploration))


@router.get("/sign_in")
def get_sign_in(project_id: str, projects: ProjectsDep, caller: CallerDep) -> SignInReply:
    """Never the password, nor what a browser's sign-in holds."""
    return sign_in.sign_in_of(projects.platform, read_project(projects.platform, caller, project_id))


@router.put("/sign_in")
def set_sign_in(project_id: str, account: Account, projects: ProjectsDep, caller: CallerDep) -> SignInReply:
    return sign_in.set_account(projects, caller, project_id, account)


@router.post("/sign_in/check")
def check_sign_in(project_id: str, projects: ProjectsDep, caller: CallerDep) -> SignInOutcome:
    """Signs the project's browser in with the account, and starts the browser if none runs."""
    return sign_in.check_account(projects, caller, project_id)


@router.post("/sign_in/save_browser")
def save_browser_sign_in(project_id: str, projects: ProjectsDep, caller: CallerDep) -> SignInReply:
    """Keeps the running browser's cookies and localStorage for the app, for the project's later browsers."""
    return sign_in.save_browser(projects, caller, project_id)


@router.delete("/sign_in")
def remove_sign_in(project_id: str, projects: ProjectsDep, caller: CallerDep) -> SignInReply:
    """Both the account and the browser's sign-in."""
    return sign_in.remove_sign_in(projects, caller, project_id)
