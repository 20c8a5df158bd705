"""Turns a request into a `Caller`, or refuses it."""

import base64
import inspect
import time
from collections.abc import Callable
from typing import Annotated, Any

from anyio import to_thread
from fastapi import Depends
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request

from pilothouse.access import tokens
from pilothouse.access.actors import id_of, label_of
from pilothouse.access.browser_tokens import check_csrf, has_operator_cookie
from pilothouse.access.caller import Caller, KeyGrant
from pilothouse.access.hooks import LocalUntilFirstMember
from pilothouse.access.members.directory import TRUSTED_SECONDS
from pilothouse.access.members.sessions import COOKIE
from pilothouse.access.origins import check_host, check_local, check_origin
from pilothouse.access.platform import Platform
from pilothouse.core.database import DEFAULT_TENANT
from pilothouse.core.errors import Forbidden, PilothouseError, Unauthorized
from pilothouse.core.requests import route_path

PLATFORM = "pilothouse.platform"
CALLER = "pilothouse.caller"
INGEST_GRANT = KeyGrant(scopes=frozenset(["traces:write"]), actions=frozenset())
CHALLENGE = 'Bearer realm="pilothouse"'
SEND_A_KEY = (
    "Send an API key as `Authorization: Bearer ph_...`. Make one under Settings, or with `pilothouse keys create` "
    "(for a mounted console, add `--app module:console`)."
)


async def authenticate(request: Request) -> Caller:
    """On a local console this queries at most once a second, and for a key in use not at all."""
    caller: Caller | None = request.scope.get(CALLER)
    if caller is None:
        caller = request.scope[CALLER] = await _identify(request, request.scope[PLATFORM])
    return caller


async def is_still_welcome(request: Request) -> bool:
    """For a long stream, which must end when its key is revoked or its user signs out."""
    try:
        await _identify(request, request.scope[PLATFORM])
    except PilothouseError:
        return False
    return True


async def is_still_member(platform: Platform, tenant_id: str, actor_id: str) -> bool:
    """As far as can be told, which takes an `actor_resolver`."""
    return not platform.hooks.actor_resolver or await _member(platform, tenant_id, actor_id) is not None


def check_address(connection: HTTPConnection, platform: Platform) -> None:
    """For the routes that take a credential of their own, and so may be called from other sites."""
    if platform.policy.is_local:
        check_local(connection)
    if platform.policy.is_local or platform.settings.public_url:
        check_host(connection, platform.settings.public_url)


async def check_stranger(request: Request, platform: Platform) -> None:
    """For what is open to someone who has yet to sign in."""
    await _notice_first_member(platform)
    check_address(request, platform)
    check_origin(request, platform.settings.public_url)


async def platform_of(request: Request) -> Platform:
    platform: Platform = request.scope[PLATFORM]
    return platform


CallerDep = Annotated[Caller, Depends(authenticate)]
PlatformDep = Annotated[Platform, Depends(platform_of)]


def is_ingest(request: Request) -> bool:
    path = route_path(request)
    return request.method == "POST" and (
        path.startswith("/v1/") or path in ("/api/traces", "/api/public/otel/v1/traces", "/api/evaluation_reports")
    )


def ingest_needs_key(platform: Platform) -> bool:
    """Whether a program must send one. An exporter cannot sign in."""
    return not platform.policy.is_local or platform.settings.ingest_api_key is not None


async def _identify(request: Request, platform: Platform) -> Caller:
    settings = platform.settings
    await _notice_first_member(platform)
    if platform.policy.is_local:
        check_address(request, platform)
    by_token = await (_by_token_alone if route_path(request) == "/mcp" else _by_token)(request, platform)
    if by_token is None and (settings.ingest_api_key or settings.multi_tenant) and is_ingest(request):
        raise Unauthorized(f"This console takes traces only with a key. {SEND_A_KEY}")
    caller = by_token or await _by_session(request, platform)
    if settings.public_url:
        check_host(request, settings.public_url)
    check_origin(request, settings.public_url)
    if by_token is None:
        check_csrf(request, platform, caller)
    return caller


async def _notice_first_member(platform: Platform) -> None:
    auth = platform.hooks.auth
    if isinstance(auth, LocalUntilFirstMember) and auth.is_local and auth.trusted_until < (asked := time.monotonic()):
        if not await to_thread.run_sync(platform.directory.is_empty):
            auth.is_local = False
        auth.trusted_until = asked + TRUSTED_SECONDS


async def _by_token_alone(request: Request, platform: Platform) -> Caller:
    try:
        if caller := await _by_token(request, platform):
            return caller
    except Unauthorized as refusal:
        refusal.headers["WWW-Authenticate"] = f'{CHALLENGE}, error="invalid_token"'
        raise
    raise Unauthorized(f"The MCP server always needs a key. {SEND_A_KEY}", headers={"WWW-Authenticate": CHALLENGE})


