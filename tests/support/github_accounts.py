"""The stand-in's users, Apps and installations. Where GitHub would ask a person, it goes straight on."""

import json
import secrets
import time
from urllib.parse import urlencode

import jwt
from flask import Blueprint, redirect, request

from tests.support import github_shapes as shapes
from tests.support.github_replies import API, fail, grant, paged, permitted, reachable, sent_token, server

routes = Blueprint("accounts", __name__)


def _back(url, **query):
    return redirect(f"{url}?{urlencode({name: value for name, value in query.items() if value})}")


@routes.get("/login/oauth/authorize")
def authorize():
    asked = request.args
    if server.denies:
        return _back(asked["redirect_uri"], error="access_denied", state=asked.get("state"))
    code = server.new_code(asked["client_id"], asked.get("scope", "").split())
    return _back(asked["redirect_uri"], code=code, state=asked.get("state"))


@routes.post("/login/oauth/access_token")
def access_token():
    form, settings = request.form, server.settings
    kind = "user" if form["client_id"] == settings["github_app_client_id"] else "oauth"
    if form["client_secret"] != settings["github_app_client_secret" if kind == "user" else "github_client_secret"]:
        return {"error": "incorrect_client_credentials"}
    client_id, login, scopes = server.codes.pop(form["code"], (None, None, None))
    if client_id != form["client_id"]:
        return {"error": "bad_verification_code"}
    token = server.new_token(kind, login=login, scopes=scopes)
    return {"access_token": token, "token_type": "bearer", "scope": ",".join(scopes)}


@routes.get(f"/github-apps/{shapes.APP_SLUG}/installations/new")
def install():
    installed = server.installation_on(server.installs_on)
    code = server.new_code(server.settings["github_app_client_id"])
    query = {"installation_id": installed.id, "setup_action": "install", "state": request.args.get("state")}
    return _back(server.callback_url, code=code, **query)


@routes.post("/settings/apps/new")
@routes.post("/organizations/<organization>/settings/apps/new")
def register(organization=None):
    code, manifest = secrets.token_hex(20), json.loads(request.form["manifest"])
    server.manifests[code], server.callback_url = manifest, manifest["callback_urls"][0]
    return _back(manifest["redirect_url"], code=code, state=request.args.get("state"))


@routes.post(f"{API}/app-manifests/<code>/conversions")
def convert(code):
    return shapes.app(server, server.manifests.pop(code, None) or fail(404, "Not Found")), 201


@routes.get(f"{API}/user")
def user():
    return shapes.profile(server, grant(("user", "oauth")).login)


@routes.get(f"{API}/user/installations")
def user_installations():
    login = grant(("user",)).login
    seen = [
        each
        for each in server.installations.values()
        if login in (each.account, *each.collaborators, *server.organizations.get(each.account, ()))
    ]
    return paged(seen, shapes.installation, "installations")


@routes.get(f"{API}/user/memberships/orgs/<organization>")
def membership(organization):
    found = server.organizations.get(organization, {}).get(grant(("user", "oauth")).login) or fail(404, "Not Found")
    return shapes.membership(server, organization, *found)


@routes.get(f"{API}/user/repos")
def user_repositories():
    return paged(reachable(grant(("oauth",))), shapes.repository)


@routes.get(f"{API}/installation/repositories")
def installation_repositories():
    return paged(reachable(grant(("installation",))), shapes.repository, "repositories")


@routes.get(f"{API}/repos/<owner>/<short>")
def repository(owner, short):
    return shapes.repository(server, permitted(owner, short, "metadata"))


def _require_app():
    try:
        claims = json.loads(jwt.PyJWS().decode(sent_token(), server.public_key, ["RS256"]))
    except jwt.PyJWTError:
        fail(401, "A JSON web token could not be decoded")
    if str(claims["iss"]) != str(shapes.APP_ID) or not claims["iat"] < time.time() < claims["exp"] < time.time() + 600:
        fail(401, "A JSON web token could not be decoded")


def _covered(installed):
    owned = [name for name in server.repositories if name.startswith(f"{installed.account}/")]
    return [name for name in owned if installed.only is None or name in installed.only]


@routes.get(f"{API}/repos/<owner>/<short>/installation")
def repository_installation(owner, short):
    _require_app()
    serving = (each for each in server.installations.values() if f"{owner}/{short}" in _covered(each))
    return shapes.installation(server, next(serving, None) or fail(404, "Not Found"))


@routes.get(f"{API}/app/installations/<int:number>")
def installation(number):
    _require_app()
    return shapes.installation(server, server.installations.get(number) or fail(404, "Not Found"))


@routes.post(f"{API}/app/installations/<int:number>/access_tokens")
def mint(number):
    _require_app()
    installed, asked = server.installations.get(number) or fail(404, "Not Found"), request.get_json(silent=True) or {}
    if installed.suspended:
        fail(403, "This installation has been suspended")
    permissions = asked.get("permissions", installed.permissions) | {"metadata": "read"}
    if any(installed.permissions.get(name) not in (level, "write") for name, level in permissions.items()):
        fail(422, "The permissions requested are not granted to this installation.")
    ids = asked.get("repository_ids")
    names = [name for name in _covered(installed) if not ids or shapes.id_of(name) in ids]
    if ids and len(names) != len(ids):
        fail(422, "There is at least one repository that does not exist or is not accessible to the installation.")
    facts = {"installation_id": number, "permissions": permissions, "repositories": names}
    token = server.new_token("installation", login=f"{shapes.APP_SLUG}[bot]", **facts)
    return {"token": token, "expires_at": "2099-01-01T00:00:00Z", "permissions": permissions}, 201
