"""What a run would be, and what stands in its way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.agents.models import Agent
from pilothouse.agents.observed import UNKNOWN_MODEL
from pilothouse.agents.providers.credentials import configured_providers, user_in_replays
from pilothouse.core.errors import Invalid
from pilothouse.evaluations.elsewhere.targets import target_of
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.judging import judge_name
from pilothouse.evaluations.models import Evaluation, StoredScenario
from pilothouse.evaluations.of_projects import RunProject
from pilothouse.evaluations.run_schemas import Selection, ToolInReplay
from pilothouse.evaluations.running.against import checkouts_agent, its_tools
from pilothouse.evaluations.running.tools import Offered, handlings, named_in, offered_tools
from pilothouse.evaluations.terms import Terms
from pilothouse.runs.engine.replay import MEMORY_TOOLS
from pilothouse.runs.errors import RunFailure
from pilothouse.runs.sandboxed.choosing import UsedSandbox, ready_sandbox, refusal
from pilothouse.sandboxes.backend import AllowsBrowsers
from pilothouse.sandboxes.browsing.records import running_browser
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.records import load_sandbox
from pilothouse.scoring.candidates import candidate_of, distinct
from pilothouse.scoring.criteria import checked
from pilothouse.scoring.results import PASS_MARK, Candidate
from pilothouse.scoring.scenarios import Criterion, Scenario

MOST_REPLAYS = 100_000
SAMPLING_RUNS_NO_AGENT = "A sampling evaluation scores recorded answers, so it cannot run against a sandbox."
ADAPTER_TAKES_NO_SANDBOX = "The host's adapter replays this suite, so it cannot run against a sandbox."
NO_TARGET = "This agent runs elsewhere. Give it a target on its page, so that scenarios can be sent to it."


@dataclass
class Planned:
    agent: Agent
    terms: Terms
    scenarios: Sequence[Scenario]
    tools: list[ToolInReplay] = field(default_factory=list)
    # What answers in the console's place, if anything does.
    target: str | None = None
    sandbox: UsedSandbox | None = None
    # Whose sandbox that is.
    project: RunProject | None = None
    # Its tools are planned once the sandbox serves.
    awaits_boot: bool = False
    problems: list[Invalid] = field(default_factory=list)

    @property
    def replays(self) -> int:
        return len(self.scenarios) * len(self.terms.candidates) * self.terms.trials


def chosen_scenarios(session: Session, evaluation: Evaluation, selection: Selection) -> list[Scenario]:
    """One that is asked for by its key or id runs even if it is disabled."""
    own = select(StoredScenario).where(StoredScenario.evaluation_id == evaluation.id)
    rows = session.scalars(own.order_by(StoredScenario.position)).all()
    named = {*selection.keys, *selection.scenario_ids}
    if unknown := sorted(named - {row.key for row in rows} - {row.id for row in rows}):
        raise Invalid(f"This evaluation has no scenario {', '.join(unknown[:5])}.", code="empty_selection")
    return [
        Scenario.model_validate(row.document)
        for row in rows
        if (row.key in named or row.id in named if named else row.enabled) and selection.group in (None, "", row.group)
    ]


def adapter_for(evaluations: Evaluations, evaluation: Evaluation) -> Callable[..., Any] | None:
    """The host's own way to replay this evaluation. Its hook may block."""
    resolver = evaluations.platform.hooks.scenario_evaluation_adapter_resolver
    return resolver(evaluation) if resolver else None


def can_replay(evaluations: Evaluations, agent: Agent, evaluation: Evaluation) -> bool:
    """An observed agent needs a target, or the host's adapter."""
    if agent.status != "observed" or adapter_for(evaluations, evaluation):
        return True
    with evaluations.platform.database.read(agent.tenant_id) as session:
        return target_of(evaluations, session, agent) is not None


