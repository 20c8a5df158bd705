"""A catalog as its document has it: products, their sets, and the sets' scenarios."""

from collections.abc import Sequence
from typing import Any, TypeVar

from pilothouse.scoring.scenarios import Criterion, Group, JudgeKind, Scenario, ScoringError, Shape, Suite


class Judging(Shape):
    kind: JudgeKind = "rules"
    model: str | None = None


class ScenarioSet(Shape):
    # Empty for the scenarios that a suite lists outside its groups.
    key: str
    name: str | None = None
    description: str | None = None
    judge: Judging | None = None
    # A list, or the name of one of the product's.
    criteria: list[Criterion] | str | None = None
    min_pass_rate: float | None = None
    gated: bool | None = None
    metadata: dict[str, Any] = {}
    scenarios: list[Scenario] = []


class Product(Shape):
    key: str
    name: str | None = None
    description: str | None = None
    agent: str | None = None
    project: str | None = None
    repository: str | None = None
    judge: Judging | None = None
    criteria: list[Criterion] | dict[str, list[Criterion]] | None = None
    threshold: float | None = None
    min_pass_rate: float | None = None
    metadata: dict[str, Any] = {}
    sets: list[ScenarioSet] = []

    def criteria_of(self, chosen: ScenarioSet) -> list[Criterion] | None:
        if isinstance(chosen.criteria, list):
            return chosen.criteria
        named = self.criteria if isinstance(self.criteria, dict) else {"default": self.criteria or []}
        if chosen.criteria and chosen.criteria not in named:
            raise ScoringError(f"The product `{self.key}` has no list of criteria named `{chosen.criteria}`.")
        return named.get(chosen.criteria or "default") or None


class Catalog(Shape):
    key: str
    name: str | None = None
    description: str | None = None
    metadata: dict[str, Any] = {}
    products: list[Product] = []


def evaluation_name(catalog_key: str, product_key: str, set_key: str) -> str:
    return f"{catalog_key}/{product_key}/{set_key}"


Layer = TypeVar("Layer", bound=Shape)


def layered(earlier: Layer, later: Layer) -> Layer:
    """What the later one says wins. A repeated scenario is replaced whole, and a new key goes last."""
    changes: dict[str, Any] = {}
    for name in later.model_fields_set:
        value, before = getattr(later, name), getattr(earlier, name)
        if name in ("products", "sets", "groups", "scenarios"):
            by_key = {item.key: item for item in before}
            for item in value:
                merges = item.key in by_key and name != "scenarios"
                by_key[item.key] = layered(by_key[item.key], item) if merges else item
            changes[name] = list(by_key.values())
        elif name == "metadata":
            changes[name] = before | value
        elif value is not None:
            changes[name] = value
    return earlier.model_copy(update=changes)


def suite_of(catalog: Catalog, sets: Sequence[tuple[Product, ScenarioSet]]) -> Suite:
    """These sets as one suite, which has one way of scoring."""
    chosen = [pair for pair in sets if pair[1].scenarios] or [
        (product, ScenarioSet(key="")) for product in catalog.products[:1]
    ]
    terms = [_terms(product, each) for product, each in chosen]
    for (product, each), own in zip(chosen, terms, strict=True):
        if own != terms[0]:
            first = f"{chosen[0][0].key}/{chosen[0][1].key}"
            raise ScoringError(
                f"`{first}` and `{product.key}/{each.key}` differ in their judge, criteria or pass marks, so they"
                " cannot be one suite. Choose one group."
            )
    groups = {
        each.key: Group(**_given(each.model_dump(include=set(Group.model_fields)))) for _, each in sets if each.key
    }
    return Suite(
        name=catalog.key,
        description=catalog.description,
        scenarios=[scenario for _, each in sets for scenario in each.scenarios],
        groups=list(groups.values()),
        metadata=catalog.metadata,
        **(terms[0] if terms else {}),
    )


def _terms(product: Product, chosen: ScenarioSet) -> dict[str, Any]:
    judge = chosen.judge or product.judge
    return _given(
        {
            "criteria": product.criteria_of(chosen),
            "judge_kind": judge and judge.kind,
            "judge_model": judge and judge.model,
            "threshold": product.threshold,
            "min_pass_rate": product.min_pass_rate,
        }
    )


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
