"""Whose key each kind of generation uses, when a member and the organization both have one."""

from dataclasses import dataclass

import pytest

from pilothouse import Members
from tests.assistant.asking import ask
from tests.support import facade
from tests.support.agents import answer, calling, new_agent, run, settled
from tests.support.members import add_member, sign_in
from tests.support.model_server import Reply
from tests.support.playground import compare
from tests.support.suites import new_suite, run_suite

OURS, HERS = "sk-of-the-organization", "sk-of-ada-herself"


@dataclass
class User:
    """Not plain data, so with no actor_resolver only its id outlives a request."""

    id: str


@pytest.mark.parametrize("among_tenants", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_each_kind_of_generation(hosted, model, among_tenants):
    tenants = {"tenant_resolver": lambda _: "acme", "allow_private_hosts": "127.0.0.1"} if among_tenants else {}
    http = hosted(auth=lambda _: User("ada"), provider_key_scope="personal_override", assistant_enabled=True, **tenants)
    for provider, scope, key in (
        ("openai", "organization", OURS),
        ("openai", "personal", HERS),
        ("own", "personal", HERS),
    ):
        new = {"provider": provider, "base_url": f"{model.url}/v1", "credential": key, "scope": scope}
        http.post("/api/provider_keys", json=new).raise_for_status()

    def used():
        prompts, model.prompts[:] = list(model.prompts), []
        return [prompt.headers["authorization"].removeprefix("Bearer ") for prompt in prompts]

    agent = new_agent(http, "Desk", tools=["ask"])
    model.script = calling(("ask_user", {"question": "Which order?"}))
    paused = run(http, agent)
    answer(http, paused["input_requests"][0], "1042").raise_for_status()
    assert (settled(http, paused)["status"], used()) == ("complete", [HERS, HERS])

    model.script = lambda _: Reply('{"score": 1, "reason": "Fine."}')
    compare(http, "openai:m")
    assert used() == [HERS]
    http.get("/api/provider_models", params={"provider": "openai"})
    assert model.listings[-1]["authorization"] == f"Bearer {HERS}"

    suite = new_suite(
        http,
        agent,
        judge_kind="llm",
        criteria=[{"key": "kind", "type": "llm_judge", "config": {"prompt": "Is it kind?"}}],
    )
    run_suite(http, suite)
    replay, *judged = used()
    assert (replay, set(judged)) == (OURS if among_tenants else HERS, {OURS})
    assert ("own" in http.get("/api/evaluations").json()["model_providers"]) != among_tenants
    if not among_tenants:
        run_suite(http, suite, models=["own/small"])
        assert (model.prompts[0].body["model"], used()[0]) == ("small", HERS)

    ask(http, model)
    assert used() == [HERS]

    model.script = lambda _: Reply("Shipped.")
    http.headers["Authorization"] = f"Bearer {facade.key_with(http)['token']}"
    facade.call(http, f"run_{agent['slug']}", message="Where is it?")
    assert used() == [HERS]


@pytest.mark.slow
def test_the_consoles_own_members_have_personal_keys(hosted, model):
    http = hosted(auth=Members(), provider_key_scope="personal_override")
    admin, member = (add_member(http.console.platform, role) for role in ("admin", "member"))
    sign_in(http, admin.email)
    gateway = {"provider": "gateway", "base_url": f"{model.url}/v1", "credential": OURS}
    http.post("/api/provider_keys", json=gateway).raise_for_status()
    agent = new_agent(http, "Desk", provider="gateway", model="small")
    run(http, agent)
    own = {"provider": "gateway", "credential": HERS, "scope": "personal"}
    sign_in(http, member.email).post("/api/provider_keys", json=own).raise_for_status()
    run(http, agent)
    http.headers["Authorization"] = f"Bearer {facade.key_with(http)['token']}"
    facade.call(http, f"run_{agent['slug']}", message="Where is it?")
    assert [prompt.headers["authorization"].split()[1] for prompt in model.prompts] == [OURS, HERS, HERS]
