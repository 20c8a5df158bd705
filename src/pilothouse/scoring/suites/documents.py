"""A parsed suite or catalog document, as a catalog. A suite is one product whose sets are its groups."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar, get_args

from pilothouse.scoring.criteria import MOST_CRITERIA, checked
from pilothouse.scoring.scenarios import MOST_SCENARIOS, Criterion, CriterionType, JudgeKind, Scenario, ScoringError
from pilothouse.scoring.suites.catalog import Catalog, Judging, Product, ScenarioSet
from pilothouse.scoring.suites.limits import (
    LARGEST_SUITE,
    MOST_CATALOG_SCENARIOS,
    MOST_SETS,
    TOO_MANY,
    TOO_MANY_IN_A_CATALOG,
)
from pilothouse.scoring.suites.scenario_fields import scenario_of, stubs_of
from pilothouse.scoring.suites.values import (
    Misread,
    Place,
    data_of,
    field_name,
    fields_of,
    flag_of,
    is_null,
    list_of,
    mapping_of,
    name_of,
    only_fields,
    optional_text,
    rate_of,
    text_of,
)

_DESCRIBED = ("key", "name", "description")
_SCORED = ("judge", "criteria", "pass")
CATALOG_FIELDS = ("catalog", "name", "description", "products")
SUITE_FIELDS = ("suite", "catalog", "name", "description", "agent", *_SCORED, "stubs", "groups", "scenarios")
PRODUCT_FIELDS = (*_DESCRIBED, "agent", "project", "repository", *_SCORED, "sets")
SET_FIELDS = (*_DESCRIBED, *_SCORED, "scenarios")

Keyed = TypeVar("Keyed", Product, ScenarioSet, Scenario)


def names_in(document: Any) -> set[str]:
    return {field_name(name) for name in document} if isinstance(document, Mapping) else set()


def catalog_of(document: Any, place: Place, default_key: str | None) -> Catalog:
    names = names_in(document)
    is_suite = "products" not in names and bool(names & {"suite", "groups", "scenarios"})
    if not is_suite and not names & {"catalog", "products"}:
        raise Misread("A catalog has `catalog` and `products`, and a suite has `groups`. This has neither.", place)
    fields, metadata = fields_of(document, SUITE_FIELDS if is_suite else CATALOG_FIELDS, place)
    key_name = "catalog" if "catalog" in fields else "suite"
    key = name_of(fields.get(key_name), (*place, key_name)) or default_key
    if not key:
        raise Misread("The document needs a `catalog` key, unless the import gives it a name.", place)
    reader = _Reader()
    if is_suite:
        products = [reader.suite(fields, place, key)]
    elif "products" in fields:
        products = _keyed(fields["products"], (*place, "products"), reader.product)
    else:
        raise Misread("A catalog needs a `products` list.", place)
    return Catalog(key=key, **_described(fields, place), metadata=metadata, products=products)


class _Reader:
    """Counts as it goes, so that a document past the limits is refused before all of it is read."""

    def __init__(self) -> None:
        self._parts = self._scenarios = 0

    def suite(self, fields: dict[str, Any], place: Place, key: str) -> Product:
        if not any(isinstance(fields.get(name), list) for name in ("groups", "scenarios")):
            raise Misread("A suite needs a `groups` list, each group with its `scenarios`.", (*place, "groups"))
        product = self._product(fields, place, key)
        for name, value in fields.items():
            at = (*place, name)
            if name == "groups":
                product.sets += [
                    self._set(item, (*at, index), product) for index, item in enumerate(list_of(value, at))
                ]
            elif name == "scenarios":
                items = enumerate(self._counted(value, at))
                product.sets.append(ScenarioSet(key="", scenarios=[scenario_of(item, (*at, i)) for i, item in items]))
        shared = stubs_of(fields.get("stubs"), (*place, "stubs"))
        if len(str(shared)) * self._scenarios > 4 * LARGEST_SUITE:
            raise Misread("Given to every scenario, these stubs are larger than a suite may be.", (*place, "stubs"))
        for scenario in (scenario for each in product.sets for scenario in each.scenarios if shared):
            own = {stub.tool for stub in scenario.stubs}
            scenario.stubs += [stub for stub in shared if stub.tool not in own]
        return product

    def product(self, value: Any, place: Place) -> Product:
        fields, metadata = fields_of(value, PRODUCT_FIELDS, place)
        product = self._product(fields, place, name_of(fields.get("key"), (*place, "key")) or "")
        product = product.model_copy(update={**_described(fields, place), "metadata": metadata})
        product.sets = _keyed(
            fields.get("sets"), (*place, "sets"), lambda item, at: self._set(item, at, product, needs_keys=True)
        )
        return product

    def _product(self, fields: dict[str, Any], place: Place, key: str) -> Product:
        self._count_part(place)
        marks = only_fields(fields.get("pass"), ("threshold", "min_pass_rate"), (*place, "pass"))
        criteria, at = fields.get("criteria"), (*place, "criteria")
        return Product(
            key=key,
            **{name: name_of(fields.get(name), (*place, name)) for name in ("agent", "project", "repository")},
            **{name: rate_of(rate, (*place, "pass", name)) for name, rate in marks.items()},
            judge=_judge(fields.get("judge"), (*place, "judge")),
            criteria={text_of(name, at): _criteria(items, (*at, name)) for name, items in criteria.items()} or None
            if isinstance(criteria, Mapping)
            else _criteria(criteria, at) or None,
        )

    def _set(self, value: Any, place: Place, product: Product, *, needs_keys: bool = False) -> ScenarioSet:
        self._count_part(place)
        fields, metadata = fields_of(value, SET_FIELDS, place)
        described = _described(fields, place)
        key = name_of(fields.get("key"), (*place, "key")) or ("" if needs_keys else described["name"] or "")
        marks = only_fields(fields.get("pass"), ("min_pass_rate", "gated"), (*place, "pass"))
        criteria, at = fields.get("criteria"), (*place, "criteria")
        read = ScenarioSet(
            key=key,
            **described,
            judge=_judge(fields.get("judge"), (*place, "judge")),
            criteria=name_of(criteria, at) if isinstance(criteria, str) else _criteria(criteria, at) or None,
            min_pass_rate=rate_of(marks.get("min_pass_rate"), (*place, "pass", "min_pass_rate")),
            gated=flag_of(marks["gated"], (*place, "pass", "gated")) if "gated" in marks else None,
            metadata=metadata,
        )
        try:
            product.criteria_of(read)
        except ScoringError as error:
            raise Misread(str(error), at) from None
        at = (*place, "scenarios")
        items = self._counted(fields.get("scenarios"), at)
        if needs_keys:
            read.scenarios = _keyed(items, at, lambda item, here: scenario_of(item, here, key))
        else:
            read.scenarios = [scenario_of(item, (*at, index), key or None) for index, item in enumerate(items)]
        return read

    def _count_part(self, place: Place) -> None:
        self._parts += 1
        # A pasted suite may give each scenario a group of its own, and must read back once it is written out.
        if self._parts > MOST_SCENARIOS + MOST_SETS:
            raise Misread("The document has too many products, sets or groups. Split it.", place)

    def _counted(self, value: Any, place: Place) -> list[Any]:
        items = list_of(value, place)
        self._scenarios += len(items)
        if len(items) > MOST_SCENARIOS:
            raise Misread(TOO_MANY, place)
        if self._scenarios > MOST_CATALOG_SCENARIOS:
            raise Misread(TOO_MANY_IN_A_CATALOG, place)
        return items


def _keyed(value: Any, place: Place, read: Callable[[Any, Place], Keyed]) -> list[Keyed]:
    by_key: dict[str, Keyed] = {}
    for index, item in enumerate(list_of(value, place)):
        each = read(item, (*place, index))
        if not each.key:
            raise Misread(f"Each of a catalog's {place[-1]} needs a `key`.", (*place, index))
        if each.key in by_key:
            raise Misread(f"Two of these {place[-1]} have the key `{each.key}`.", (*place, index, "key"))
        by_key[each.key] = each
    return list(by_key.values())


def _described(fields: dict[str, Any], place: Place) -> dict[str, Any]:
    return {
        "name": name_of(fields.get("name"), (*place, "name")),
        "description": optional_text(fields.get("description"), (*place, "description")),
    }


def _choice(value: Any, choices: tuple[str, ...], place: Place) -> Any:
    word = field_name(text_of(value, place))
    if word not in choices:
        raise Misread(f"`{place[-1]}` is one of {', '.join(choices)}, and not `{word[:60]}`.", place)
    return word


def _judge(value: Any, place: Place) -> Judging | None:
    fields = only_fields(value, ("kind", "model"), place)
    model = name_of(fields.get("model"), (*place, "model"))
    if is_null(fields.get("kind")):
        return Judging(kind="llm", model=model) if model else None
    return Judging(kind=_choice(fields["kind"], get_args(JudgeKind), (*place, "kind")), model=model)


def _criteria(value: Any, place: Place) -> list[Criterion]:
    items = list_of(value, place)
    if len(items) > MOST_CRITERIA:
        raise Misread(f"There are more than {MOST_CRITERIA} criteria.", place)
    criteria: list[Criterion] = []
    for index, item in enumerate(items):
        criteria.append(_criterion(item, (*place, index)))
        try:
            checked([each for each in criteria if each.key == criteria[-1].key])
        except ScoringError as error:
            raise Misread(str(error), (*place, index)) from None
    return criteria


def _criterion(value: Any, place: Place) -> Criterion:
    written = {"type": value} if isinstance(value, str) else mapping_of(value, place)
    fields = {field_name(name): item for name, item in written.items()}
    kind = _choice(fields.pop("type", None), get_args(CriterionType), (*place, "type"))
    key = name_of(fields.pop("key", None), (*place, "key")) or ""
    at = (*place, "config")
    # Settings may also stand beside the type.
    settings = {**mapping_of(fields.pop("config", None), at), **fields}
    config = {
        text_of(name, at): (text_of if name in ("pattern", "prompt") else data_of)(item, (*at, name))
        for name, item in settings.items()
    }
    return Criterion(type=kind, key=key, config=config)
