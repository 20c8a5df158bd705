"""What results cost. The judge's spend is kept apart from the agent's."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

from pilothouse.evaluations.run_schemas import ResultRow, RunCosts, ScenarioCost
from pilothouse.llm.prices import PriceBook, Rates
from pilothouse.scoring.results import CostBasis, CostRate, JudgeUsage, Result
from pilothouse.scoring.scenarios import Shape
from pilothouse.scoring.statistics import total
from pilothouse.traces.store.interface import Summary

CHARACTERS_A_TOKEN = 4
# A provider and a model.
Model = tuple[str | None, str | None]


class Spend(Shape):
    """A run's whole cost, in a form that follows later changes of price without its results being read."""

    settled: float | None
    settled_is_estimate: bool
    # Each a model with its input and output tokens, and with what they were estimated at when the run was made.
    tokens: list[tuple[Model, int, int, float | None]]
    prices_then: dict[str, Rates] = {}


class Pricing:
    """Prices one run's results, at the rates in force when it ran and the user's own as they are now."""

    def __init__(
        self,
        book: PriceBook,
        at: float,
        prices_then: Mapping[str, Rates],
        judge: str | None = None,
        *,
        published: bool = False,
    ) -> None:
        """`prices_then` are the user's own as the run began."""
        self._book, self._at, self._judge, self._published = book, at, judge, published
        self._prices_then, self._book_then = prices_then, PriceBook(prices_then)
        self._rates: dict[Model, CostRate | None] = {}
        self._settled: float | None = None
        self._settled_is_estimate = False
        self._tokens: dict[tuple[Model, bool], list[tuple[int, int, float | None]]] = defaultdict(list)

    def price(self, result: ResultRow, body: Mapping[str, Any], traces: Mapping[str, Summary]) -> None:
        """`body` and `traces` matter only to a result that `lacks_usage`, and to a published one."""
        self._price_replay(result, body, traces.get(result.trace_id or ""))
        judged = [traces[id] for id in judge_trace_ids(body) if id in traces]
        result.judge_usage, result.judge_estimated = self.judge_usage(result.judge_usage, judged)

    def judge_usage(self, usage: JudgeUsage | None, traces: Sequence[Summary] = ()) -> tuple[JudgeUsage | None, bool]:
        """With its cost, and whether that is an estimate. Only a publisher reports one: our own meter estimates."""
        has_tokens = usage and (usage.input_tokens or usage.output_tokens)
        if usage and usage.cost is not None and (self._published or not has_tokens):
            self._settle(usage.cost, estimate=not self._published)
            return usage, not self._published
        calls: list[tuple[Model, int, int]]
        stored = usage.cost if usage else None
        if usage and has_tokens:
            provider, _, model = (usage.model or self._judge or "").partition("/")
            calls = [((provider, model) if model else (None, provider), usage.input_tokens, usage.output_tokens)]
        elif traces:
            # The output count holds the thinking tokens already.
            calls = [((each.provider, each.model), each.usage.input or 0, each.usage.output or 0) for each in traces]
            usage = JudgeUsage(
                calls=sum(each.llm_calls for each in traces),
                input_tokens=sum(call[1] for call in calls),
                output_tokens=sum(call[2] for call in calls),
                model=traces[0].model,
            )
        else:
            return usage, False
        cost = total(self.estimate(*call, stored) for call in calls)
        return usage.model_copy(update={"cost": cost}), cost is not None

    def estimate(self, model: Model, input_tokens: int, output_tokens: int, stored: float | None) -> float | None:
        """A stored estimate saw each call and its cached tokens, so it stands until the model's price changes."""
        self._tokens[model, stored is None].append((input_tokens, output_tokens, stored))
        if stored is not None and self._book.own(model[1]) == self._book_then.own(model[1]):
            return stored
        rate = self._rate(model)
        return (input_tokens * rate.input + output_tokens * rate.output) / 1e6 if rate else None

    def spend(self) -> Spend:
        """Of all that this has priced."""
        tokens = [
            (model, sum(use[0] for use in uses), sum(use[1] for use in uses), total(use[2] for use in uses))
            for (model, _), uses in self._tokens.items()
        ]
        return Spend(
            settled=self._settled,
            settled_is_estimate=self._settled_is_estimate,
            tokens=tokens,
            prices_then=dict(self._prices_then),
        )

    def _price_replay(self, result: ResultRow, body: Mapping[str, Any], trace: Summary | None) -> None:
        model = (result.provider, result.model)
        result.cost_source = result.cost_source or ("reported" if self._published else "estimated")
        if result.cost is not None and result.cost_source == "reported":
            result.reported_cost, result.cost_rate = result.cost, None
            return self._settle(result.cost, estimate=False)
        stored = result.cost if result.cost_source == "estimated" else None
        if not (result.input_tokens or result.output_tokens):
            if stored:
                return self._settle(stored, estimate=True)
            stored = None
        tokens = _tokens_of(result, body, trace)
        if tokens == (0, 0):
            result.cost, result.cost_source, result.cost_rate = 0.0, "no_usage", None
            return self._settle(0.0, estimate=False)
        result.cost = self.estimate(model, *tokens, stored)
        sent_rate = result.cost_rate if result.cost == stored else None
        result.cost_rate = sent_rate or self._rate(model)
        result.cost_source = "unpriced" if result.cost is None else "estimated"
        return None

    def _settle(self, cost: float, *, estimate: bool) -> None:
        self._settled = (self._settled or 0.0) + cost
        self._settled_is_estimate |= estimate

    def _rate(self, model: Model) -> CostRate | None:
        if model not in self._rates:
            # A result's tokens add up several calls, so they say nothing of a tier for long inputs.
            source, rates = self._book.quote(model[1], model[0], self._at, input=0)
            self._rates[model] = rates and CostRate(input=rates.input, output=rates.output, source=source)
        return self._rates[model]


