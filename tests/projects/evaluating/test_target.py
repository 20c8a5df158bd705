from tests.support.agents import calling
from tests.support.projects import boot_project, new_project, path_of, project_now, start_project_run, with_scenarios
from tests.support.replays import finished, start_suite
from tests.support.sandboxes import boot, new_repository


def agent_of(http, project):
    return http.get(f"/api/agents/{project_now(http, project)['agent_id']}").json()["agent"]


def edit(http, agent, **fields):
    http.patch(f"/api/agents/{agent['id']}", json={"agent": fields}).raise_for_status()


def test_the_agent_follows_each_sandbox_and_keeps_its_edits_and_its_standing(world, http):
    project = new_project(http, world.repository)
    suite, first = with_scenarios(http, project), boot_project(http, project)
    agent = agent_of(http, project)
    assert agent["name"] == "App assistant for shop"
    assert agent["mcp_servers"] == [{"key": first["runtime_server_key"], "tools": None}]
    finished(http, start_project_run(http, project))
    http.delete(f"/api/sandboxes/{first['id']}")
    second = boot_project(http, project)
    assert http.get(suite).json()["evaluation"]["standing"] == "current"

    edit(http, agent, name="Clerk", instructions="Be brief", mcp_servers=["docs", second["runtime_server_key"]])
    http.patch(path_of(project, "/target"), json={"synced_agent": None}).raise_for_status()
    http.delete(f"/api/sandboxes/{second['id']}")
    key, agent = boot_project(http, project)["runtime_server_key"], agent_of(http, project)
    assert (agent["name"], agent["instructions"]) == ("Clerk", "Be brief")
    assert agent["mcp_servers"] == [{"key": key, "tools": None}, "docs"]
    oldest = http.get(f"/api/agents/{agent['id']}/versions").json()["versions"][-1]
    restored = http.post(f"/api/agents/{agent['id']}/restore", json={"version_id": oldest["id"]}).json()["agent"]
    assert restored["mcp_servers"] == [{"key": key, "tools": None}]


def test_a_synced_agent_answers_through_its_one_tool_in_any_sandbox_of_the_repository(world, http):
    project = new_project(http, world.repository)
    target, listing = path_of(project, "/target"), path_of(project, "/synced_agents")
    assert (http.get(listing).status_code, http.patch(target, json={"synced_agent": "plain"}).status_code) == (409, 409)
    suite, own = with_scenarios(http, project), boot_project(http, project)
    listed = {each["slug"]: each["tool"] for each in http.get(listing).json()["synced_agents"]}
    assert listed == {slug: f"run_{slug}" for slug in ("support", "typed", "plain", "seen")}
    assert "has no agent nobody" in http.patch(target, json={"synced_agent": "nobody"}).json()["error"]
    assert http.patch(target, json={}).status_code == 422

    chosen = http.patch(target, json={"synced_agent": "plain"}).json()
    assert (chosen["project"]["synced_agent"], chosen["agent"]["name"]) == ("plain", "plain in shop")
    edit(http, chosen["agent"], name="Front desk")
    assert http.patch(target, json={"synced_agent": "plain"}).json()["agent"]["name"] == "Front desk"

    world.model.script = calling(("run_plain", {"message": "Hi"}))
    ours = finished(http, start_project_run(http, project))
    http.delete(f"/api/sandboxes/{own['id']}")
    tried = finished(http, start_suite(http, suite, sandbox_id=boot(http, world.repository)["id"]))
    assert ["Plain on branch" in run["results"][0]["answer"] for run in (ours, tried)] == [True, True]
    assert {tuple(prompt.tools) for prompt in world.model.prompts} == {("run_plain",)}
    assert http.get(suite).json()["evaluation"]["headline_run_id"] == ours["id"]

    back = http.patch(target, json={"synced_agent": None}).json()
    assert (back["project"]["synced_agent"], back["agent"]["name"]) == (None, "App assistant for shop")


def test_an_agent_made_without_credentials_takes_the_first_provider_to_get_some(operating, model, tmp_path):
    http = operating()
    project = new_project(http, new_repository(tmp_path / "tiny"))
    with_scenarios(http, project)
    key = {"provider": "anthropic", "base_url": model.url, "credential": "sk-ant-made-up-for-tests"}
    http.post("/api/provider_keys", json=key).raise_for_status()
    estimate = http.post(path_of(project, "/estimate")).json()["estimate"]
    assert (agent_of(http, project)["provider"], estimate["problems"]) == ("anthropic", [])
    assert ["will boot it first" in warning for warning in estimate["warnings"]] == [True]
    assert project_now(http, project)["sandbox"] is None
