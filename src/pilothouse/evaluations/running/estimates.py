"""What a run would cost, before it is paid for."""

import time
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from sqlalchemy import select

from pilothouse.agents.models import Agent
from pilothouse.agents.providers.credentials import configured_providers
from pilothouse.evaluations.costs import CHARACTERS_A_TOKEN
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.run_schemas import Estimate
from pilothouse.evaluations.running.planning import Planned
from pilothouse.llm.prices import PriceBook
from pilothouse.runs.models import Run
from pilothouse.scoring.formats.display import money
from pilothouse.scoring.results import Candidate
from pilothouse.traces.price_list import price_book

RECENT_RUNS = 50
# Guesses, in tokens.
ANSWER, TOOL_DEFINITION, JUDGE_INPUT, JUDGE_OUTPUT = 300, 120, 700, 80
AWAITS_BOOT = "The sandbox is not serving, so the run will boot it first, and its tools are not known yet."


class _Usage(NamedTuple):
    input: float
    output: float
    basis: str


def estimate(evaluations: Evaluations, planned: Planned, samples: int = 0) -> Estimate:
    """`samples` is how many generations a sampling run would score."""
    terms, tenant_id = planned.terms, planned.agent.tenant_id
    prices, usage = price_book(evaluations.platform.database, tenant_id), _usage_of_a_turn(evaluations, planned)
    turns = sum(1 + len(scenario.follow_ups) for scenario in planned.scenarios) * terms.trials
    costs = {each.label: _cost(prices, each.provider, each.model, usage) for each in terms.candidates} if turns else {}
    priced = [cost * turns for cost in costs.values() if cost is not None]
    warnings = [
        f"{label} has no price, so the estimate and the spending cap leave it out. Set one in Settings, under Prices."
        for label, cost in costs.items()
        if cost is None and not planned.target
    ]
    warnings += [AWAITS_BOOT] if planned.awaits_boot else []
    judge_cost = None
    if terms.judge:
        grades = sum(criterion.type == "llm_judge" for criterion in terms.criteria) or 1
        provider, _, model = terms.judge.partition("/")
        each = _cost(prices, provider, model, _Usage(JUDGE_INPUT, JUDGE_OUTPUT, ""))
        judge_cost = each and each * grades * (planned.replays or samples * max(1, len(terms.candidates)))
    if sum(priced) + (judge_cost or 0) > (terms.max_cost or 0):
        warnings.append(f"The estimate is above the spending cap of {money(terms.max_cost)}, where the run would stop.")
    return Estimate(
        scenarios=len(planned.scenarios),
        models=[candidate.label for candidate in terms.candidates],
        trials=terms.trials,
        replays=planned.replays,
        estimated_cost=sum(priced) if priced or not turns else None,
        estimated_judge_cost=judge_cost,
        basis=usage.basis if turns else "It scores answers that are already recorded, and runs no agent.",
        max_cost=terms.max_cost,
        tools=planned.tools,
        target=planned.target,
        direct=terms.direct,
        project=planned.project,
        awaits_boot=planned.awaits_boot,
        problems=[problem.message for problem in planned.problems],
        warnings=warnings + (_keyless(evaluations, planned) if turns and not (planned.target or terms.direct) else []),
    )


def _usage_of_a_turn(evaluations: Evaluations, planned: Planned) -> _Usage:
    agent = planned.agent
    recent = select(Run.input_tokens, Run.output_tokens, Run.status).where(Run.agent_id == agent.id)
    with evaluations.platform.database.read(agent.tenant_id) as session:
        rows = session.execute(recent.order_by(Run.created_at.desc()).limit(RECENT_RUNS)).all()
    if used := [row for row in rows if row.status == "complete" and row.input_tokens]:
        basis = f"From the tokens of the agent's last {len(used)} runs." if used[1:] else "From the agent's last run."
        return _Usage(fmean(row.input_tokens for row in used), fmean(row.output_tokens for row in used), basis)
    asked = [len(each.prompt) + sum(len(turn.content) for turn in each.history) for each in planned.scenarios]
    text = (len(agent.instructions or "") + fmean(asked or [0])) / CHARACTERS_A_TOKEN
    tools = len(planned.tools or agent.tools)
    basis = f"A guess from the length of the prompts, and {ANSWER} tokens for an answer."
    return _Usage((text + tools * TOOL_DEFINITION) * (2 if tools else 1), ANSWER, basis)


def _cost(prices: PriceBook, provider: str, model: str, usage: _Usage) -> float | None:
    rates = prices.quote(model, provider, time.time(), round(usage.input)).rates
    return rates.cost(round(usage.input), round(usage.output), 0, 0) if rates else None


def _keyless(evaluations: Evaluations, planned: Planned) -> list[str]:
    return [
        f"{each.label} runs on {each.provider}, which has no credentials. Add them in Settings, under Providers."
        for each in lacking_credentials(evaluations, planned.agent, planned.terms.candidates)
    ]


def lacking_credentials(evaluations: Evaluations, agent: Agent, candidates: Sequence[Candidate]) -> list[Candidate]:
    declarations, providers = evaluations.runs.declarations, configured_providers(evaluations.platform, agent.tenant_id)
    return [
        each
        for each in candidates
        if each.provider not in providers
        and not declarations.model_object(agent.declared_slug, agent.tenant_id, each.provider, each.model)
    ]
