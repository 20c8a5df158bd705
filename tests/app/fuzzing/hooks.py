"""Gives most generated requests the ids of real records, so that they get past a 404."""

import json
import os
import random
import re

import schemathesis

from tests.app.routes import ROUTES

IDS = json.loads(os.environ["RECORD_IDS"])
BLANK = re.compile(r"{(.*?)}")
NAMES = {BLANK.sub("{}", f"{route.method} {route.path}"): BLANK.findall(route.path) for route in ROUTES}
FIELDS = {f"{name}_id": id for name, id in IDS.items()} | {"provider": IDS["provider"]}

chance = random.Random(1).random


def with_real_ids(value):
    if not isinstance(value, dict):
        return value
    return {key: FIELDS[key] if key in FIELDS and chance() < 0.7 else with_real_ids(it) for key, it in value.items()}


@schemathesis.hook
def before_call(context, case, kwargs):
    names = NAMES.get(BLANK.sub("{}", f"{case.method} {case.path}"), [])
    if names and chance() < 0.75:
        case.path_parameters = dict(zip(BLANK.findall(case.path), (IDS[name] for name in names), strict=True))
    case.query, case.body = with_real_ids(case.query), with_real_ids(case.body)