def token_of(request: Request) -> str:
    return _credential(request.headers.get("authorization", ""))[1]


async def _by_token(request: Request, platform: Platform) -> Caller | None:
    scheme, token = _credential(request.headers.get("authorization", ""))
    if not token:
        return None
    policy, ingest_key = platform.policy, platform.settings.ingest_api_key
    if policy.is_local and tokens.matches(token, platform.operator_token):
        return Caller(policy, DEFAULT_TENANT, is_operator=True)
    if ingest_key and tokens.matches(token, ingest_key.get_secret_value()):
        return Caller(policy, DEFAULT_TENANT, label="ingest key", key=INGEST_GRANT)
    if token.startswith(tokens.PREFIX):
        return await _by_api_key(token, platform)
    if scheme == "bearer" and not callable(platform.hooks.auth):
        raise Unauthorized(f"This is not a key of this console. {SEND_A_KEY}", code="invalid_key")
    return None  # It may be the host's own, or the made-up pair that a Basic-only client insists on.


def _credential(header: str) -> tuple[str, str]:
    """Of a Basic pair, the key is the password, or else the user name."""
    scheme, _, value = header.strip().partition(" ")
    scheme, value = scheme.lower(), value.strip()
    if scheme != "basic":
        return scheme, value if scheme == "bearer" else ""
    try:
        user, _, password = base64.b64decode(value).decode().partition(":")
    except ValueError:
        return scheme, ""
    key_is_user = user.startswith(tokens.PREFIX) and not password.startswith(tokens.PREFIX)
    return scheme, user if key_is_user else password or user


async def _by_api_key(token: str, platform: Platform) -> Caller:
    key = platform.keyring.recall(token) or await to_thread.run_sync(platform.keyring.look_up, token)
    if key is None:
        raise Unauthorized("This key is unknown or has been revoked. Create a new one.", code="invalid_key")
    actor = None
    if key.grant.creator_id is not None and platform.hooks.actor_resolver:
        actor = await _member(platform, key.tenant_id, key.grant.creator_id)
        if actor is None:
            raise Unauthorized("This key's creator no longer has access. Create a new key.", code="invalid_key")
    return Caller(platform.policy, key.tenant_id, actor, key.name, key.grant)


async def _member(platform: Platform, tenant_id: str, actor_id: str) -> object | None:
    if member := platform.directory.recall(actor_id):
        return member if member.tenant_id == tenant_id else None
    resolver = platform.hooks.actor_resolver
    actor = await _ask_host(resolver, actor_id) if resolver else None
    return actor if actor and await _tenant_of(actor, platform) == tenant_id else None


async def _by_session(request: Request, platform: Platform) -> Caller:
    if platform.policy.is_local:
        return Caller(platform.policy, DEFAULT_TENANT, is_operator=has_operator_cookie(request, platform))
    if platform.policy.has_members:
        return await _by_member_cookie(request, platform)
    if not callable(platform.hooks.auth):
        raise Unauthorized(f"This console is shared. {SEND_A_KEY}")
    try:
        answer = await _ask_host(platform.hooks.auth, request)
    except HTTPException as refusal:
        kind = Forbidden if refusal.status_code == 403 else Unauthorized
        raise kind(str(refusal.detail), headers=refusal.headers) from None
    # Django, Flask-Login and Starlette each have an anonymous user, and it is truthy.
    if not answer or getattr(answer, "is_authenticated", True) is False:
        raise Unauthorized(f"You are not signed in. {SEND_A_KEY}")
    actor = None if answer is True else answer
    tenant_id = await _tenant_of(actor, platform)
    if tenant_id is None:
        raise Forbidden("Your user belongs to no tenant. Ask an administrator to add you to one.", code="no_tenant")
    return Caller(platform.policy, tenant_id, actor, label_of(actor))


async def _by_member_cookie(request: Request, platform: Platform) -> Caller:
    token = request.cookies.get(COOKIE)
    member = await to_thread.run_sync(platform.directory.of_session, token) if token else None
    if member is None:
        raise Unauthorized(f"This console is shared, and you are not signed in. {SEND_A_KEY}")
    return Caller(platform.policy, member.tenant_id, member, label_of(member))


async def _tenant_of(actor: object | None, platform: Platform) -> str | None:
    if platform.hooks.tenant_resolver is None:
        return DEFAULT_TENANT
    return id_of(await _ask_host(platform.hooks.tenant_resolver, actor))


async def _ask_host(hook: Callable[[Any], Any], argument: object) -> Any:
    """A plain function may query a database, so it runs in a thread."""
    answer = hook(argument) if inspect.iscoroutinefunction(hook) else await to_thread.run_sync(hook, argument)
    return await answer if inspect.isawaitable(answer) else answer
