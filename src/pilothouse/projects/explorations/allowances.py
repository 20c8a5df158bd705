"""What the host says of a tenant's review. A broken hook must not keep the review from opening."""

import logging

from pilothouse.access.platform import Platform

logger = logging.getLogger(__name__)


def preselect_limit(platform: Platform, tenant_id: str) -> int | None:
    resolver = platform.hooks.exploration_preselect_limit
    if resolver is None:
        return platform.settings.exploration_preselect_limit
    try:
        return _count(resolver(tenant_id))
    except Exception:
        logger.exception("exploration_preselect_limit raised, so nothing is pre-selected.")
        return 0


def runs_remaining(platform: Platform, tenant_id: str) -> int | None:
    resolver = platform.hooks.usage_resolver
    try:
        return _count((resolver(tenant_id) or {}).get("runs_remaining")) if resolver else None
    except Exception:
        logger.exception("usage_resolver raised, so runs_remaining is unknown.")
        return None


def _count(answer: int | None) -> int | None:
    return None if answer is None else max(0, int(answer))
