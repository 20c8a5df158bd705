"""What a project hands its app."""

from pilothouse.access.platform import Platform
from pilothouse.agents.providers.credentials import saved_endpoints
from pilothouse.agents.providers.models import ORGANIZATION
from pilothouse.core.errors import Invalid
from pilothouse.llm.endpoints import Endpoint, label_of
from pilothouse.projects.models import Project
from pilothouse.projects.secrets.names import ORGANIZATION_KEYS
from pilothouse.projects.secrets.storing import secret_values, variables_of


def boot_variables(platform: Platform, project: Project) -> tuple[dict[str, str], dict[str, str]]:
    """Those that are not secret, and those that are. Raises `Invalid` if a key that it uses has been removed."""
    with platform.database.read(project.tenant_id) as session:
        stored, secrets = variables_of(session, project.id), secret_values(platform, session, project)
    env = {each.name: each.plain for each in stored if each.plain is not None}
    for name in (each.name for each in stored if each.source == "organization_key"):
        if (endpoint := organization_key(platform, project.tenant_id, name)) is None:
            raise Invalid(no_such_key(name))
        # A key goes only to the address that it was saved for.
        address = f"{endpoint.provider.upper()}_BASE_URL"
        secrets.pop(address, None)
        secrets[name], env[address] = endpoint.api_key or "", endpoint.base_url
    return env, secrets


def organization_key(platform: Platform, tenant_id: str, name: str) -> Endpoint | None:
    """Never a personal one, the host app's or the console's own."""
    if name not in ORGANIZATION_KEYS:
        return None
    endpoint = saved_endpoints(platform, tenant_id, ORGANIZATION_KEYS[name], [ORGANIZATION]).get(ORGANIZATION)
    return endpoint if endpoint and endpoint.api_key else None


def no_such_key(name: str) -> str:
    label = label_of(ORGANIZATION_KEYS[name])
    return f"The organization stores no {label} key for {name}. Add one under Settings → Providers, or give a value."
