"""What `set_env` may set. A log can choose its arguments, so it takes only values that lead nowhere."""

import re

from pilothouse.projects.secrets.names import refusal_of, reroutes

LONGEST_VALUE = 200
_WORD = r"[A-Za-z0-9_][A-Za-z0-9_-]*"
# With no dot between letters, and no slash or colon, it is no path, module, URL or domain.
_PLAIN = re.compile(rf"(-?\d+|{_WORD}(\.\d[A-Za-z0-9_-]*)?)([ ,]{_WORD})*|")
_NOWHERE = re.compile(r"([a-z][a-z0-9]*://)?[a-z0-9-]+\.invalid(:\d+)?(/[a-z0-9/_-]*)?|(memory|locmem|locmemcache)://")
_OWN_HOSTS = r"(https?://)?(localhost|127\.0\.0\.1)(:\d+)?"
# Names, and the values beyond plain ones that they may have.
_SPECIAL = [
    (re.compile(r"(.*_)?(ALLOWED_HOSTS|(CORS|CSRF)_(.*_)?ORIGINS)"), re.compile(rf"{_OWN_HOSTS}(,{_OWN_HOSTS})*")),
    (re.compile(r"(.*_)?(TZ|TIME_?ZONE)"), re.compile(r"[A-Z][a-z]+/[A-Z][A-Za-z_]+")),
    (re.compile(r".*(MAIL|SENDER).*"), re.compile(r"[\w.-]+@(example\.(com|org|net)|[a-z0-9-]+\.invalid)", re.ASCII)),
]
# A single word in one of these can pick code to run.
_PICKS_CODE = re.compile(
    r"(.*_)?(APP|APPS|MODULES?|PLUGINS?|EXTENSIONS?|BACKENDS?|CLASS|ENGINE|DRIVER|LOADER|FACTORY|HOOKS?|MIDDLEWARE"
    r"|SETTINGS|CONF|CONFIG|CONFIGURATION|SCRIPT|ENTRYPOINT|COMMAND|CMD|EXEC|EXECUTABLE|BIN|BINARY|PROGRAM|WRAPPER"
    r"|EDITOR|VISUAL|PAGER|BROWSER|SHELL|ASKPASS|CC|CXX|CPP|LD|AR|MAKE|RUSTC|LDSHARED|LIBS?|LIBRARY|PRELOAD)"
    r"|.*(PATH|DIRS?|FILES?|FOLDER|ROOT|HOME|FLAGS|OPTS|OPTIONS|ARGS|RC)"
    r"|(POETRY|PDM|PIPENV|HATCH|CONDA|SETUPTOOLS|NPM|YARN|PNPM|NODE|CARGO|CMAKE)_(?!ENV$).*"
    r"|(COVERAGE|PYTEST|GUNICORN|UVICORN|PILOTHOUSE|OTEL)_.*"
)
# And in one of these it can pick a machine, an account or a database, or weaken the way there.
_PICKS_PLACE = re.compile(
    r".*(URL|URI|HOST|ENDPOINT|DOMAIN|SERVER|ADDR|DSN|BROKER|ORIGIN|WEBHOOK|GATEWAY|BUCKET|REDIRECT|CALLBACK).*"
    r"|(.*_)?(BASE|API|IP|PORT|SITE|NODES?|PEERS?|TARGET|UPSTREAM|REMOTE|RELAY|MIRROR|INDEX|REGISTRY|ISSUER|SOCKET|TO"
    r"|PROVIDER|SHOP|STORE|ORG|TEAM|PROFILE)"
    r"|(.*_)?(ACCOUNT|TENANT|INSTANCE|WORKSPACE|RESOURCE|CLUSTER|TLS|SSL|VERIFY|INSECURE|SCHEME|PROTOCOL"
    r"|DB|DATABASE|POSTGRES|POSTGRESQL|MYSQL|MARIADB|MONGO|MONGODB|SQL|REDIS)(_.*)?|PG.*"
)
_MODEL_ACCOUNT = re.compile(r".*(OPEN_?AI|ANTHROPIC|OPEN_?ROUTER)_.*(KEY|TOKEN|HEADERS|ORGANIZATION|_ID|_TYPE)")
_ASK = "Ask a person with request_secret, or say what they should set on the Environment tab."


def refusal_to_ask(name: str) -> str | None:
    if refusal := refusal_of(name):
        return refusal
    if reroutes(name):
        return f"{name} decides where the app's keys are sent. Only a person can set it, on the Environment tab."
    return None


def refusal_to_set(name: str, value: str) -> str | None:
    upper = name.upper()
    if refusal := refusal_to_ask(name):
        return refusal
    if len(value) > LONGEST_VALUE:
        return f"A value may have {LONGEST_VALUE} characters."
    if _PICKS_CODE.fullmatch(upper):
        return f"{name} may choose code or files to load. Only a person can set it, on the Environment tab."
    if _MODEL_ACCOUNT.fullmatch(upper):
        return f"{name} chooses whose account a model call uses. {_ASK}"
    if _NOWHERE.fullmatch(value) or any(
        names.fullmatch(upper) and values.fullmatch(value) for names, values in _SPECIAL
    ):
        return None
    if _PICKS_PLACE.fullmatch(upper):
        return f"{name} may choose where the app connects, so it takes only a placeholder under .invalid. {_ASK}"
    if not _PLAIN.fullmatch(value):
        return f"The value of {name} must be plain words or a number, and no address or path. {_ASK}"
    return None
