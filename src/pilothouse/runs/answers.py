"""Where the answers to a run's requests are kept. A secret is in the vault, and so in the scrubber, until the end."""

from typing import Any

import msgspec
from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.platform import Platform
from pilothouse.runs.models import InputRequest, Run

_PREFIX = "answer:"


def keep_answer(platform: Platform, session: Session, request: InputRequest, answer: str | bool) -> None:
    if request.kind == "secret":
        platform.vault.put(session, _vault_name(request.id), str(answer))
    else:
        request.sealed_answer = platform.vault.seal(msgspec.json.encode(answer), _vault_name(request.id).encode())


def plain_answer(platform: Platform, request: InputRequest) -> Any:
    """None for a secret, and for a request that was not answered."""
    sealed = request.sealed_answer
    return sealed and msgspec.json.decode(platform.vault.unseal(sealed, _vault_name(request.id).encode()))


def read_answers(platform: Platform, run: Run) -> dict[str, Any]:
    """By the request's id, with None for one that was declined."""
    answers: dict[str, Any] = {}
    with platform.database.read(run.tenant_id) as session:
        for request in session.scalars(select(InputRequest).where(InputRequest.run_id == run.id)):
            name = _vault_name(request.id)
            if request.status == "declined":
                answers[request.id] = None
            elif request.sealed_answer:
                answers[request.id] = plain_answer(platform, request)
            elif request.status == "answered":
                answers[request.id] = platform.vault.get(session, name)
                platform.vault.mask_for_a_while(run.tenant_id, answers[request.id])
    return answers


def forget_secret_answers(platform: Platform, session: Session, run_id: str) -> None:
    secrets = select(InputRequest.id).where(InputRequest.run_id == run_id, InputRequest.kind == "secret")
    for request_id in session.scalars(secrets).all():
        platform.vault.retire(session, _vault_name(request_id))


def forget_answers_of_deleted_runs(platform: Platform, tenant_id: str) -> None:
    with platform.database.write(tenant_id) as session:
        for name in platform.vault.names(session, _PREFIX):
            if session.get(InputRequest, name.removeprefix(_PREFIX)) is None:
                platform.vault.delete(session, name)


def _vault_name(request_id: str) -> str:
    return _PREFIX + request_id
