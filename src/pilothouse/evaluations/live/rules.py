"""Making, changing and listing the rules that score live traces."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.execution import require_execution
from pilothouse.access.platform import Platform
from pilothouse.access.scrubber import scrubbed
from pilothouse.agents.models import Agent
from pilothouse.agents.records import find_agent, locked_agents
from pilothouse.core.database import now
from pilothouse.core.errors import Invalid, NotFound
from pilothouse.core.text import storable
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.judging import judge_model
from pilothouse.evaluations.live.budget import judge_rates
from pilothouse.evaluations.live.models import NANO, LivePick, LiveRule, LiveSpend
from pilothouse.evaluations.live.picking import CATCH_UP_JOB
from pilothouse.evaluations.live.schemas import DaySpend, NewRule, RuleChanges, RuleRow
from pilothouse.evaluations.records import evaluated_agents, require_reading
from pilothouse.scoring.criteria import checked
from pilothouse.scoring.scenarios import Criterion

MOST_RULES = 100


def list_rules(evaluations: Evaluations, caller: Caller, agent_id: str | None = None) -> list[RuleRow]:
    require_reading(caller)
    wanted = select(LiveRule).order_by(LiveRule.created_at)
    with evaluations.platform.database.read(caller.tenant_id) as session:
        rules = session.scalars(wanted.filter_by(agent_id=storable(agent_id)) if agent_id else wanted).all()
        return _rows(session, rules)


def create_rule(evaluations: Evaluations, caller: Caller, new: NewRule) -> RuleRow:
    platform = evaluations.platform
    caller.require("edit_evaluations", scope="evals:write")
    with platform.database.read(caller.tenant_id) as session:
        agent = find_agent(session, new.agent_id)
    scrubber = platform.vault.scrubber(caller.tenant_id)
    criteria = _usable(new.criteria)
    rule = LiveRule(
        **new.model_dump(include={"agent_id", "sample_rate", "daily_cap", "quiet_seconds"}),
        name=scrubber.scrub(new.name),
        criteria=scrubbed([each.model_dump(mode="json") for each in criteria], scrubber),
        judge=_judge_for(platform, caller, agent, criteria, scrubbed(new.judge_model, scrubber)),
        since=now() - timedelta(hours=new.look_back_hours),
    )
    with locked_agents(platform.database, caller.tenant_id) as session:
        if (session.scalar(select(func.count(LiveRule.id))) or 0) >= MOST_RULES:
            raise Invalid(f"There may be {MOST_RULES} rules for live scoring. Delete one first.")
        _require_free_name(session, find_agent(session, agent.id).id, rule.name)
        session.add(rule)
        session.flush()
        if new.look_back_hours:
            platform.jobs.enqueue(session, CATCH_UP_JOB, rule_id=rule.id)
        platform.events.publish(caller.tenant_id, "live_scoring", rule.id, session=session)
        return _rows(session, [rule])[0]


def change_rule(evaluations: Evaluations, caller: Caller, rule_id: str, changes: RuleChanges) -> RuleRow:
    platform = evaluations.platform
    caller.require("edit_evaluations", scope="evals:write")
    with platform.database.read(caller.tenant_id) as session:
        before = find_rule(session, rule_id)
        agent = find_agent(session, before.agent_id)
    scrubber = platform.vault.scrubber(caller.tenant_id)
    fields = changes.model_dump(exclude_none=True, exclude={"criteria", "judge_model"})
    if changes.model_fields_set - {"name"} and changes != RuleChanges(paused=True):  # Anyone who edits may stop it.
        criteria = criteria_of(before) if changes.criteria is None else _usable(changes.criteria)
        typed = changes.judge_model if "judge_model" in changes.model_fields_set else before.judge
        fields["criteria"] = [each.model_dump(mode="json") for each in criteria]
        fields |= {"judge": _judge_for(platform, caller, agent, criteria, typed), "problem": None}
    with locked_agents(platform.database, caller.tenant_id) as session:
        rule, fields = find_rule(session, rule_id, lock=True), scrubbed(fields, scrubber)
        if fields.get("name", rule.name) != rule.name:
            _require_free_name(session, rule.agent_id, fields["name"])
        if any(fields.get(name, getattr(rule, name)) != getattr(rule, name) for name in ("paused", "sample_rate")):
            rule.since = now()
        for name, value in fields.items():
            setattr(rule, name, value)
        if rule.paused:
            session.execute(delete(LivePick).filter_by(rule_id=rule.id, status="waiting"))
            rule.round_at = None
        platform.events.publish(caller.tenant_id, "live_scoring", rule.id, session=session)
        return _rows(session, [rule])[0]


def delete_rule(evaluations: Evaluations, caller: Caller, rule_id: str) -> None:
    """The scores that it gave stay on their traces."""
    caller.require("edit_evaluations", scope="evals:write")
    with evaluations.platform.database.write(caller.tenant_id) as session:
        session.delete(find_rule(session, rule_id, lock=True))
        evaluations.platform.events.publish(caller.tenant_id, "live_scoring", rule_id, "deleted", session=session)


def find_rule(session: Session, rule_id: str, *, lock: bool = False) -> LiveRule:
    if (rule := session.get(LiveRule, storable(rule_id), with_for_update=lock or None)) is None:
        raise NotFound("There is no such rule.")
    return rule


def criteria_of(rule: LiveRule) -> list[Criterion]:
    return [Criterion.model_validate(each) for each in rule.criteria]


def _usable(given: list[Criterion]) -> list[Criterion]:
    criteria = checked(given)
    for criterion in criteria:
        if criterion.type.startswith("trace_"):
            raise Invalid(f"{criterion.type} scores many traces at once. Use it in a sampling evaluation.")
        if criterion.key == "feedback":
            raise Invalid("The score named feedback is a person's thumb. Give the criterion another key.")
    return criteria


def _judge_for(
    platform: Platform, caller: Caller, agent: Agent, criteria: list[Criterion], typed: str | None
) -> str | None:
    if not any(criterion.type == "llm_judge" for criterion in criteria):
        return None
    require_execution(platform.settings, caller, agent, "evals:write")
    name = judge_model(platform, caller.tenant_id, typed)
    judge_rates(platform, caller.tenant_id, name, 0)
    return name


def _require_free_name(session: Session, agent_id: str, name: str) -> None:
    if session.scalar(select(LiveRule.id).filter_by(agent_id=agent_id, name=name)):
        raise Invalid(f"This agent has a rule named {name} already. Choose another name.")


def _rows(session: Session, rules: Sequence[LiveRule]) -> list[RuleRow]:
    ids, agents = [rule.id for rule in rules], evaluated_agents(session, {rule.agent_id for rule in rules})
    today = select(LiveSpend).where(LiveSpend.rule_id.in_(ids), LiveSpend.day == now().date())
    spends = {spend.rule_id: spend for spend in session.scalars(today)}
    picks = select(LivePick.rule_id, func.count()).where(LivePick.rule_id.in_(ids), LivePick.status == "waiting")
    waiting = dict(session.execute(picks.group_by(LivePick.rule_id)).all())
    return [
        RuleRow.model_validate(
            {name: getattr(rule, name, None) for name in RuleRow.model_fields}
            | {"agent": agents[rule.agent_id], "judge_model": rule.judge}
            | {"today": _day_of(rule, spends.get(rule.id)), "waiting": waiting.get(rule.id, 0)}
        )
        for rule in rules
        if rule.agent_id in agents
    ]


def _day_of(rule: LiveRule, spend: LiveSpend | None) -> DaySpend:
    if spend is None:
        return DaySpend()
    day = DaySpend(spent=spend.spent / NANO, held=spend.held / NANO, calls=spend.calls, refused=spend.refused)
    day.capped = rule.judge is not None and rule.daily_cap <= (spend.refused_under or 0)
    return day
