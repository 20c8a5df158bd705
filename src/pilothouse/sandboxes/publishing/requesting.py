"""Checks all that can be checked of a publish, and queues it."""

from dataclasses import asdict

from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.core.database import new_id
from pilothouse.core.engines import take_turn
from pilothouse.core.errors import Conflict, Invalid
from pilothouse.github.hosts import web_url
from pilothouse.github.writing import write_access
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.publishing.models import UNDER_WAY, PullRequest
from pilothouse.sandboxes.publishing.preview import evidence_of, paragraphs, refuse_secrets_in
from pilothouse.sandboxes.publishing.publishers import keep_publisher, require_publisher
from pilothouse.sandboxes.publishing.records import fail_if_stalled, latest_of, move
from pilothouse.sandboxes.publishing.schemas import PublishRequest
from pilothouse.sandboxes.publishing.screening import Screening
from pilothouse.sandboxes.publishing.terms import Terms

PUBLISH_JOB = "sandboxes.publish"


def publish(sandboxes: Sandboxes, caller: Caller, sandbox: Sandbox, terms: Terms, asked: PublishRequest) -> PullRequest:
    platform = sandboxes.platform
    require_publisher(caller, sandbox)
    if not (access := write_access(platform, caller, sandbox.as_repository())).is_possible:
        raise Invalid(f"{access.reason} You can download a patch.", code="cannot_write")
    digests = {file.path: file.digest for file in asked.files}
    if digests:
        screening = Screening(sandboxes, sandbox, terms)
        refuse_secrets_in(
            screening, title=asked.title, description=asked.body, branch=asked.branch, message=asked.message
        )
        screening.chosen(digests)
        screening.require_complete(digests)
    evidence = evidence_of(sandboxes, caller, sandbox, asked.code_session_id, sorted(digests)) if digests else ""
    message = paragraphs(asked.message, evidence) if asked.update else asked.message or asked.title
    attempt = new_id()
    with platform.database.write(caller.tenant_id) as session:
        take_turn(session.connection(), f"publish:{caller.tenant_id}:{terms.subject}")
        if (latest := fail_if_stalled(platform, session, terms.subject)) and latest.status in UNDER_WAY:
            raise Conflict("A publish is under way. Wait until it has ended.", code="publish_in_progress")
        if asked.operation == "create":
            pull_request = _new(sandboxes, sandbox, terms, asked, paragraphs(asked.body, evidence))
            session.add(pull_request)
        else:
            pull_request = _continued(session, sandbox, terms, asked, digests)
        pull_request.sandbox_id, pull_request.actor_id = sandbox.id, caller.actor_id
        pull_request.code_session_id = (evidence and asked.code_session_id) or pull_request.code_session_id
        pull_request.operation, pull_request.attempt = asked.operation, attempt
        pull_request.request = {"digests": digests, "message": message, "terms": asdict(terms)}
        pull_request.sealed_publisher = keep_publisher(sandboxes, caller, attempt)
        move(platform, session, pull_request, "queued", error_code=None, error_message=None)
        platform.jobs.enqueue(session, PUBLISH_JOB, pull_request_id=pull_request.id, attempt=attempt)
    return pull_request


def _new(sandboxes: Sandboxes, sandbox: Sandbox, terms: Terms, asked: PublishRequest, body: str) -> PullRequest:
    if not (base_branch := sandbox.branch or sandbox.default_branch):
        raise Invalid(f"{sandbox.repository} has no default branch to open a pull request against.")
    if asked.branch == base_branch:
        raise Invalid(f"The branch {base_branch} already exists. Choose a new name.", code="branch_exists")
    return PullRequest(
        id=new_id(),
        tenant_id=sandbox.tenant_id,
        subject=terms.subject,
        repository=sandbox.repository,
        repository_url=web_url(sandboxes.platform.settings, sandbox.repository),
        branch=asked.branch,
        base_branch=base_branch,
        title=asked.title,
        body=body,
    )


def _continued(
    session: Session, sandbox: Sandbox, terms: Terms, asked: PublishRequest, digests: dict[str, str]
) -> PullRequest:
    if not (last := latest_of(session, terms.subject, with_branch=True, lock=True)):
        raise Invalid("No branch has been published yet. Open a draft pull request first.", code="no_pull_request")
    if not asked.update:
        if last.number:
            raise Invalid(f"The branch {last.branch} already has the pull request #{last.number}.")
    elif not last.number:
        raise Invalid(f"The branch {last.branch} has no pull request. Open one first.", code="no_pull_request")
    elif last.state == "merged":
        raise Invalid(f"The pull request #{last.number} is merged. Open a new one.", code="pull_request_closed")
    elif last.base_commit != sandbox.commit and last.branch != sandbox.branch:
        raise Invalid(f"This sandbox is of another commit. Start one of the branch {last.branch} to update it.")
    elif (last.base_commit, last.files) == (sandbox.commit, digests) and last.pending_commit is None:
        raise Invalid("The pull request already holds exactly these files.", code="no_changes")
    return last
