"""Lets an `auth` function read a Django or Flask session, though the console sits outside their middleware."""

from collections.abc import Callable
from io import BytesIO
from typing import TYPE_CHECKING, Any

from starlette.requests import Request

if TYPE_CHECKING:
    from flask import Flask


def django_auth(check: Callable[[Any], Any]) -> Callable[[Request], Any]:
    """`check` gets Django's request, with `session` and `user`, and returns the user to let in, True or None."""

    def auth(request: Request) -> Any:
        from django.contrib.auth import get_user
        from django.contrib.sessions.middleware import SessionMiddleware
        from django.core.handlers.asgi import ASGIRequest
        from django.db import close_old_connections

        django_request = ASGIRequest(request.scope, BytesIO())
        try:
            SessionMiddleware(lambda _: None).process_request(django_request)
            django_request.user = get_user(django_request)
            answer = check(django_request)
            return django_request.user if answer is True and django_request.user.is_authenticated else answer
        finally:
            close_old_connections()  # Django does this as its own requests end.

    return auth


def flask_auth(app: "Flask", check: Callable[[], Any]) -> Callable[[Request], Any]:
    """`check` runs in Flask's request context, so it can read `session` or `current_user`."""

    def auth(request: Request) -> Any:
        from werkzeug.local import LocalProxy

        with app.request_context({**request.scope["wsgi_environ"], "wsgi.input": BytesIO()}):
            answer = check()
            # A proxy such as `current_user` means nothing once the context has ended.
            return answer._get_current_object() if isinstance(answer, LocalProxy) else answer

    return auth
