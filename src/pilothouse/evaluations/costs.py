"""What results cost. The judge's spend is kept apart from the agent's."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

from pilothouse.evaluations.run_schemas import ResultRow, RunCosts, ScenarioCost
from pilothouse.evaluations.traced import counts_of
from pilothouse.llm.prices import PriceBook, Rates
from pilothouse.scoring.results import CostBasis, CostRate, JudgeUsage, ModelUsage, Result, total_usage, usage_by_model
from pilothouse.scoring.scenarios import Shape
from pilothouse.scoring.statistics import total
from pilothouse.traces.store.interface import Summary

CHARACTERS_A_TOKEN = 4


class Spend(Shape):
    """A run's whole cost, in a form that follows later changes of price without its results being read."""

    settled: float | None
    settled_is_estimate: bool
    # At the costs that were estimated when the run was made.
    usage: tuple[ModelUsage, ...]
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
        self._rates: dict[tuple[str | None, str | None], tuple[Rates | None, CostRate | None]] = {}
        self._settled: float | None = None
        self._settled_is_estimate = False
        self._estimated: list[ModelUsage] = []

    def price(self, result: ResultRow, body: Mapping[str, Any], traces: Mapping[str, Summary]) -> None:
        """`body` and `traces` matter only to a result that `lacks_usage`, and to a published one."""
        self._price_replay(result, body, traces.get(result.trace_id or ""))
        judged = [traces[id] for id in judge_trace_ids(body) if id in traces]
        result.judge_usage, result.judge_estimated = self.judge_usage(result.judge_usage, judged)

    def judge_usage(self, usage: JudgeUsage | None, traces: Sequence[Summary] = ()) -> tuple[JudgeUsage | None, bool]:
        """With its cost, and whether that is an estimate. Only a publisher reports one: our own meter estimates."""
        if usage and usage.cost is not None and self._published:
            self._settle(usage.cost, estimate=False)
            return usage, False
        if usage and (usage.has_tokens or usage.cost is not None):
            provider, _, model = (usage.model or self._judge or "").partition("/")
            named = {"provider": provider, "model": model} if model else {"model": provider}
            parts = [ModelUsage(**vars(usage) | named)]
        else:
            parts = [_usage_in(trace, trace.provider, trace.model) for trace in traces]
            usage = total_usage(JudgeUsage(**vars(part)) for part in parts) or usage
        if not (usage and parts):
            return usage, False
        cost = total(map(self.estimate, parts))
        return usage.model_copy(update={"cost": cost}), cost is not None

    def estimate(self, used: ModelUsage) -> float | None:
        """A stored estimate saw the size and the time of each call, so it stands until the model's price changes."""
        if used.cost is not None and not used.has_tokens:
            self._settle(used.cost, estimate=True)
            return used.cost
        self._estimated.append(used)
        if used.cost is not None and self._book.own(used.model) == self._book_then.own(used.model):
            return used.cost
        if (rates := self._rates_of(used.provider, used.model)[0]) is None:
            return None
        as_one_call = rates.cost(used.input_tokens, used.output_tokens, used.cached_tokens, used.cache_write_tokens)
        return as_one_call + (used.calls - 1) * rates.per_call

    def spend(self) -> Spend:
        """Of all that this has priced."""
        return Spend(
            settled=self._settled,
            settled_is_estimate=self._settled_is_estimate,
            usage=usage_by_model(self._estimated),
            prices_then=dict(self._prices_then),
        )

    def _price_replay(self, result: ResultRow, body: Mapping[str, Any], trace: Summary | None) -> None:
        source = result.cost_source or ("reported" if self._published else "estimated")
        if result.cost is not None and source == "reported":
            result.cost_source, result.reported_cost, result.cost_rate = source, result.cost, None
            return self._settle(result.cost, estimate=False)
        stored = result.cost if source == "estimated" else None
        if not (parts := result.usage or usage_by_model([_usage_of(result, stored, body, trace)])):
            result.cost, result.cost_source, result.cost_rate = 0.0, "no_usage", None
            return self._settle(0.0, estimate=False)
        result.cost = total(map(self.estimate, parts))
        result.cost_source = "unpriced" if result.cost is None else "estimated"
        if not (result.cost_rate and result.cost == total([stored])):
            result.cost_rate = self._rates_of(result.provider, result.model)[1]
        return None

    def _settle(self, cost: float, *, estimate: bool) -> None:
        self._settled = (self._settled or 0.0) + cost
        self._settled_is_estimate |= estimate

    def _rates_of(self, provider: str | None, model: str | None) -> tuple[Rates | None, CostRate | None]:
        """With the part of them that a result shows."""
        if (provider, model) not in self._rates:
            # A result's tokens add up several calls, so they say nothing of a tier for long inputs.
            source, rates = self._book.quote(model, provider, self._at, input=0)
            shown = rates and CostRate(input=rates.input, output=rates.output, source=source)
            self._rates[provider, model] = rates, shown
        return self._rates[provider, model]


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
    estimate = total(map(Pricing(book, at, spend.prices_then).estimate, spend.usage))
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


def _usage_of(result: ResultRow, stored: float | None, body: Mapping[str, Any], trace: Summary | None) -> ModelUsage:
    """For a result that lists none: its own tokens, else its trace's, else as few as its text can have had."""
    used = ModelUsage(provider=result.provider, model=result.model)
    if not lacks_usage(result):
        used.input_tokens, used.output_tokens, used.cost = result.input_tokens or 0, result.output_tokens or 0, stored
    elif trace and (trace.usage.input or trace.usage.output):
        return _usage_in(trace, result.provider, result.model)
    elif result.status != "errored" or body.get("answer"):
        lengths = (len(body.get(name) or "") for name in ("prompt", "answer"))
        used.input_tokens, used.output_tokens = (ceil(length / CHARACTERS_A_TOKEN) for length in lengths)
    return used


def _usage_in(trace: Summary, provider: str | None, model: str | None) -> ModelUsage:
    return ModelUsage(provider=provider, model=model, calls=trace.llm_calls, **counts_of(trace.usage))
