import base64
from datetime import datetime, timedelta

from sqlalchemy import update

from pilothouse.access.hooks import LocalOnly
from pilothouse.core.database import DEFAULT_TENANT, now
from pilothouse.recordings.abandoned import end_abandoned_visits
from pilothouse.recordings.models import Recording
from pilothouse.recordings.storing import open_recording
from tests.support.recordings import event, new_conversation, post, refusal, row_of, stored, visit, with_token

BAD_TOKEN = (401, "invalid_token")


def test_each_visit_has_a_recording_of_its_own(api, new_tenant):
    conversation = new_conversation(api)
    first, second = (row_of(api, visit(api, conversation)) for _ in range(2))
    assert first["id"] != second["id"]
    assert (first["agent_context_id"], first["source"], first["status"]) == (conversation, "dashboard", "recording")
    for body in (None, {}, {"agent_context_id": ""}):
        assert api.post("/api/session_recordings", json=body).status_code == 400
    assert new_tenant().post("/api/session_recordings", json={"agent_context_id": conversation}).status_code == 404


def test_a_token_writes_to_its_recording_and_does_nothing_else(any_api):
    conversation = new_conversation(any_api)
    recording, other = visit(any_api, conversation), visit(any_api, conversation)
    token = with_token(any_api, recording)
    assert post(any_api, recording, event(), headers=token).status_code == 201
    assert refusal(post(any_api, other, event(), headers=token)) == BAD_TOKEN
    assert refusal(post(any_api, "/api/session_recordings/no%00ne", event(), headers=token)) == BAD_TOKEN
    for line in ("GET ", "GET /events", "GET /timeline", "DELETE ", "POST /ingest_token", "POST /complete"):
        method, _, path = line.partition(" ")
        assert any_api.request(method, recording + path, headers=token).status_code == 401, line


def test_a_token_is_kept_as_a_digest_and_masked_by_its_shape(api):
    recording = visit(api)
    issued = api.post(f"{recording}/ingest_token").json()
    assert timedelta(minutes=119) < datetime.fromisoformat(issued["expires_at"]) - now() <= timedelta(hours=2)
    post(api, recording, event(f"Bearer {issued['token']}"))
    assert stored(api, recording)[0]["data"] == "Bearer [REDACTED]"
    files = [file for file in api.server.data_dir.iterdir() if file.is_file()]
    assert files
    assert not any(issued["token"].encode() in file.read_bytes() for file in files)


def test_a_token_ends_when_replaced_or_expired_or_with_its_recording(any_api):
    recording = visit(any_api)
    replaced, token = with_token(any_api, recording), with_token(any_api, recording, expires_in=60)
    assert refusal(post(any_api, recording, headers=replaced)) == BAD_TOKEN
    with any_api.platform.database.write(any_api.tenant_id) as session:
        session.execute(update(Recording).values(token_expires_at=now()))
    assert "expired" in post(any_api, recording, headers=token).json()["error"]

    token = with_token(any_api, recording)
    for _ in range(2):
        assert any_api.post(f"{recording}/complete").json()["recording"]["status"] == "completed"
    assert refusal(post(any_api, recording, event(), headers=token)) == BAD_TOKEN
    assert refusal(post(any_api, recording, event())) == (409, "recording_ended")
    assert refusal(any_api.post(f"{recording}/ingest_token")) == (409, "recording_ended")


def test_a_silent_visit_is_completed_unless_its_token_still_works(any_api):
    platform, conversation = any_api.platform, new_conversation(any_api)
    silent, with_a_token, lively = (visit(any_api, conversation) for _ in range(3))
    agents = f"/api/session_recordings/{open_recording(platform, any_api.tenant_id, source='agent').id}"
    with_token(any_api, with_a_token)
    with platform.database.write(any_api.tenant_id) as session:
        session.execute(update(Recording).values(last_activity_at=now() - timedelta(minutes=16)))
    post(any_api, lively, event())
    end_abandoned_visits(platform)
    statuses = [row_of(any_api, each)["status"] for each in (silent, with_a_token, lively, agents)]
    assert statuses == ["completed", "recording", "recording", "recording"]


def test_a_page_needs_its_csrf_token_and_an_ingest_token_needs_none(hosted):
    http = hosted(auth=LocalOnly())
    recording, page = visit(http), {"Origin": str(http.base_url).rstrip("/")}
    assert refusal(post(http, recording, event(), headers=page)) == (403, "invalid_csrf_token")
    csrf = {"X-CSRF-Token": http.get("/api/console").json()["csrf_token"]}
    assert post(http, recording, event(), headers=page | csrf).status_code == 201
    token = with_token(http, recording)
    assert post(http, recording, event(), headers=page | token).status_code == 201
    assert post(http, recording, event(), headers=token | {"Host": "other.example"}).status_code in (400, 403, 421)


def test_the_off_switch_leaves_tokens_working(hosted):
    http = hosted(auth=LocalOnly(), capture_dashboard_sessions=False)
    assert http.get("/api/console").json()["capture_dashboard_sessions"] is False
    started = http.post("/api/session_recordings", json={"agent_context_id": new_conversation(http)})
    assert refusal(started) == (403, "capture_disabled")
    recording = f"/api/session_recordings/{open_recording(http.console.platform, DEFAULT_TENANT, source='agent').id}"
    assert refusal(post(http, recording, event())) == (403, "capture_disabled")
    assert post(http, recording, event(), headers=with_token(http, recording)).status_code == 201


def test_credentials_are_masked_in_strings_alone(hosted):
    http = hosted(auth=LocalOnly())
    for provider, credential in (("openai", 'sk-made-up-"quoted"'), ("anthropic", "20270101")):
        http.post("/api/provider_keys", json={"provider": provider, "credential": credential}).raise_for_status()
    recording, encoded = visit(http), base64.b64encode(b'sk-made-up-"quoted"').decode()
    post(http, recording, event({"text": 'a sk-made-up-"quoted" b', "url": encoded, "20270101": 20270101}))
    assert stored(http, recording)[0]["data"] == {"text": "a [REDACTED] b", "url": "[REDACTED]", "[REDACTED]": 20270101}


def test_nothing_is_stored_when_the_credentials_cannot_be_read(hosted):
    http = hosted(auth=LocalOnly())
    recording, platform = visit(http), http.console.platform
    with platform.database.write(DEFAULT_TENANT) as session:
        platform.vault.put(session, "damaged", "made-up-value")
        session.flush()
        session.connection().exec_driver_sql("UPDATE pilothouse_secrets SET sealed = zeroblob(40)")
    reply = post(http, recording, event())
    assert (refusal(reply), "Retry-After" in reply.headers) == ((503, "credential_check_failed"), True)
    assert row_of(http, recording)["event_count"] == 0
