"""What the stand-in's routes share: who is asking, refusals and pages."""

from flask import abort, current_app, jsonify, make_response, request
from werkzeug.local import LocalProxy

API = "/api/v3"
server = LocalProxy(lambda: current_app.config["server"])


def fail(status, message, errors=None, headers=None):
    body = {"message": message, "documentation_url": "https://docs.github.com/rest", "status": str(status)}
    abort(make_response(body | ({"errors": errors} if errors else {}), status, headers))


def sent_token():
    sent = request.authorization
    return sent and (sent.token or sent.password)


def grant(kind=None):
    found = server.tokens.get(sent_token())
    if found is None:
        fail(401, "Bad credentials")
    if kind and found.kind not in kind:
        fail(403, "Resource not accessible by integration")
    return found


def reachable(granted):
    if granted.kind == "installation":
        installed = server.installations.get(granted.installation_id)
        return [name for name in granted.repositories if installed and not installed.suspended]
    return [name for name, each in server.repositories.items() if "repo" in granted.scopes or not each.private]


def permitted(owner, short, permission, level="read"):
    """The repository's name, if the token may do this to it."""
    granted = grant()
    name = next((each for each in server.repositories if each.lower() == f"{owner}/{short}".lower()), None)
    is_public = name and not server.repositories[name].private
    if is_public and level == "read":
        return name
    if name not in reachable(granted) and not is_public:
        fail(404, "Not Found")
    if granted.kind == "installation":
        if name not in reachable(granted) or granted.permissions.get(permission) not in (level, "write"):
            fail(403, "Resource not accessible by integration")
    elif not {"repo", "public_repo"} & set(granted.scopes):
        fail(404, "Not Found")
    return name


def paged(items, shape, key=None):
    size, page = min(request.args.get("per_page", 30, int), 100), request.args.get("page", 1, int)
    shown = [shape(server, each) for each in items[(page - 1) * size : page * size]]
    reply = jsonify({"total_count": len(items), key: shown} if key else shown)
    if page * size < len(items):
        reply.headers["Link"] = f'<{request.base_url}?per_page={size}&page={page + 1}>; rel="next"'
    return reply
