"""A rule's daily cap. The most that a call can cost is set aside before it is sent, so calls under way count."""

import asyncio
import math
import time
from datetime import date
from typing import NamedTuple

from pilothouse.access.execution import require_execution_enabled
from pilothouse.access.platform import Platform
from pilothouse.core.database import now
from pilothouse.core.errors import Invalid
from pilothouse.evaluations.judge_calls import JudgeCalls
from pilothouse.evaluations.live.models import NANO, LiveRule, LiveSpend
from pilothouse.llm.failures import ModelFailure
from pilothouse.llm.prices import Rates
from pilothouse.runs.feature import Runs
from pilothouse.scoring.judge import JudgeReply
from pilothouse.traces.price_list import price_book

LONGEST_REPLY = 2000
CAP_REACHED = "The daily cap has no room for another call of the judge."
# What a provider wraps a message in. Beyond that, no token is shorter than a byte.
_FRAMING_TOKENS = 100
# The provider may have done the work, and did not say what it cost.
_MAY_BE_BILLED = ("timeout", "stream_broken", "bad_reply")


def judge_rates(platform: Platform, tenant_id: str, name: str, input_tokens: int) -> Rates:
    provider, _, model = name.partition("/")
    rates = price_book(platform.database, tenant_id).quote(model, provider, time.time(), input_tokens).rates
    if rates is None:
        message = f"{model} has no price, so a daily cap cannot hold. Set one under Settings → Prices."
        raise Invalid(message, code="unpriced_judge")
    return rates


class _Hold(NamedTuple):
    day: date
    amount: int
    rates: Rates


class _NoPaidRetry:
    """One hold pays for one try."""

    def text(self, piece: str) -> None:
        pass

    def retrying(self, failure: ModelFailure, seconds: float) -> None:
        if failure.code in _MAY_BE_BILLED:
            raise failure


class Budget:
    """For one round, on the runs loop."""

    def __init__(self, runs: Runs, rule: LiveRule, judge: str) -> None:
        self._runs, self._platform, self._rule, self._judge = runs, runs.platform, rule, judge
        self._turn = asyncio.Condition()
        self._under_way = 0

    async def ask(self, trace_id: str, instructions: str, prompt: str) -> JudgeReply:
        hold = await self._wait_for_room(len(f"{instructions}{prompt}".encode()) + _FRAMING_TOKENS)
        attributes = {"eval.live_rule_id": self._rule.id, "eval.scored_trace_id": trace_id}
        calls = JudgeCalls(self._runs, self._rule.tenant_id, self._judge, attributes, LONGEST_REPLY)
        cost = hold.amount
        try:
            reply = await calls.ask(instructions, prompt, _NoPaidRetry())
            if reply.input_tokens or reply.output_tokens:
                by_rates = hold.rates.cost(reply.input_tokens, reply.output_tokens, 0, 0)
                cost = round((by_rates if reply.cost is None else reply.cost) * NANO)
            return reply
        except ModelFailure as failure:
            cost = hold.amount if failure.code in _MAY_BE_BILLED else 0
            raise
        finally:
            async with self._turn:
                self._under_way -= 1
                self._turn.notify_all()
                await self._runs.in_worker(self._settle, hold, cost)

    async def _wait_for_room(self, input_tokens: int) -> _Hold:
        """A call costs far less than its hold, so one that does not fit waits for those under way."""
        async with self._turn:
            while not (hold := await self._runs.in_worker(self._hold, input_tokens, not self._under_way)):
                if not self._under_way:
                    raise ModelFailure(CAP_REACHED, "daily_cap")
                await self._turn.wait()
            self._under_way += 1
            return hold

    def _hold(self, input_tokens: int, last_try: bool) -> _Hold | None:
        platform, tenant_id, day = self._platform, self._rule.tenant_id, now().date()
        require_execution_enabled(platform.settings)
        platform.policy.check_quota(tenant_id, "execution")
        rates = judge_rates(platform, tenant_id, self._judge, input_tokens)
        most = max(rates.cost(input_tokens, LONGEST_REPLY, 0, written) for written in (0, input_tokens))
        amount = math.ceil(most * NANO)
        with platform.database.write(tenant_id) as session:
            rule = session.get(LiveRule, self._rule.id, with_for_update=True)
            if rule is None or rule.paused:
                return None
            spend = session.get(LiveSpend, (rule.id, day))
            if spend is None:
                session.add(spend := LiveSpend(rule_id=rule.id, day=day, spent=0, held=0, calls=0, refused=0))
            if spend.spent + spend.held + amount > rule.daily_cap * NANO:
                if last_try:
                    spend.refused, spend.refused_under = spend.refused + 1, rule.daily_cap
                return None
            spend.held += amount
        return _Hold(day, amount, rates)

    def _settle(self, hold: _Hold, cost: int) -> None:
        with self._platform.database.write(self._rule.tenant_id) as session:
            if session.get(LiveRule, self._rule.id, with_for_update=True):
                spend = session.get_one(LiveSpend, (self._rule.id, hold.day))
                spend.spent, spend.held, spend.calls = spend.spent + cost, spend.held - hold.amount, spend.calls + 1
        self._platform.policy.record_usage(self._rule.tenant_id, "execution", 1)