def plan_run(
    evaluations: Evaluations,
    agent: Agent,
    evaluation: Evaluation,
    scenarios: Sequence[Scenario],
    selection: Selection,
    *,
    boots: bool = False,
    user: object | None = None,
) -> Planned:
    """`evaluation` need not be saved yet. With `boots`, the sandbox may be booting, or still to be made."""
    planned = Planned(agent, _terms(evaluations, agent, evaluation, selection, user), scenarios)
    try:
        planned.terms.judge = judge_name(evaluations.platform, agent.tenant_id, evaluation)
    except Invalid as problem:
        planned.problems.append(problem)
    if evaluation.kind == "sampling":
        planned.problems += [refusal(SAMPLING_RUNS_NO_AGENT)] if selection.sandbox_id else []
        return planned
    if not scenarios:
        message = "No scenario is selected. Enable one, or choose another group."
        planned.problems.append(Invalid(message, code="empty_selection"))
    if planned.replays > MOST_REPLAYS:
        message = f"That is {planned.replays:,} replays, and a run takes {MOST_REPLAYS:,}. Use fewer models or trials."
        planned.problems.append(Invalid(message))
    try:
        if boots and adapter_for(evaluations, evaluation):
            raise refusal(ADAPTER_TAKES_NO_SANDBOX)
        if boots and not _is_serving(evaluations, planned, selection.sandbox_id):
            planned.awaits_boot = True
        elif sandbox_id := selection.sandbox_id or _own_sandbox_id(evaluations, planned):
            plan_against(evaluations, evaluation, planned, sandbox_id)
        elif selection.browser:
            raise refusal("browser: Only a sandbox has a browser for replays. Choose a sandbox, or a project.")
        else:
            _plan_here(evaluations, evaluation, planned)
    except RunFailure as failure:
        planned.problems.append(Invalid(failure.message, code=failure.code))
    except Invalid as problem:
        planned.problems.append(problem)
    return planned


def _plan_here(evaluations: Evaluations, evaluation: Evaluation, planned: Planned) -> None:
    agent = planned.agent
    if adapter_for(evaluations, evaluation):
        planned.target = "the host's adapter"
    elif agent.status == "observed":
        _plan_target(evaluations, planned)
    elif agent.declared_as == "callable":
        planned.target = f"the function behind {agent.name}"
    else:
        _plan_tools(planned, offered_tools(evaluations.runs, agent))


def takes_a_browser(planned: Planned) -> bool:
    """Only our own loop drives one."""
    terms = planned.terms
    return bool(terms.browser) and not terms.direct and planned.agent.declared_as in (None, "configuration")


def _is_serving(evaluations: Evaluations, planned: Planned, sandbox_id: str | None) -> bool:
    if not sandbox_id:
        return False
    sandbox = load_sandbox(evaluations.platform, planned.agent.tenant_id, sandbox_id)
    _note_sandbox(evaluations, planned, sandbox)
    return sandbox.is_ready


def _own_sandbox_id(evaluations: Evaluations, planned: Planned) -> str | None:
    """A project's agent has no tools but in its sandbox."""
    if (project := evaluations.projects.of_agent(planned.agent)) is None:
        return None
    if not _is_serving(evaluations, planned, project.sandbox_id):
        planned.project = project
        raise refusal(f"The sandbox of {project.name} is not serving. Run this from that project, which boots it.")
    return project.sandbox_id


def _note_sandbox(evaluations: Evaluations, planned: Planned, sandbox: Sandbox) -> None:
    terms, planned.sandbox = planned.terms, UsedSandbox.of(sandbox)
    planned.project = project = evaluations.projects.of_sandbox(sandbox)
    if project:
        terms.start_url, terms.replays_at_once = project.start_url, project.replays_at_once
    if terms.browser and not isinstance(evaluations.runs.sandboxes.backend_of(sandbox), AllowsBrowsers):
        terms.browser = None
    if terms.browser and not (project or running_browser(evaluations.platform, sandbox.tenant_id, sandbox.id)):
        raise refusal("browser: This sandbox has no browser running. Start one on its page, and then the run.")


