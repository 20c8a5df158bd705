from datetime import timedelta

import pytest
from sqlalchemy import text

from pilothouse import KeysOnly, LocalOnly

JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    ("method", "path", "sent", "status", "code"),
    [
        ("GET", "/api/nothing", {}, 404, "no_such_route"),
        ("GET", "/api", {}, 404, "no_such_route"),
        ("GET", "/assets/gone.js", {}, 404, "not_found"),
        ("GET", "/assets/..%2F..%2Fpages.py", {}, 404, "no_such_route"),
        ("POST", "/api/public/otel/nothing", {}, 404, "no_such_route"),
        ("POST", "/traces", {}, 404, "no_such_route"),
        ("PUT", "/api/console", {}, 405, "method_not_allowed"),
        ("POST", "/api/api_keys", {"content": "{", "headers": JSON}, 400, "bad_request"),
        ("POST", "/api/api_keys", {"content": b'"\xff"', "headers": JSON}, 400, "bad_request"),
        ("POST", "/api/api_keys", {"content": "[" * 100_000, "headers": JSON}, 400, "bad_request"),
        ("POST", "/api/api_keys", {"data": {"name": "a form"}}, 415, "unsupported_media_type"),
        ("POST", "/api/api_keys", {"json": {"name": "x" * 2**20}}, 413, "too_large"),
        ("POST", "/api/api_keys", {"content": iter([b" " * 2**19] * 3), "headers": JSON}, 413, "too_large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_error_has_one_shape(api, method, path, sent, status, code):
    reply = api.request(method, path, **sent)
    assert (reply.status_code, reply.json()["code"]) == (status, code)
    assert set(reply.json()) == {"error", "code"}


def test_a_422_lists_each_problem_and_repeats_no_value(api):
    reply = api.post("/api/api_keys", json={"scopes": ["private-value"]})
    assert reply.status_code == 422
    assert [problem.partition(":")[0] for problem in reply.json()["errors"]] == ["name", "scopes.0"]
    assert "private-value" not in reply.text


def test_an_unexpected_error_is_masked_and_logged_without_secrets(hosted, caplog, monkeypatch):
    monkeypatch.setenv("BILLING_TOKEN", key := "made-up-billing-token-88")
    url = "postgresql://app:hunter2@db/plans"

    def retention(tenant_id) -> timedelta:
        raise OSError(f"cannot reach {url} with {key}")

    reply = hosted(auth=LocalOnly(), trace_retention=retention).get("/api/data/retention")
    assert (reply.status_code, reply.json()["code"]) == (500, "internal_error")
    assert "cannot reach" not in reply.text
    assert "cannot reach postgresql://app:[REDACTED]@db/plans with [REDACTED]" in caplog.text
    assert "hunter2" not in caplog.text


def test_a_database_error_shows_neither_its_statement_nor_its_values(hosted, database_url, caplog):
    http = hosted(auth=lambda request: "someone", database_url=database_url)
    with http.console.platform.database.across_tenants(write=True) as connection:
        connection.execute(text("DROP TABLE pilothouse_api_keys"))
    reply = http.post("/api/api_keys", json={"name": "private-value"})
    assert reply.status_code >= 500
    assert "pilothouse_api_keys" not in reply.text
    assert "pilothouse_api_keys" in caplog.text
    assert "private-value" not in caplog.text


@pytest.mark.parametrize("path", ["/healthz", "/api/traces", "/traces"])
def test_every_reply_carries_the_security_headers(hosted, path):
    headers = hosted(auth=KeysOnly()).get(path).headers
    assert headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")
    assert "frame-ancestors 'none'" in headers["content-security-policy"]
    assert (headers["x-content-type-options"], headers["cache-control"]) == ("nosniff", "no-store")
