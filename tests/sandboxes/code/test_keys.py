"""The keys of Claude Code and Codex."""

from tests.support.code import KEYS, SUBSCRIPTION_TOKEN, connect
from tests.support.playground import compare


def connections(http):
    rows = http.get("/api/provider_keys").json()["provider_keys"]
    return {row["provider"]: row for row in rows if row["kind"] == "connection"}


def test_a_key_connects_its_coding_agent_and_no_other_agent(any_api):
    def connected():
        facts = any_api.get("/api/sandboxes").json()
        return facts["claude_code_auth"], facts["claude_code_connected"], facts["codex_connected"]

    assert [row["configured"] for row in connections(any_api).values()] == [False, False]
    assert connected() == ("api_key", False, False)
    connect(any_api)
    row = connections(any_api)["claude_code"]
    assert (row["label"], row["hint"], row["needs_replacing"]) == ("Claude Code", "sk-a…7731", False)
    assert connected() == ("api_key", True, True)

    for name in KEYS:
        assert any_api.get("/api/provider_models", params={"provider": name}).status_code == 422
        assert any_api.post("/api/provider_keys/test", json={"provider": name}).status_code == 422
    assert {answer["code"] for answer in compare(any_api, "codex:gpt", "openai:gpt")} == {"missing_credentials"}
    assert any_api.delete("/api/provider_keys/codex").status_code == 204
    assert connected() == ("api_key", True, False)


def test_what_is_no_api_key_is_refused(api):
    refusals = [
        ({"credential": f" {SUBSCRIPTION_TOKEN}\r\n"}, "subscription token"),
        ({"credential": "sk-ant-ort01-made-up-refresh"}, "subscription token"),
        ({"provider": "anthropic", "credential": SUBSCRIPTION_TOKEN}, "subscription token"),
        ({"provider": "codex", "credential": "eyJhbGciOiJub25lIn0.eyJtYWRlIjoidXAifQ.c2ln"}, "ChatGPT"),
        ({"credential": ""}, "API key"),
        ({"credential": KEYS["claude_code"], "scope": "personal"}, "cannot be personal"),
        ({"credential": KEYS["claude_code"], "base_url": "http://127.0.0.1:1"}, "claude_code_base_url"),
    ]
    for fields, cause in refusals:
        reply = api.post("/api/provider_keys", json={"provider": "claude_code"} | fields)
        assert (reply.status_code, cause in reply.json()["error"]) == (422, True), fields
        assert "made-up" not in reply.text
    assert not any(row["configured"] for row in api.get("/api/provider_keys").json()["provider_keys"])
