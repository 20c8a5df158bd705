"""The canonical form: keys in one order, empty ones left out. It reads back the same."""

import hashlib
from collections.abc import Collection
from itertools import groupby
from typing import Any

from pilothouse.scoring.scenarios import Criterion, Group, Scenario, Stub, Suite
from pilothouse.scoring.suites.catalog import Catalog, Judging, Product, ScenarioSet
from pilothouse.scoring.suites.documents import SET_FIELDS, SUITE_FIELDS
from pilothouse.scoring.suites.scenario_fields import SCENARIO_FIELDS
from pilothouse.scoring.suites.values import field_name
from pilothouse.scoring.suites.yaml_text import dump_yaml

Document = dict[str, Any]


def write_suite(suite: Suite) -> str:
    judged = suite.judge_kind != "rules" or suite.judge_model
    head = {
        "suite": suite.name,
        "description": suite.description,
        "judge": _judge(Judging(kind=suite.judge_kind, model=suite.judge_model) if judged else None),
        "criteria": _criteria(suite.criteria),
        "pass": _filled({"threshold": suite.threshold, "min_pass_rate": suite.min_pass_rate}),
    }
    return dump_yaml(_filled(head) | _beside(suite.metadata, SUITE_FIELDS) | (_grouped(suite) or {"groups": []}))


def write_catalog(catalog: Catalog) -> str:
    return dump_yaml(catalog_document(catalog))


def digest_of(canonical: str) -> str:
    return hashlib.sha256(canonical.encode()).hexdigest()


def catalog_document(catalog: Catalog) -> Document:
    head = {"catalog": catalog.key, "name": catalog.name or catalog.key, "description": catalog.description}
    return _filled(head) | catalog.metadata | {"products": [_product(product) for product in catalog.products]}


def _grouped(suite: Suite) -> Document:
    """Scenarios stand inside their groups, unless that would change their order."""
    runs = [(key, list(run)) for key, run in groupby(suite.scenarios, lambda scenario: scenario.group or "")]
    by_group = dict(runs)
    groups = {group.key: group for group in suite.groups}
    groups |= {key: Group(key=key) for key in by_group if key and key not in groups}
    in_order = [key for key in groups if key in by_group]
    loose = [_scenario(scenario) for scenario in by_group.get("", [])]
    nested = [key for key, _ in runs] in (in_order, ["", *in_order], [*in_order, ""])
    listed = [
        _set(ScenarioSet(**group.model_dump(), scenarios=by_group.get(key, []) if nested else []))
        for key, group in groups.items()
    ]
    if not nested:
        return _filled({"groups": listed, "scenarios": [_scenario(each, grouped=False) for each in suite.scenarios]})
    if runs and not runs[0][0]:
        return _filled({"scenarios": loose, "groups": listed})
    return _filled({"groups": listed, "scenarios": loose})


def _product(product: Product) -> Document:
    head = product.model_dump(include={"key", "name", "description", "agent", "project", "repository"}) | {
        "judge": _judge(product.judge),
        "criteria": _criteria(product.criteria),
        "pass": _filled({"threshold": product.threshold, "min_pass_rate": product.min_pass_rate}),
    }
    return _filled(head) | product.metadata | _filled({"sets": [_set(each) for each in product.sets]})


def _set(chosen: ScenarioSet) -> Document:
    head = chosen.model_dump(include={"key", "name", "description"}) | {
        "judge": _judge(chosen.judge),
        "criteria": _criteria(chosen.criteria),
        "pass": _filled({"min_pass_rate": chosen.min_pass_rate, "gated": False if chosen.gated is False else None}),
    }
    scenarios = [_scenario(scenario) for scenario in chosen.scenarios]
    return _filled(head) | _beside(chosen.metadata, SET_FIELDS) | _filled({"scenarios": scenarios})


def _scenario(scenario: Scenario, *, grouped: bool = True) -> Document:
    metadata = dict(scenario.metadata)
    further = metadata.pop("expect") if isinstance(metadata.get("expect"), dict) else {}
    fields = {
        "key": scenario.key,
        "prompt": scenario.prompt,
        "group": None if grouped else scenario.group,
        "expect": _filled(dict(scenario.expectations)) | further,
        "notes": scenario.notes,
        "history": [turn.model_dump() for turn in scenario.history],
        "follow_ups": scenario.follow_ups,
        "answers": scenario.answers,
        "approvals": scenario.approvals,
        "stubs": _stubs(scenario.stubs),
        "tags": scenario.tags,
        "params": scenario.params,
        "production_only": scenario.production_only or None,
    }
    reserved = SCENARIO_FIELDS - {"group"} if grouped and scenario.group else SCENARIO_FIELDS
    return _filled(fields) | _beside(metadata, reserved)


def _stubs(stubs: list[Stub]) -> Document | list[Document]:
    short = {stub.tool: stub.result for stub in stubs if not (stub.arguments or stub.fallback) and stub.error is None}
    return short if len(short) == len(stubs) else [stub.model_dump(exclude_defaults=True) for stub in stubs]


def _judge(judge: Judging | None) -> Document | None:
    return _filled(judge.model_dump()) if judge else None


def _criteria(criteria: list[Criterion] | dict[str, list[Criterion]] | str | None) -> Any:
    if isinstance(criteria, dict):
        return {name: _criteria(items) for name, items in criteria.items()}
    if isinstance(criteria, list):
        return [_filled({"key": each.key, "type": each.type, "config": each.config}) for each in criteria]
    return criteria


def _beside(metadata: Document, reserved: Collection[str]) -> Document:
    """Metadata that a program gave the name of a field must not be read back as that field."""
    return {"metadata": metadata} if any(field_name(name) in reserved for name in metadata) else metadata


def _filled(fields: Document) -> Document:
    return {name: value for name, value in fields.items() if value or isinstance(value, int | float)}
