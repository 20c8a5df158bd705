"""A real OpenID provider, in a thread of the tests' own process."""

import os
from contextlib import contextmanager
from io import BytesIO
from operator import attrgetter
from unittest.mock import patch
from urllib.parse import parse_qsl

import oidc_provider_mock
from authlib.oauth2 import OAuth2Request

from tests.support.hosting import wsgi_client


@contextmanager
def openid_provider():
    """Its HTTP client. `settings` are a console's for it, and `redeemed` holds the forms sent for tokens."""
    app, redeemed = oidc_provider_mock.app(require_nonce=True), []

    def watched(environ, start_response):
        if environ["PATH_INFO"] == "/oauth2/token":
            body = environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"]))
            environ["wsgi.input"] = BytesIO(body)
            redeemed.append(dict(parse_qsl(body.decode())))
        return app(environ, start_response)

    # The provider's last release for Python 3.11 reads these where Authlib used to keep them.
    moved = {name: property(attrgetter(f"payload.{name}")) for name in ("redirect_uri", "data", "client_id")}
    moved["scope"] = vars(OAuth2Request).get("scope") or property(attrgetter("payload.scope"))
    plain_http = patch.dict(os.environ, AUTHLIB_INSECURE_TRANSPORT="1")
    with plain_http, patch.multiple(OAuth2Request, create=True, **moved), wsgi_client(watched) as http:
        client = {"oidc_client_id": "console", "oidc_client_secret": "made-up-client-secret-5521"}
        http.settings, http.redeemed = {"oidc_issuer": str(http.base_url), "oidc_name": "Acme ID", **client}, redeemed
        yield http
