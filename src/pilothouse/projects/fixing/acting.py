"""Whom a fix's replays act for. They start in a job, long after the request that was checked."""

from dataclasses import replace

import msgspec

from pilothouse.access.actors import is_plain_data
from pilothouse.access.caller import Caller, KeyGrant
from pilothouse.access.grants import ACTIONS
from pilothouse.projects.fixing.feature import Fixing
from pilothouse.projects.fixing.models import Fix
from pilothouse.runs.engine.actor import restore_actor
from pilothouse.runs.tools.context import LOST_ACTOR


def remember_caller(fixing: Fixing, fix: Fix, caller: Caller) -> None:
    fix.actor_id, fix.actor_name, fix.sealed_actor = caller.actor_id, caller.label, None
    if is_plain_data(caller.actor):
        fix.sealed_actor = fixing.platform.vault.seal(msgspec.json.encode(caller.actor), fix.code_session_id.encode())


def remembered_caller(fixing: Fixing, fix: Fix) -> Caller:
    kept = fix.sealed_actor and fixing.platform.vault.unseal(fix.sealed_actor, fix.code_session_id.encode())
    actor = msgspec.json.decode(kept) if kept else LOST_ACTOR
    actor = restore_actor(fixing.evaluations.runs, fix.tenant_id, fix.actor_id, actor)
    grant = KeyGrant(frozenset(["evals:write", "workflows:run"]), frozenset(ACTIONS), creator_id=fix.actor_id)
    return replace(fixing.platform.own_caller(fix.tenant_id, fix.actor_name), actor=actor, key=grant)