def note_cost_source(result: Result) -> None:
    """From what its replay said of its cost."""
    is_estimate = result.metadata.pop("cost_estimated", False)
    if result.cost is not None:
        result.cost_source = "estimated" if is_estimate else "reported"


def lacks_usage(result: ResultRow) -> bool:
    return result.input_tokens is None and result.output_tokens is None and not result.cost


def judge_trace_ids(body: Mapping[str, Any]) -> list[str]:
    ids = body.get("metadata", {}).get("judge_trace_ids")
    return [id for id in ids if isinstance(id, str)] if isinstance(ids, list) else []


def cost_now(spend: Spend, book: PriceBook, at: float) -> tuple[float | None, bool]:
    """And whether a part of it is estimated."""
    pricing = Pricing(book, at, spend.prices_then)
    estimate = total(pricing.estimate(*tokens) for tokens in spend.tokens)
    return total([spend.settled, estimate]), spend.settled_is_estimate or estimate is not None


def scenario_cost(by_model: Mapping[str, Sequence[ResultRow]]) -> ScenarioCost:
    results = [result for trials in by_model.values() for result in trials]
    models = {label: total([result.cost for result in trials]) for label, trials in by_model.items()}
    cost = total(models.values())
    judge_cost = total([result.judge_usage.cost for result in results if result.judge_usage])
    estimated = any(result.cost_source == "estimated" or result.judge_estimated for result in results)
    return ScenarioCost(
        cost=cost, judge_cost=judge_cost, total=total([cost, judge_cost]), estimated=estimated, models=models
    )


def run_costs(results: Sequence[ResultRow], own_judge: tuple[JudgeUsage | None, bool]) -> RunCosts:
    """`own_judge` is the judge's work for the run as a whole, and whether its cost is an estimate."""
    judged = [(each.judge_usage, each.judge_estimated) for each in results] + [own_judge]
    priced = [(usage.cost, estimated) for usage, estimated in judged if usage and usage.cost is not None]
    sources = {each.cost_source for each in results} | {"estimated" if guess else "reported" for _, guess in priced}
    basis: CostBasis | None = "reported" if "reported" in sources else None
    if "estimated" in sources:
        basis = "mixed" if basis else "estimated"
    agent_cost, judge_cost = total([each.cost for each in results]), total([cost for cost, _ in priced])
    return RunCosts(
        agent_cost=agent_cost, judge_cost=judge_cost, total=total([agent_cost, judge_cost]), cost_basis=basis
    )


def _tokens_of(result: ResultRow, body: Mapping[str, Any], trace: Summary | None) -> tuple[int, int]:
    """Its own, else its trace's, else as few as its text can have had."""
    if result.input_tokens is not None or result.output_tokens is not None:
        return result.input_tokens or 0, result.output_tokens or 0
    if trace and (trace.usage.input or trace.usage.output):
        return trace.usage.input or 0, trace.usage.output or 0
    if result.status == "errored" and not body.get("answer"):
        return 0, 0
    prompt, answer = (ceil(len(body.get(name) or "") / CHARACTERS_A_TOKEN) for name in ("prompt", "answer"))
    return prompt, answer