def plan_against(evaluations: Evaluations, evaluation: Evaluation, planned: Planned, sandbox_id: str) -> None:
    agent, terms = planned.agent, planned.terms
    if adapter_for(evaluations, evaluation):
        raise refusal(ADAPTER_TAKES_NO_SANDBOX)
    sandbox = ready_sandbox(evaluations.platform, agent.tenant_id, sandbox_id)
    _note_sandbox(evaluations, planned, sandbox)
    if found := checkouts_agent(evaluations.runs, agent, sandbox.id, terms.candidates):
        own = Candidate(label=found.model, provider=found.provider, model=found.model)
        terms.candidates = distinct([own if each.model == UNKNOWN_MODEL else each for each in terms.candidates])
        terms.direct = True
        if found.tools is not None:
            _plan_tools(planned, its_tools(found, sandbox.id))
    elif agent.status == "observed" or agent.declared_as == "callable":
        raise refusal(
            f"The checkout has no agent with the slug {agent.slug}, and {agent.name} brings its own tools, so it "
            "cannot be given the sandbox's. Declare the agent in the checkout, with add_agent."
        )
    else:
        _plan_tools(planned, offered_tools(evaluations.runs, agent, sandbox.id, browser=terms.browser is not False))


def _terms(
    evaluations: Evaluations, agent: Agent, evaluation: Evaluation, selection: Selection, user: object | None
) -> Terms:
    labels = selection.models or evaluation.compare_models
    platform = evaluations.platform
    providers = configured_providers(platform, agent.tenant_id, user_in_replays(platform, user)) if labels else []
    own = Candidate(label=agent.model, provider=agent.provider, model=agent.model)
    candidates = [own if label == own.label else candidate_of(label, agent.provider, providers) for label in labels]
    criteria = list(map(Criterion.model_validate, evaluation.criteria))
    return Terms(
        candidates=distinct(candidates) or ([] if evaluation.kind == "sampling" else [own]),
        criteria=checked(criteria) if criteria or evaluation.judge_kind != "judge_defined" else [],
        threshold=PASS_MARK if evaluation.threshold is None else evaluation.threshold,
        judge_kind=evaluation.judge_kind,
        trials=1 if evaluation.kind == "sampling" else selection.trials or evaluation.trials,
        live_tools=evaluation.live_tools if selection.live_tools is None else selection.live_tools,
        stubbed_tools=evaluation.stubbed_tools if selection.stubbed_tools is None else selection.stubbed_tools,
        max_cost=selection.max_cost or evaluation.max_cost or evaluations.platform.settings.evaluation_max_cost,
        concurrency=selection.concurrency,
        browser=selection.browser,
    )


def _plan_target(evaluations: Evaluations, planned: Planned) -> None:
    with evaluations.platform.database.read(planned.agent.tenant_id) as session:
        target = target_of(evaluations, session, planned.agent)
    if target:
        planned.target = target.description
    else:
        planned.problems.append(Invalid(NO_TARGET, code="no_target"))


def _plan_tools(planned: Planned, offered: Sequence[Offered]) -> None:
    terms = planned.terms
    planned.tools = handlings(offered, planned.scenarios, terms)
    stubbed = [tool.name for tool in planned.tools if tool.handling == "stubbed"]
    terms.live_tools = named_in(terms.live_tools, offered)
    terms.stubbed_tools = list(dict.fromkeys([*terms.stubbed_tools, *stubbed]))
    terms.harmless_tools = [tool.name for tool in offered if tool.harmless and tool.name not in MEMORY_TOOLS]
    terms.tools = [tool.name for tool in offered]
    if blocked := [tool.name for tool in planned.tools if tool.handling == "blocked"]:
        message = (
            f"A replay could change something through {', '.join(blocked)}. Stub each one (stubbed_tools, or a "
            "scenario's stubs), list it in live_tools to let it really run, or declare it read_only."
        )
        planned.problems.append(Invalid(message, code="side_effects"))
