"""A stand-in for GitHub over real bare repositories. It is laid out as an Enterprise Server is, under one host."""

import itertools
import secrets
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import httpx2
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from flask import Flask, request
from werkzeug.serving import WSGIRequestHandler, make_server

from tests.support import github_accounts, github_git
from tests.support.github_replies import API, fail, sent_token
from tests.support.github_shapes import APP_ID, APP_SLUG
from tests.support.sandboxes import git

PERMISSIONS = {"contents": "write", "pull_requests": "write", "metadata": "read", "members": "read"}
_PREFIXES = {"installation": "ghs", "oauth": "gho", "user": "ghu"}
_numbers = itertools.count(7001)


@dataclass
class Installation:
    account: str
    id: int = field(default_factory=lambda: next(_numbers))
    permissions: dict = field(default_factory=PERMISSIONS.copy)
    only: list | None = None  # None is all of the account's repositories.
    collaborators: tuple = ()
    suspended: bool = False


@cache
def _app_key():
    return rsa.generate_private_key(65537, 2048)


class _Quiet(WSGIRequestHandler):
    def log(self, *arguments):
        pass


class GitHubServer:
    """A context manager. `user` is signed in to it, and is an admin of the organization `acme`."""

    def __init__(self, folder):
        self.folder, self.public_key = Path(folder), _app_key().public_key()
        self.reset()

    def reset(self):
        self.user, self.installs_on, self.callback_url = "octocat", "acme", None
        self.organizations = {"acme": {"octocat": ("active", "admin")}}
        self.repositories, self.installations, self.tokens, self.codes, self.manifests = {}, {}, {}, {}, {}
        self.pulls, self.requests, self.refusals = defaultdict(list), [], []
        self.allows_drafts, self.denies, self.largest_tree = True, False, 100_000

    def __enter__(self):
        app = Flask(__name__)
        app.config["server"] = self
        app.register_blueprint(github_accounts.routes)
        app.register_blueprint(github_git.routes)
        app.before_request(self._refuse_if_told)
        app.after_request(self._log)
        self._server = make_server("127.0.0.1", 0, app, threaded=True, request_handler=_Quiet)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.api_url = self.url + API
        pem = _app_key().private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()).decode()
        self.settings = {
            "github_url": self.url,
            "github_app_id": str(APP_ID),
            "github_app_slug": APP_SLUG,
            "github_app_client_id": "Iv1.madeup",
            "github_app_client_secret": "made-up-app-client-secret-8812",
            "github_app_private_key": pem,
            "github_client_id": "Ov23madeup",
            "github_client_secret": "made-up-oauth-client-secret-3307",
        }
        self.env = {f"PILOTHOUSE_{name.upper()}": value for name, value in self.settings.items()}
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()

    def add_repository(self, name, folder=None, private=True):
        """Gives the path of its bare copy of the folder. With no folder it can only be listed."""
        path, branch = None, "main"
        if folder:
            path = self.folder / f"{secrets.token_hex(4)}.git"
            git(folder, "clone", "--bare", "--template=", ".", path)
            branch = git(path, "symbolic-ref", "--short", "HEAD")
        self.repositories[name] = SimpleNamespace(path=path, private=private, default_branch=branch)
        return path

    def installation_on(self, account):
        found = next((each for each in self.installations.values() if each.account == account), None)
        installed = found or Installation(account)
        return self.installations.setdefault(installed.id, installed)

    def link_app(self, http, *names):
        """Installs the App on their owner, links it and chooses them. Gives GitHub's side of the installation."""
        self.installs_on = names[0].partition("/")[0] if names else self.installs_on
        self.callback_url = http.get("/api/github_installations").json()["callback_url"]
        assert self.travel(http, "/api/github_installations/install") == {"github_app": "linked"}
        installed = self.installation_on(self.installs_on)
        linked = http.get("/api/github_installations").json()["installations"]
        [installed.linked_as] = [each["id"] for each in linked if each["github_id"] == installed.id]
        http.patch(f"/api/github_installations/{installed.linked_as}", json={"repositories": names}).raise_for_status()
        return installed

    def connect_oauth(self, http, *names):
        """Gives the connection's token."""
        assert self.travel(http, "/api/github_connection/connect") == {"github": "connected"}
        http.patch("/api/github_connection", json={"repositories": names}).raise_for_status()
        return [token for token, granted in self.tokens.items() if granted.kind == "oauth"][-1]

    def travel(self, http, url):
        """Follows redirects as a browser would, and gives the outcome that Settings is told."""
        while "/settings/integrations" not in url:
            # The console's client has a key, which is none of GitHub's business.
            reply = self.browse("GET", url) if url.startswith(self.url) else http.get(url)
            assert reply.status_code == 302, reply.text
            url = reply.headers["location"]
        return dict(httpx2.URL(url).params)

    def browse(self, method, url, **options):
        return httpx2.request(method, url, verify=False, trust_env=False, **options)

    def refuse(self, method, path_part, status, message="Resource not accessible by integration", **options):
        """Until `refusals` is cleared, or for so many `times`."""
        rule = {"method": method, "path_part": path_part, "status": status, "message": message}
        self.refusals.append(SimpleNamespace(**rule | {"times": -1, "headers": None} | options))

    def rate_limit(self, seconds, times=-1):
        headers = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + seconds)}
        self.refuse(None, "", 403, "API rate limit exceeded", headers=headers, times=times)

    def new_code(self, client_id, scopes=()):
        code = secrets.token_hex(10)
        self.codes[code] = client_id, self.user, list(scopes)
        return code

    def new_token(self, kind, **facts):
        token = f"{_PREFIXES[kind]}_{secrets.token_hex(18)}"
        self.tokens[token] = SimpleNamespace(kind=kind, **facts)
        return token

    def _refuse_if_told(self):
        for rule in self.refusals:
            matches = rule.method in (None, request.method) and rule.path_part in request.path
            if rule.times and matches and request.path.startswith(API):
                rule.times -= 1
                fail(rule.status, rule.message, headers=rule.headers)

    def _log(self, response):
        sent = {"method": request.method, "path": request.path.removeprefix(API), "query": request.args.to_dict()}
        sent |= {"token": sent_token(), "body": request.get_json(silent=True), "is_api": request.path.startswith(API)}
        self.requests.append(SimpleNamespace(**sent, status=response.status_code, reply=response.get_json(silent=True)))
        return response
