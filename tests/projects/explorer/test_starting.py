"""What is refused before a walk begins."""

from tests.support.projects import boot_project, new_project, path_of
from tests.support.recordings import refusal
from tests.support.sandbox_browsers import on, read_browser


def test_a_refused_start_starts_nothing(given, monkeypatch):
    http, explore = given.http, path_of(given.project, "/explorations")
    for budget in ({"minutes": 121}, {"steps": 1001}, {"cost": 100.01}, {"steps": 0}, {"cost": 0}, {"step": 5}):
        reply = http.post(explore, json={"budget": budget})
        assert (reply.status_code, next(iter(budget)) in reply.json()["error"]) == (422, True)
    unbooted = path_of(new_project(http, given.repository), "/explorations")
    assert refusal(http.post(unbooted)) == (409, "sandbox_not_ready")
    for kind, path in (("browser_minutes", explore), ("exploration", unbooted)):
        given.denied.add(kind)
        reply = http.post(path)
        assert (reply.status_code, reply.json()["error"]) == (402, f"No more of {kind}.")
    given.denied.clear()
    with monkeypatch.context() as patch:
        patch.setattr(given.backend, "browser_modes", tuple)
        assert http.post(explore).status_code == 422
    http.delete(f"/api/agents/{given.project['agent_id']}").raise_for_status()
    assert refusal(http.post(explore)) == (409, "no_target")
    assert http.get("/api/explorations", params={"project_id": given.project["id"]}).json()["explorations"] == []
    assert read_browser(http, given.sandbox) is None
    assert "exploration" not in given.used


def test_it_needs_a_model(given, operating):
    http = operating(**on(given.backend))
    boot_project(http, project := new_project(http, given.repository))
    assert refusal(http.post(path_of(project, "/explorations"))) == (409, "no_model")
