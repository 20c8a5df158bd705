"""The keys of Claude Code and Codex. They are saved as a provider's are, and no agent can run on them."""

import re
from dataclasses import dataclass

from pilothouse.access.platform import Platform
from pilothouse.agents.providers.models import ORGANIZATION, ProviderKey
from pilothouse.core.errors import Invalid
from pilothouse.core.settings import Settings
from pilothouse.llm.endpoints import BUILT_IN, base_url_for, origin_of

# How Claude's access and refresh tokens begin.
SUBSCRIPTION_TOKEN = re.compile(r"sk-ant-o[ar]t")
CHATGPT_TOKEN = re.compile(r"eyJ[\w-]+\.[\w-]+\.[\w-]*")


@dataclass(frozen=True)
class CodingAgent:
    label: str
    provider: str
    key_variable: str


CODING_AGENTS = {
    "claude_code": CodingAgent("Claude Code", "anthropic", "ANTHROPIC_API_KEY"),
    "codex": CodingAgent("Codex", "openai", "CODEX_API_KEY"),
}


def base_url_of(settings: Settings, name: str) -> str:
    provider = CODING_AGENTS[name].provider
    chosen = settings.codex_base_url if name == "codex" else settings.claude_code_base_url
    return base_url_for(provider, chosen or str(BUILT_IN[provider].base_url))


def needs_replacing(settings: Settings, saved: ProviderKey) -> bool:
    """A key goes only to the host that it was saved for."""
    return origin_of(saved.base_url) != origin_of(base_url_of(settings, saved.provider))


def refuse_subscription_token(credential: str, provider: str | None = None) -> None:
    if SUBSCRIPTION_TOKEN.search(credential.lower()):
        raise Invalid(
            "That is a Claude subscription token, which Anthropic does not allow other products to store. "
            "Use an API key from the Claude Console, or set claude_code_auth to sign in through Claude Code itself.",
            code="subscription_token",
        )
    if provider == "codex" and CHATGPT_TOKEN.fullmatch(credential):
        raise Invalid("That is a ChatGPT login token. Use an OpenAI API key.", code="subscription_token")


def is_connected(platform: Platform, tenant_id: str, name: str) -> bool:
    return _usable(platform, tenant_id, name) is not None


def key_variables(platform: Platform, tenant_id: str, name: str) -> dict[str, str]:
    agent, saved = CODING_AGENTS[name], _usable(platform, tenant_id, name)
    if saved is None:
        raise Invalid(f"{agent.label} is not connected. Add an API key under Settings → Integrations.")
    with platform.database.read(tenant_id) as session:
        return {agent.key_variable: platform.vault.get(session, saved.secret_name, host=origin_of(saved.base_url))}


def _usable(platform: Platform, tenant_id: str, name: str) -> ProviderKey | None:
    with platform.database.read(tenant_id) as session:
        saved = session.get(ProviderKey, (tenant_id, name, ORGANIZATION))
    return None if saved is None or needs_replacing(platform.settings, saved) else saved
