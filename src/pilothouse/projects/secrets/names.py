"""The names that a project's variables may not take, and those that mean something here."""

import re

from pilothouse.sandboxes.boot_spec import NO_SECRETS_NAME, VARIABLE_NAME

LONGEST_NAME = 200
ACCOUNT, STORAGE_STATE = "APP_SIGN_IN", "APP_STORAGE_STATE"
# The provider whose stored key each may use.
ORGANIZATION_KEYS = {"OPENAI_API_KEY": "openai", "ANTHROPIC_API_KEY": "anthropic", "OPENROUTER_API_KEY": "openrouter"}

_SANDBOXES_OWN = re.compile(
    "PORT|(.*_)?DATABASE_URL|PILOTHOUSE_(SANDBOX_.*|DATA_DIR)|OTEL_(EXPORTER_OTLP_.*|RESOURCE_ATTRIBUTES)"
)
_LOADS_CODE = re.compile(
    "PYTHON.*|UV_.*|PIP_.*|__PYVENV_LAUNCHER__|HOME|XDG_.*|SHELLOPTS|BASHOPTS|PS4|IFS|NODE_PATH"
    "|GCONV_PATH|OPENSSL_(CONF|ENGINES|MODULES)|RUBY(OPT|LIB)|PERL5(OPT|LIB)"
)
# These decide where a client library sends its key, or whom it trusts on the way.
_REROUTES = re.compile(
    ".*PROXY.*|.*CA_?(BUNDLE|CERTS?)|SSL_?(CERT_.*|KEYLOGFILE|VERIFY)|NODE_TLS_.*|HOSTALIASES|LOCALDOMAIN|RES_OPTIONS"
    "|.*(OPEN_?AI|ANTHROPIC|OPEN_?ROUTER|LLM).*(BASE|URL|URI|HOST|ENDPOINT).*",
    re.IGNORECASE,
)


def refusal_of(name: str) -> str | None:
    """In any letter case, as that is how pydantic-settings reads them."""
    if len(name) > LONGEST_NAME or not re.fullmatch(VARIABLE_NAME, name):
        # It is not quoted: it may be a value in the wrong field.
        return f"A variable's name is up to {LONGEST_NAME} letters, digits and _, and does not start with a digit."
    upper = name.upper()
    if upper in (ACCOUNT, STORAGE_STATE):
        return f"{name} is kept for the explorer's sign-in. Choose another name."
    if _SANDBOXES_OWN.fullmatch(upper):
        return f"The sandbox sets {name} itself. Leave it out."
    if _LOADS_CODE.fullmatch(upper) or NO_SECRETS_NAME.fullmatch(upper):
        return f"{name} changes how code is loaded, so a project cannot set it. Put it under env in sandbox.yml."
    return None


def reroutes(name: str) -> bool:
    return bool(_REROUTES.fullmatch(name))
