import random
from datetime import UTC, datetime, timedelta

from pilothouse.agents.observed import Sighting, register_sightings
from tests.support.agents import connect, new_agent
from tests.support.processes import wait_for
from tests.support.replays import finished, new_suite, read, start_suite
from tests.support.spans import metrics, send, simple, turn
from tests.support.target import TargetServer, give_target, observed

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)


def versions(api, agent):
    return api.get(f"/api/agents/{agent['id']}/versions").json()["versions"]


def standing(api, suite):
    return api.get(suite).json()["evaluation"]["standing"]


def see(api, name, release, hours):
    at = NOON + timedelta(hours=hours)
    sighting = Sighting("shop", name, None, None, None, None, None, None, [], at, release=release)
    register_sightings(api.platform, api.tenant_id, [sighting])


def current(api, name):
    agent = next(each for each in api.get("/api/agents").json()["agents"] if each["name"] == name)
    return agent["version_count"], [each["release_digest"] for each in versions(api, agent) if each["is_latest"]]


def test_the_order_of_traces_does_not_change_which_release_is_current(any_api):
    side_by_side = [("a", 0), ("b", 1), ("a", 2), ("c", 3), ("b", 4), ("a", 5), (None, 6)]
    for seed in range(4):
        for release, hours in random.Random(seed).sample(side_by_side, len(side_by_side)):
            see(any_api, f"desk {seed}", release, hours)
        assert current(any_api, f"desk {seed}") == (3, ["c"])


def test_a_release_that_was_rolled_back_stops_being_current(api):
    for release, hours, expected in (("a", 0, "a"), ("b", 1, "b"), ("a", 24, "b"), ("a", 26, "a"), ("b", 27, "b")):
        see(api, "desk", release, hours)
        assert current(api, "desk")[1] == [expected]


def test_a_new_release_makes_a_version_one_marker_and_stale_evaluations(api):
    def told(instructions):
        return [turn("system", instructions), turn("user", "Hello")]

    agent = observed(api, "1.0", asked=told("Be brief."), ago=900)
    with TargetServer(api) as server:
        server.release = "1.0"
        give_target(api, agent, server.url)
        suite = new_suite(api, agent, ["Hello"])
        first = start_suite(api, suite)
        assert (finished(api, first)["agent_version"]["release_digest"], standing(api, suite)) == ("1.0", "current")

        newer = simple(told("Be kind."))
        send(api, newer, resource={"service.version": "1.1"})
        wait_for(lambda: standing(api, suite) == "stale")
        assert versions(api, agent)[0]["diff"]["instructions"] == {"from": "Be brief.", "to": "Be kind."}
        assert [marker["label"] for marker in metrics(api)["markers"]] == ["1.0 · desk", "1.1 · desk"]

        server.release = "1.2"  # No traffic has shown it yet.
        assert finished(api, start_suite(api, suite))["agent_version"]["release_digest"] == "1.2"
        assert (standing(api, suite), read(api, first)["version_state"]) == ("current", "earlier")
    api.delete(f"/api/traces/{newer.id}").raise_for_status()
    assert "Be kind." not in str(versions(api, agent))
    restore = {"version_id": versions(api, agent)[-1]["id"]}
    assert api.post(f"/api/agents/{agent['id']}/restore", json=restore).json()["code"] == "observed_agent"


def test_only_an_edit_that_the_model_can_see_makes_a_run_stale(api, model):
    connect(api, model)
    agent = new_agent(api)
    suite = new_suite(api, agent, ["Hello"])
    finished(api, start_suite(api, suite))
    for change, expected in (
        ({"appearance": {"hat": "cap"}, "name": "Renamed"}, "current"),
        ({"model": "gpt-5"}, "stale"),
        ({"model": agent["model"]}, "current"),
        ({"instructions": "Be brief."}, "stale"),
    ):
        api.patch(f"/api/agents/{agent['id']}", json={"agent": change}).raise_for_status()
        assert standing(api, suite) == expected, change
