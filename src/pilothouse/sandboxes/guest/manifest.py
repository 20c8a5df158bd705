"""What a booted app tells its backend: where its MCP server answers, the key that opens it, and its models."""

import json
from pathlib import Path

from sqlalchemy import delete

from pilothouse.access import tokens
from pilothouse.access.grants import Scope
from pilothouse.access.models import ApiKey
from pilothouse.access.platform import Platform
from pilothouse.sandboxes.guest.app_models import app_models

KEY_NAME = "Checkout sandbox runtime"
SCOPES: list[Scope] = ["runs:read", "workflows:run"]


def replace_key(platform: Platform, tenant_id: str, actor_id: str | None, scopes: list[Scope]) -> str:
    """A key is stored as a digest, so the last one cannot be given out again."""
    token = tokens.new_token()
    key = ApiKey(name=KEY_NAME, digest=tokens.digest(token), masked_token=tokens.masked(token), creator_id=actor_id)
    key.scopes, key.actions = scopes, ["run_agents", "answer_input_request"]
    with platform.database.write(tenant_id) as session:
        session.execute(delete(ApiKey).where(ApiKey.name == KEY_NAME))
        session.add(key)
    return token


def manifest_text(mount: str, token: str, checkout: Path) -> str:
    models = [model.model_dump() for model in app_models(checkout)]
    return json.dumps({"mcp_path": f"{mount}/mcp", "mcp_token": token, "models": models}, indent=2)
