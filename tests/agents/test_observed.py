import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

from pilothouse.agents.observed import Sighting, register_sightings
from tests.support.processes import wait_for
from tests.support.sample_trace import sample_trace

NOON = datetime(2027, 1, 4, 12, tzinfo=UTC)


def sighting(**given):
    unknown = dict.fromkeys(["agent_id", "source", "provider", "model", "instructions"])
    return Sighting(
        **unknown | {"service": "library", "agent": "Loans", "action": None, "tools": [], "at": NOON} | given
    )


def register(api, *sightings):
    register_sightings(api.platform, api.tenant_id, sightings)
    return api.get("/api/agents").json()["agents"]


def test_a_trace_registers_its_agent(any_api):
    any_api.post("/api/traces", json=sample_trace(**{"llm.provider": "ollama", "llm.model": "qwen3:8b"}))
    [agent] = wait_for(lambda: any_api.get("/api/agents").json()["agents"])
    assert [agent[field] for field in ("name", "slug", "status", "source", "provider", "model")] == [
        *("Loans.renew", "library-loans-renew", "observed", "tests", "ollama", "qwen3:8b")
    ]
    assert any_api.get("/api/agents", params={"status": "draft"}).json()["agents"] == []


def test_there_is_one_agent_for_each_service_and_action(any_api):
    seen = [sighting(), sighting(), sighting(action="renew"), sighting(service="shop"), sighting(agent=None)]
    assert sorted((agent["service_name"], agent["name"]) for agent in register(any_api, *seen)) == [
        *(("library", "Loans"), ("library", "Loans.renew"), ("library", "library"), ("shop", "Loans"))
    ]


def test_later_sightings_fill_gaps_and_never_overwrite(any_api):
    [agent] = register(any_api, sighting(tools=["find"]))
    assert (agent["provider"], agent["model"], agent["instructions"]) == ("openai", "unknown", None)
    later = sighting(model="first", provider="ollama", instructions="Be brief.", at=NOON + timedelta(hours=1))
    late = sighting(model="second", instructions="Other.", tools=["renew", "find"], at=NOON - timedelta(hours=1))
    register(any_api, later)
    [agent] = register(any_api, late)
    assert (agent["provider"], agent["model"], agent["instructions"]) == ("ollama", "first", "Be brief.")
    assert agent["tools"] == ["find", "renew"]
    assert (agent["first_observed_at"], agent["last_observed_at"]) == ("2027-01-04T11:00:00Z", "2027-01-04T13:00:00Z")


def test_a_slug_that_is_taken_gets_six_hex_digits(any_api):
    first, second = sorted(agent["slug"] for agent in register(any_api, sighting(agent="Café"), sighting(agent="cafe")))
    assert first == "library-cafe"
    assert re.fullmatch("library-cafe-[0-9a-f]{6}", second)


def test_the_id_of_an_agent_of_the_same_tenant_registers_nothing(api, new_tenant):
    [known] = register(api, sighting())
    attached = sighting(agent="Other", agent_id=known["id"])
    assert len(register(api, attached)) == 1
    assert [agent["name"] for agent in register(new_tenant(), attached)] == ["Other"]


def test_a_tenant_has_at_most_200_however_many_register_at_once(any_api):
    def register_many(start):
        register(any_api, *(sighting(agent=f"Agent{number}") for number in range(start, start + 150)))

    with ThreadPoolExecutor() as pool:
        list(pool.map(register_many, [0, 50, 100]))
    names = [agent["name"] for agent in register(any_api)]
    assert len(names) == len(set(names)) == 200


def test_a_failure_is_logged_and_not_raised(api, caplog):
    assert register(api, sighting(at=None)) == []
    assert "could not be registered" in caplog.text
