"""The scenario that would ask an agent again what a past turn asked."""

from hashlib import sha256

from sqlalchemy import select

from pilothouse.access.platform import Platform
from pilothouse.agents.configuration import without_repeats
from pilothouse.agents.schemas import CAPABILITY_FUNCTIONS
from pilothouse.agents.slugs import slug_of
from pilothouse.evaluations.capture.turns import PastTurn
from pilothouse.runs.answers import plain_answer
from pilothouse.runs.errors import DECLINED
from pilothouse.runs.models import InputRequest, Run
from pilothouse.scoring.scenarios import Expectations, Scenario, Stub, Turn
from pilothouse.traces.feature import Traces

MOST_TURNS = 100
LARGEST_HISTORY = 200_000
LARGEST_STUBS = 500_000
_BY_PEOPLE = ("feedback", "note")


def draft_of(traces: Traces, tenant_id: str, turn: PastTurn) -> tuple[Scenario, list[str]]:
    """With warnings of what it leaves out."""
    warnings: list[str] = []
    if any(said.has_files for said in [*turn.history, turn.question]):
        warnings.append("A scenario holds only text, so the images and files are left out.")
    scores = traces.store.scores(tenant_id, [turn.trace_id]) if turn.summary and turn.trace_id else []
    scenario = Scenario(
        key=_key(turn),
        prompt=turn.question.content,
        expectations=Expectations(tools=without_repeats([call.name for call in turn.calls])),
        notes=next((score.comment for score in reversed(scores) if score.comment and score.name in _BY_PEOPLE), None),
        history=_history(turn, warnings),
        stubs=_stubs(turn, warnings),
        metadata={"from_trace": turn.trace_id} if turn.trace_id else {},
    )
    if turn.run:
        _script_the_person(traces.platform, turn.run, scenario, warnings)
    return scenario, warnings


def _key(turn: PastTurn) -> str:
    words = slug_of(turn.question.content[:200], "scenario").split("-")[:5]
    return f"{'_'.join(words)[:40]}_{sha256(turn.identity.encode()).hexdigest()[:6]}"


def _history(turn: PastTurn, warnings: list[str]) -> list[Turn]:
    spoken = [said for said in turn.history if said.content.strip()]
    kept: list[Turn] = []
    size = 0
    for said in reversed(spoken[-MOST_TURNS:]):
        if (size := size + len(said.content.encode())) > LARGEST_HISTORY:
            break
        kept.append(Turn(role="user" if said.role == "user" else "assistant", content=said.content))
    if len(kept) < len(spoken):
        warnings.append(f"The conversation is long, so only its last {len(kept)} messages are kept.")
    return kept[::-1]


def _stubs(turn: PastTurn, warnings: list[str]) -> list[Stub]:
    stubs: dict[str, Stub] = {}
    left_out: list[str] = []
    size = 0
    for call in turn.calls:
        # The scenario's own answers and approvals stand in for a person.
        if call.name in CAPABILITY_FUNCTIONS["ask"] or DECLINED in f"{call.error}{call.result}":
            continue
        arguments = call.arguments if isinstance(call.arguments, dict) else {}
        stub = Stub(tool=call.name, arguments=arguments, result=None if call.error else call.result, error=call.error)
        stub.fallback = bool(call.error)
        grown = size + len(stub.model_dump_json().encode())
        if (call.result is None and call.error is None and turn.summary) or grown > LARGEST_STUBS:
            left_out.append(call.name)
        else:
            # Of calls that are alike, the last: one that failed and was tried again has its result.
            stubs[stub.model_dump_json(include={"tool", "arguments"})], size = stub, grown
    if left_out:
        names = ", ".join(without_repeats(left_out))
        warnings.append(f"There is no stub for some calls of {names}, as the result was not recorded or is too large.")
    return list(stubs.values())


def _script_the_person(platform: Platform, run: Run, scenario: Scenario, warnings: list[str]) -> None:
    with platform.database.read(run.tenant_id) as session:
        settled = select(InputRequest).where(InputRequest.run_id == run.id)
        requests = session.scalars(settled.order_by(InputRequest.created_at)).all()
        answers = [plain_answer(platform, request) for request in requests]
    stubbed = {stub.tool for stub in scenario.stubs}
    for request, answer in zip(requests, answers, strict=True):
        if request.kind == "confirm" and request.status in ("answered", "declined"):
            scenario.approvals[request.tool_name] = request.status == "answered" and scenario.approvals.get(
                request.tool_name, True
            )
        elif request.tool_name in stubbed:
            continue  # A stub asks nothing.
        elif isinstance(answer, str):
            scenario.answers.append(answer)
        else:
            warnings.append(f"The scenario has no answer to the agent's question: {request.prompt[:200]}")
