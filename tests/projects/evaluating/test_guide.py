from tests.support.explorations import accept, submit
from tests.support.projects import boot_project, new_project, path_of, start_project_run, with_scenarios
from tests.support.replays import finished


def test_the_guide_leads_from_the_boot_to_a_run(world, http):
    project = new_project(http, world.repository)

    def next_step():
        return http.get(path_of(project, "/guide")).json()["next"]

    assert next_step()["action"] == "boot"
    boot_project(http, project)
    exploration = submit(http, {"project_id": project["id"]}, "Where is my order?")
    assert (next_step()["action"], next_step()["exploration_id"]) == ("review", exploration.rpartition("/")[2])
    accept(http, exploration, 1).raise_for_status()
    assert next_step()["action"] == "evaluate"
    with_scenarios(http, project)
    finished(http, start_project_run(http, project))
    assert next_step() is None
    assert http.delete(path_of(project)).status_code == 204
    assert http.get(exploration).status_code == 404
