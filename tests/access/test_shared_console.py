import pytest

from pilothouse import KeysOnly

PUBLIC_URL = "https://console.example"


@pytest.mark.parametrize("reason", ["address", "public URL", "tenants", "PostgreSQL"])
def test_what_makes_a_standalone_console_shared(serve, postgres_url, reason):
    env = {
        "address": {"PILOTHOUSE_HOST": "0.0.0.0"},
        "public URL": {"PILOTHOUSE_PUBLIC_URL": PUBLIC_URL},
        "tenants": {"PILOTHOUSE_MULTI_TENANT": "true"},
        "PostgreSQL": {"PILOTHOUSE_DATABASE_URL": postgres_url(), "PILOTHOUSE_SECRET_KEY": "made-up-4242"},
    }[reason]
    server = serve(env=env | {"PILOTHOUSE_OPERATOR_TOKEN": "made-up-operator"})
    for key in (None, "made-up-operator"):
        with server.client(key) as http:
            assert http.get("/api/traces").status_code == 401
            assert http.post("/v1/traces", json={}).status_code == 401
    with server.client(server.run("keys", "create", "--name", "first").stdout.strip()) as http:
        info = http.get("/api/console").json()
    assert (info["mode"], info["needs_key"], info["user"]) == ("shared", True, "first")
    assert "run_commands" not in info["permissions"]
    assert "token=" not in server.output


def test_pages_say_that_a_key_is_needed(hosted):
    page = hosted(auth=KeysOnly()).get("/traces")
    assert page.status_code == 401
    assert page.headers["content-type"].startswith("text/html")
    assert "pilothouse keys create" in page.text


@pytest.mark.parametrize("pair", [("public-part", "{key}"), ("{key}", ""), ("{key}", "anything")])
def test_a_key_works_as_basic_auth(api, pair):
    with api.server.client() as http:
        assert http.get("/api/console", auth=tuple(part.format(key=api.key) for part in pair)).status_code == 200


@pytest.mark.parametrize(
    "header", [b"Bearer", b"Basic !!!", b"Basic /w==", b"Bearer \xff\xfe", b"Bearer ph_", b"Other x"]
)
def test_a_broken_authorization_header_is_a_401(api, header):
    assert api.get("/api/console", headers={"Authorization": header}).status_code == 401


def test_the_public_url_is_the_allowed_host_and_the_base_of_urls(hosted):
    http = hosted(auth=lambda request: "someone", public_url=f"{PUBLIC_URL}/")
    assert http.get("/api/console", headers={"Host": "console.example"}).json()["base_url"] == PUBLIC_URL
    assert http.get("/api/console", headers={"Host": "other.example"}).json()["code"] == "host_not_allowed"
    assert http.get("/api/console", headers={"Origin": PUBLIC_URL}).status_code == 200
    assert http.get("/api/console", headers={"Origin": "https://console.exam"}).status_code == 403


def test_without_a_key_every_host_name_gets_401_and_health_stays_open(hosted):
    http = hosted(auth=KeysOnly(), public_url=PUBLIC_URL)
    assert http.get("/api/traces", headers={"Host": "other.example"}).status_code == 401
    assert http.get("/healthz", headers={"Host": "other.example"}).json() == {"status": "ok"}
