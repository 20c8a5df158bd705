from typing import Annotated

from fastapi import APIRouter, Query

from pilothouse.access.authentication import CallerDep
from pilothouse.evaluations.feature import EvaluationsDep
from pilothouse.evaluations.live.figures import live_scores
from pilothouse.evaluations.live.rules import change_rule, create_rule, delete_rule, list_rules
from pilothouse.evaluations.live.schemas import (
    LiveScores,
    LiveScoresQuery,
    NewRuleBody,
    RuleChangesBody,
    RuleList,
    RuleReply,
)

router = APIRouter(prefix="/api/live_scoring/rules", tags=["Live scoring"])


@router.get("")
def list_live_rules(evaluations: EvaluationsDep, caller: CallerDep, agent_id: str | None = None) -> RuleList:
    return RuleList(rules=list_rules(evaluations, caller, agent_id))


@router.post("", status_code=201)
def create_live_rule(body: NewRuleBody, evaluations: EvaluationsDep, caller: CallerDep) -> RuleReply:
    return RuleReply(rule=create_rule(evaluations, caller, body.rule))


@router.patch("/{rule_id}")
def change_live_rule(rule_id: str, body: RuleChangesBody, evaluations: EvaluationsDep, caller: CallerDep) -> RuleReply:
    return RuleReply(rule=change_rule(evaluations, caller, rule_id, body.rule))


@router.delete("/{rule_id}", status_code=204)
def delete_live_rule(rule_id: str, evaluations: EvaluationsDep, caller: CallerDep) -> None:
    """The scores that it gave stay on their traces."""
    delete_rule(evaluations, caller, rule_id)


@router.get("/{rule_id}/scores")
def read_live_scores(
    rule_id: str, query: Annotated[LiveScoresQuery, Query()], evaluations: EvaluationsDep, caller: CallerDep
) -> LiveScores:
    return live_scores(evaluations, caller, rule_id, query)
