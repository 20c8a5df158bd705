import base64
import json
import string
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilothouse.access.environment import credentials_in
from pilothouse.access.scrubber import WINDOW, Scrubber, scrubbed

SECRET = 'made/up+"sécret" <42>&\\=😀'
KEY = "ph_" + "Madeup9" * 4 + "abcd"
scrubber = Scrubber([SECRET, "overlap-one", "one-overlap"])


def in_json(text):
    return json.dumps(text)[1:-1]


@pytest.mark.parametrize(
    "written",
    [
        SECRET,
        quote(SECRET),
        quote(SECRET, safe=""),
        quote_plus(SECRET),
        in_json(SECRET),
        in_json(in_json(SECRET)),
        in_json(SECRET).replace("/", "\\/"),
        json.dumps(SECRET, ensure_ascii=False)[1:-1],
        base64.b64encode(SECRET.encode()).decode(),
        base64.urlsafe_b64encode(SECRET.encode()).decode().rstrip("="),
        KEY,
        "overlap-one-overlap",
    ],
)
def test_each_form_is_masked(written):
    assert scrubber.scrub(f"前 {written} \ud83d after") == "前 [REDACTED] \ud83d after"


@pytest.mark.parametrize("secret", [SECRET, KEY])
@pytest.mark.parametrize("user", ["", "a", "ab", "abc"])
@pytest.mark.parametrize("after", ["", ":", " and more"])
def test_a_secret_inside_longer_base64_is_masked(secret, user, after):
    encoded = base64.b64encode(f"{user}:{secret}{after}".encode()).decode()
    left = scrubber.scrub(encoded)
    assert "[REDACTED]" in left
    assert len(left.replace("[REDACTED]", "")) <= len(user + after) * 4 / 3 + 7


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("postgresql://app:hunter2@db/shop", "postgresql://app:[REDACTED]@db/shop"),
        ("redis://:p@ss#1@cache:6379 failed", "redis://:[REDACTED]@cache:6379 failed"),
        ("smtp://me@mail.example:pw@mail.example", "smtp://me@mail.example:[REDACTED]@mail.example"),
        ('{"u": "https:\\/\\/a:b@c"}', '{"u": "https:\\/\\/a:[REDACTED]@c"}'),
    ],
)
def test_a_url_loses_its_password_and_keeps_the_rest(text, expected):
    assert scrubber.scrub(text) == expected
    assert scrubber.scrub(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "auth, token, password and key are only words",
        "https://example.com:8080/a:b@c?mail=me@example.com",
        "http://localhost:3000?mail=me@example.com",
        "ssh://git@example.com:22/repo and http://[::1]:80",
        '{"url":"http://host:80","mail":"me@example.com"}',
        "graph_node ph_level BoX waF cGhf <b>&</b>",
        "graph_" + "abcdefgh" * 5,
        KEY[:7] + "…" + KEY[-4:],
    ],
)
def test_ordinary_text_is_left_alone_and_not_suspected(text):
    assert scrubber.scrub(text) == text
    assert not scrubber.suspects(text.encode())
    assert not scrubber.suspects(json.dumps(json.dumps(text)).encode())


@given(
    secret=st.text(st.sampled_from(string.printable + "é漢😀"), min_size=4, max_size=20),
    around=st.tuples(st.text(max_size=8), st.text(max_size=8)),
    in_ascii=st.lists(st.booleans(), max_size=3),
)
def test_whatever_would_be_masked_is_suspected_through_any_layers_of_json(secret, around, in_ascii):
    scrubber = Scrubber([secret])
    for hidden in (secret, f" {KEY} ", " amqp://guest:pässword@queue "):
        text = hidden.join(around)
        assert scrubber.scrub(text) != text
        for ensure_ascii in in_ascii:
            text = json.dumps({"inner": text}, ensure_ascii=ensure_ascii)
        assert scrubber.suspects(text.encode())


def test_a_secret_is_masked_wherever_it_falls_in_a_long_text():
    for before in range(WINDOW - 12, WINDOW + 12):
        assert scrubber.scrub("." * before + SECRET) == "." * before + "[REDACTED]"


def test_a_scrubber_suspects_what_the_one_under_it_would_mask():
    assert Scrubber(["made-up-of-its-own"], under=scrubber).suspects(SECRET.encode())


def test_a_secret_is_masked_as_a_key_and_a_fields_name_stays():
    found = scrubbed({"name": {SECRET: "name", "amqp://guest:made-up@queue": 1}}, Scrubber([SECRET, "name"]))
    assert found == {"name": {"[REDACTED]": "[REDACTED]", "amqp://guest:[REDACTED]@queue": 1}}


def test_a_needless_json_escape_does_not_hide_a_secret():
    assert scrubber.suspects(rb'"\u006fverlap-one"')


def test_only_values_that_look_like_credentials_are_taken_from_the_environment():
    credentials = {
        "OPENAI_API_KEY": "sk-made-up-0123456789",
        "AWS_SECRET_ACCESS_KEY": "/Made+Up/0123456789abcdefghij",
        "PGPASSWORD": "Tr0ub4dor&3",
        "github_token": "madeupmadeupmadeupmadeup",
    }
    inside = {
        "DATABASE_URL": "postgresql://app:long%20made-up%201@db/shop",
        "OTEL_EXPORTER_OTLP_HEADERS": "Authorization=Bearer%20made-up-header-1,x-project=checkout-service",
    }
    harmless = {
        "POSTGRES_PASSWORD": "postgres",
        "BROKER_URL": "amqp://guest:guest@queue",
        "OLLAMA_API_KEY": "not-needed",
        "PILOTHOUSE_CLAUDE_CODE_AUTH": "sandbox_login",
        "USE_AUTH": "true",
        "MAX_TOKENS": "100000000",
        "TOKENIZERS_PARALLELISM": "false-for-now",
        "GIT_AUTHOR_NAME": "Build Robot 9000",
        "SSH_AUTH_SOCK": "/tmp/ssh-X1/agent.1",
        "GOOGLE_APPLICATION_CREDENTIALS": "/etc/app/account.json",
        "PWD": "/srv/Shop App",
        "STRIPE_PUBLISHABLE_KEY": "pk_test_0123456789",
    }
    expected = {*credentials.values(), "long made-up 1", "made-up-header-1"}
    assert credentials_in(credentials | inside | harmless) == expected


@pytest.mark.parametrize("secret", ["it's-made-up", "made-up-s\u00e9cret", "both'and\"quotes"])
def test_a_secret_is_masked_as_python_prints_it(secret):
    for printed in (secret, secret.encode(), f'"{secret}"', f'"{secret}"'.encode()):
        assert Scrubber([secret]).scrub(repr(printed)).strip("b'\"") == "[REDACTED]"


def test_a_secret_is_masked_as_a_pages_btoa_writes_it():
    encoded = base64.b64encode("clerk:pässwörd-77".encode("latin-1")).decode()
    assert "[REDACTED]" in Scrubber(["pässwörd-77"]).scrub(f"Basic {encoded}")
