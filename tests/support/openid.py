"""A real OpenID provider, in a thread of the tests' own process."""

import os
import threading
from contextlib import ExitStack, contextmanager
from io import BytesIO
from operator import attrgetter
from unittest.mock import patch
from urllib.parse import parse_qsl

from werkzeug.serving import make_server

from tests.support.processes import client


@contextmanager
def openid_provider():
    """Its HTTP client. `settings` are a console's for it, and `redeemed` holds the forms sent for tokens."""
    import oidc_provider_mock

    app, redeemed = oidc_provider_mock.app(require_nonce=True), []

    def watched(environ, start_response):
        if environ["PATH_INFO"] == "/oauth2/token":
            body = environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"]))
            environ["wsgi.input"] = BytesIO(body)
            redeemed.append(dict(parse_qsl(body.decode())))
        return app(environ, start_response)

    server = make_server("127.0.0.1", 0, watched, threaded=True)
    url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    with ExitStack() as stack:
        stack.callback(server.shutdown)
        for each in (patch.dict(os.environ, AUTHLIB_INSECURE_TRANSPORT="1"), *_on_todays_authlib(url)):
            stack.enter_context(each)
        http = stack.enter_context(client(url))
        credentials = {"oidc_client_id": "console", "oidc_client_secret": "made-up-client-secret-5521"}
        http.settings, http.redeemed = {"oidc_issuer": url, "oidc_name": "Acme ID", **credentials}, redeemed
        yield http


def _on_todays_authlib(issuer):
    """The provider's last release for Python 3.11 uses names that Authlib's server side has since changed."""
    from authlib.oauth2 import OAuth2Request
    from joserfc.jwk import import_key
    from oidc_provider_mock._app import OpenIDCode

    moved = {name: property(attrgetter(f"payload.{name}")) for name in ("redirect_uri", "data")}
    yield patch.multiple(OAuth2Request, create=True, **moved)
    yield patch.multiple(
        OpenIDCode,
        create=True,
        get_client_claims=lambda self, client: {"iss": issuer, "aud": [client.get_client_id()]},
        get_client_algorithm=lambda self, client: "RS256",
        resolve_client_private_key=lambda self, client: import_key(self.get_jwt_config(None)["key"]),
    )
