from tests.support.agents import connect

DOCUMENT = """suite: Desk
judge: {kind: llm, model: gpt-5-mini}
groups:
  - key: loans
    scenarios:
      - {key: renew, prompt: Renew it, expect: {tools: [renew_loan]}}
      - {key: pay, prompt: Pay my fine, production_only: true}
"""


def preview(api, text, **options):
    return api.post("/api/evaluations/preview", json={"scenarios_text": text, **options})


def test_a_preview_says_what_saving_would_store(api):
    read = preview(api, DOCUMENT).json()
    assert (read["name"], read["judge_kind"], read["judge_model"]) == ("Desk", "llm", "gpt-5-mini")
    assert (read["keys"], read["groups"]) == (["renew"], ["loans"])
    assert (read["with_expectations"], read["production_only"]) == (1, 1)
    assert preview(api, DOCUMENT, include_production_only=True).json()["keys"] == ["renew", "pay"]


def test_a_preview_names_the_line_that_it_cannot_read(api):
    refused = preview(api, DOCUMENT.replace("prompt: Pay my fine, ", ""))
    assert refused.status_code == 422
    assert "line 7" in refused.json()["error"].lower()
    assert preview(api, "# Only a heading").status_code == 422
    assert preview(api, " \n").json()["keys"] == []


def test_a_model_that_would_run_elsewhere_is_offered_with_its_provider(api, model):
    model.models = ["gpt-5-mini", "in-house", "claude-copy", "anthropic/claude-copy", "qwen3:8b"]
    connect(api, model)

    def labels(default):
        found = api.get("/api/provider_models", params={"provider": "openai", "default_provider": default}).json()
        return set(found["labels"])

    prefixed = {"openai/claude-copy", "openai/anthropic/claude-copy", "openai/qwen3:8b"}
    assert labels("openai") == {"gpt-5-mini", "in-house", *prefixed}
    assert labels("anthropic") == {"gpt-5-mini", "openai/in-house", *prefixed}
