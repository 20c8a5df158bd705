"""The title, the branch and the description that an install is offered with."""

from itertools import count

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.platform import Platform
from pilothouse.evaluations.quoting import bullets, code, codes
from pilothouse.projects.app_tools.files import TOOLS_FOLDER
from pilothouse.projects.evaluating.evaluation import count_enabled
from pilothouse.projects.installing.generated import SANDBOX_FILES, secret_names, suite_path
from pilothouse.projects.installing.schemas import Wording
from pilothouse.projects.models import Project
from pilothouse.sandboxes.bootstrap.preflight import Preflight
from pilothouse.sandboxes.publishing.models import PullRequest
from pilothouse.sandboxes.publishing.preview import paragraphs

TITLE, BRANCH = "Add the Pilothouse console", "pilothouse/install"
STORAGE = (
    "**Give it somewhere to keep its data.** Set `PILOTHOUSE_DATA_DIR` to a volume that outlasts a deploy. With "
    "several servers, set `PILOTHOUSE_DATABASE_URL` to PostgreSQL, and the same `PILOTHOUSE_SECRET_KEY` on each. "
    "It makes its own tables, and changes none of the app's."
)
PROVIDER = "**Give its agents a model.** Set a provider's key, such as `OPENAI_API_KEY`, or save one under Settings."


def suggested_wording(platform: Platform, project: Project, bootstrap: Preflight | None) -> Wording:
    with platform.database.read(project.tenant_id) as session:
        branch, contents = _free_branch(session, project), _contents(session, project, bootstrap)
    where = f" at {code(bootstrap.mount_path)}" if bootstrap and bootstrap.mount_path else ""
    steps = "\n".join(f"{number}. {step}" for number, step in enumerate(before_deploying(project, bootstrap), 1))
    opening = f"This mounts the Pilothouse console{where}, from which the team sees, tests and steers the app's agents."
    body = paragraphs(opening, "## What it adds", bullets(*contents), "## Before you deploy", steps)
    return Wording(title=TITLE, body=body, branch=branch)


def before_deploying(project: Project, bootstrap: Preflight | None) -> list[str]:
    steps = []
    if bootstrap and bootstrap.lock_advice:
        steps.append(f"**Update the lock file.** {bootstrap.lock_advice}")
    if bootstrap and bootstrap.access:
        steps.append(f"**Decide who gets in.** {bootstrap.access}")
    if project.schema_tools:
        steps.append(
            f"**Check the tools in `{TOOLS_FOLDER}`.** Whoever gets in can read those columns of every row. To narrow "
            "one, delete its first comment and give it a `scope`."
        )
    return [*steps, STORAGE, PROVIDER]


def _contents(session: Session, project: Project, bootstrap: Preflight | None) -> list[str]:
    lines = [f"The dependency and the mount: {codes(bootstrap.paths)}."] if bootstrap and bootstrap.paths else []
    if models := [choice["model"] for choice in project.schema_tools]:
        lines.append(f"Tools that only read, for {codes(models)}: `{TOOLS_FOLDER}`.")
    if scenarios := count_enabled(session, project.evaluation_id):
        lines.append(f"{scenarios} scenario{'s' * (scenarios > 1)} to test an agent with: `{suite_path(project)}`.")
    names = secret_names(session, project)
    needs = f" It names the secrets that the app needs ({codes(names)}), and holds no value." if names else ""
    return [*lines, f"How a sandbox boots the app: `{SANDBOX_FILES[0]}`.{needs}"]


def _free_branch(session: Session, project: Project) -> str:
    """A closed pull request's branch may still be there."""
    branches = select(PullRequest.branch).filter_by(repository=project.repository)
    is_there = PullRequest.head_commit.is_not(None) | (PullRequest.error_code == "branch_exists")
    taken = set(session.scalars(branches.where(is_there)))
    return next(name for number in count(1) if (name := BRANCH if number == 1 else f"{BRANCH}-{number}") not in taken)
